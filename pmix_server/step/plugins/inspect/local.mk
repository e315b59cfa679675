pmix_server_pxrund_SOURCES += \
	pmix_server/step/plugins/inspect/family.c pmix_server/step/plugins/inspect/family.h \
	pmix_server/step/plugins/inspect/frames.c pmix_server/step/plugins/inspect/frames.h \
	pmix_server/step/plugins/inspect/plugin.c \
	pmix_server/step/plugins/inspect/stacks.c pmix_server/step/plugins/inspect/stacks.h \
	pmix_server/step/plugins/memory_limit.c \
	pmix_server/step/plugins/usage.c \
	pmix_server/step/plugins/wrap.c
