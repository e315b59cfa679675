pmix_server_pxrund_SOURCES += \
	pmix_server/step/plugins/blocked.c \
	pmix_server/step/plugins/gpu.c pmix_server/step/plugins/gpu.h \
	pmix_server/step/plugins/hang_watch.c \
	pmix_server/step/plugins/node_check.c \
	pmix_server/step/plugins/try_lease.c \
	pmix_server/step/plugins/line_job.c \
	pmix_server/step/plugins/line_shell.c \
	pmix_server/step/plugins/loopback.c pmix_server/step/plugins/loopback.h \
	pmix_server/step/plugins/memory_limit.c \
	pmix_server/step/plugins/mpi.c pmix_server/step/plugins/mpi.h \
	pmix_server/step/plugins/nic.c \
	pmix_server/step/plugins/oom.c \
	pmix_server/step/plugins/builtins.c \
	pmix_server/step/plugins/spawn_request.c pmix_server/step/plugins/spawn_request.h \
	pmix_server/step/plugins/torch.c \
	pmix_server/step/plugins/usage/crowding.c pmix_server/step/plugins/usage/crowding.h \
	pmix_server/step/plugins/usage/usage.c \
	pmix_server/step/plugins/verbose.c \
	pmix_server/step/plugins/wrap.c \
	pmix_server/step/plugins/inspect/frames.c pmix_server/step/plugins/inspect/frames.h \
	pmix_server/step/plugins/inspect/inspection.c \
	pmix_server/step/plugins/inspect/stacks.c pmix_server/step/plugins/inspect/stacks.h \
	pmix_server/step/plugins/pals/apinfo.c pmix_server/step/plugins/pals/apinfo.h \
	pmix_server/step/plugins/pals/pals.c
