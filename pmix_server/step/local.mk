pmix_server_pxrund_SOURCES += \
	pmix_server/cleanup.c pmix_server/cleanup.h \
	pmix_server/host.c pmix_server/host.h \
	pmix_server/pmi/pmi.h \
	pmix_server/pmi/pmi1.c \
	pmix_server/pmi/pmi2.c \
	pmix_server/pmi/service.c pmix_server/pmi/service.h \
	pmix_server/pmi/syntax.c pmix_server/pmi/syntax.h \
	pmix_server/pmix/collectives.c \
	pmix_server/pmix/gate.c pmix_server/pmix/gate.h \
	pmix_server/pmix/handover.c pmix_server/pmix/handover.h \
	pmix_server/pmix/host.c pmix_server/pmix/host.h \
	pmix_server/pmix/jobs.c pmix_server/pmix/jobs.h \
	pmix_server/pmix/names.c \
	pmix_server/pmix/spawn.c \
	pmix_server/pmix/upcalls.c pmix_server/pmix/upcalls.h \
	pmix_server/step/binding.c pmix_server/step/binding.h \
	pmix_server/step/calls.c pmix_server/step/calls.h \
	pmix_server/step/children.c pmix_server/step/children.h \
	pmix_server/step/environment.c pmix_server/step/environment.h \
	pmix_server/step/exec.c pmix_server/step/exec.h \
	pmix_server/step/input.c pmix_server/step/input.h \
	pmix_server/step/mpi_environment.c pmix_server/step/mpi_environment.h \
	pmix_server/step/output.c pmix_server/step/output.h \
	pmix_server/step/serve.h \
	pmix_server/step/server.c pmix_server/step/server.h \
	pmix_server/step/strays.c pmix_server/step/strays.h \
	pmix_server/variables.c pmix_server/variables.h
