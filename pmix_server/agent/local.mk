pmix_server_pxrund_SOURCES += \
	pmix_server/agent/adoption.c pmix_server/agent/adoption.h \
	pmix_server/agent/agent.c pmix_server/agent/agent.h \
	pmix_server/agent/fences.c pmix_server/agent/fences.h \
	pmix_server/agent/merge.c pmix_server/agent/merge.h \
	pmix_server/agent/node_locks.c pmix_server/agent/node_locks.h \
	pmix_server/agent/ring.c pmix_server/agent/ring.h \
	pmix_server/agent/servers.c \
	pmix_server/agent/tunnels.c \
	pmix_server/agent/uplink.c
