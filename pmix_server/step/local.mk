pmix_server_pxrund_SOURCES += \
	pmix_server/cleanup.c pmix_server/cleanup.h \
	pmix_server/host.c pmix_server/host.h \
	pmix_server/proctree.c pmix_server/proctree.h \
	pmix_server/step/binding.c pmix_server/step/binding.h \
	pmix_server/step/calls.c pmix_server/step/calls.h \
	pmix_server/step/children.c pmix_server/step/children.h \
	pmix_server/step/environment.c pmix_server/step/environment.h \
	pmix_server/step/exec.c pmix_server/step/exec.h \
	pmix_server/step/files.c pmix_server/step/files.h \
	pmix_server/step/hooks.c pmix_server/step/hooks.h \
	pmix_server/step/input.c pmix_server/step/input.h \
	pmix_server/step/output.c pmix_server/step/output.h \
	pmix_server/step/plugin.h \
	pmix_server/step/scripts.c pmix_server/step/scripts.h \
	pmix_server/step/serve.c pmix_server/step/serve.h \
	pmix_server/step/server.c pmix_server/step/server.h \
	pmix_server/step/signals.c pmix_server/step/signals.h \
	pmix_server/step/strays.c pmix_server/step/strays.h \
	pmix_server/step/variables.c pmix_server/step/variables.h \
	pmix_server/step/worker.c pmix_server/step/worker.h

pmix_server_pxrund_SOURCES += \
	pmix_server/step/plugins/blocked.c \
	pmix_server/step/plugins/gpu.c \
	pmix_server/step/plugins/mpi.c pmix_server/step/plugins/mpi.h \
	pmix_server/step/plugins/oom.c \
	pmix_server/step/plugins/pmi/plugin.c \
	pmix_server/step/plugins/pmi/pmi1.c \
	pmix_server/step/plugins/pmi/pmi2.c \
	pmix_server/step/plugins/pmi/service.c pmix_server/step/plugins/pmi/service.h \
	pmix_server/step/plugins/pmi/syntax.c pmix_server/step/plugins/pmi/syntax.h \
	pmix_server/step/plugins/pmix/accept_shim.c pmix_server/step/plugins/pmix/accept_shim.h \
	pmix_server/step/plugins/pmix/collectives.c \
	pmix_server/step/plugins/pmix/libpmix.c pmix_server/step/plugins/pmix/libpmix.h \
	pmix_server/step/plugins/pmix/names.c \
	pmix_server/step/plugins/pmix/namespaces.c pmix_server/step/plugins/pmix/namespaces.h \
	pmix_server/step/plugins/pmix/plugin.c \
	pmix_server/step/plugins/pmix/proxy.c pmix_server/step/plugins/pmix/proxy.h \
	pmix_server/step/plugins/pmix/spawn.c \
	pmix_server/step/plugins/pmix/upcalls.c pmix_server/step/plugins/pmix/upcalls.h \
	pmix_server/step/plugins/ports.c pmix_server/step/plugins/ports.h \
	pmix_server/step/plugins/table.c \
	pmix_server/step/plugins/torch.c \
	pmix_server/step/plugins/verbose.c
