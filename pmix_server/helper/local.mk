pkglibexec_PROGRAMS += pmix_server/pxrun-task
pmix_server_pxrun_task_SOURCES = pmix_server/helper/pxrun_task.c pmix_server/step/forked.c \
	pmix_server/step/witness.c
# It runs inside containers, which may have any C library or none.
pmix_server_pxrun_task_LDFLAGS = $(STATIC_LDFLAGS)
