launcher_liblauncher_a_SOURCES += \
	launcher/client/backend_request.c launcher/client/backend_request.h \
	launcher/hub/backend/agents.c \
	launcher/hub/backend/backend.h \
	launcher/hub/backend/choose.c \
	launcher/hub/backend/runner.c launcher/hub/backend/runner.h \
	launcher/hub/backend/srun.c \
	launcher/slurm/broadcast.c launcher/slurm/broadcast.h \
	launcher/slurm/spank.c launcher/slurm/spank.h \
	launcher/slurm/task_step.c launcher/slurm/task_step.h
pmix_server_proto_libproto_a_SOURCES += \
	pmix_server/proto/backend_request.c pmix_server/proto/backend_request.h

# The nodes' side of the srun back end.
pmix_server_pxrund_SOURCES += \
	pmix_server/proto/helper_messages.h \
	pmix_server/step/forked.c pmix_server/step/forked.h \
	pmix_server/step/helper.c pmix_server/step/helper.h \
	pmix_server/step/helper_variables.c pmix_server/step/helper_variables.h \
	pmix_server/step/helpers.c pmix_server/step/helpers.h
# It runs inside containers, which may have any C library or none.
pkglibexec_PROGRAMS += pmix_server/pxrun-task
pmix_server_pxrun_task_SOURCES = pmix_server/helper/main.c pmix_server/step/forked.c
pmix_server_pxrun_task_LDFLAGS = $(STATIC_LDFLAGS)
