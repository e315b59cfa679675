pmix_server_pxrund_SOURCES += \
	pmix_server/agent/agent.c pmix_server/agent/agent.h \
	pmix_server/agent/door.c pmix_server/agent/door.h \
	pmix_server/agent/servers.c \
	pmix_server/agent/tunnels.c
