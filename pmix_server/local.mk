noinst_LIBRARIES += pmix_server/wire/libwire.a
pmix_server_wire_libwire_a_SOURCES = \
	pmix_server/wire/briefing.c pmix_server/wire/briefing.h \
	pmix_server/wire/channel.c pmix_server/wire/channel.h \
	pmix_server/wire/cipher.c pmix_server/wire/cipher.h \
	pmix_server/wire/facts.c pmix_server/wire/facts.h \
	pmix_server/wire/launch.c pmix_server/wire/launch.h \
	pmix_server/wire/pack.c pmix_server/wire/pack.h \
	pmix_server/wire/protocol.h \
	pmix_server/wire/rendezvous.c pmix_server/wire/rendezvous.h \
	pmix_server/wire/taskmap.c pmix_server/wire/taskmap.h \
	pmix_server/wire/tree.c pmix_server/wire/tree.h

pkglibexec_PROGRAMS = pmix_server/pxrund
pmix_server_pxrund_SOURCES = \
	pmix_server/agent/agent.c pmix_server/agent/agent.h \
	pmix_server/agent/door.c pmix_server/agent/door.h \
	pmix_server/agent/servers.c \
	pmix_server/agent/tunnels.c \
	pmix_server/main.c
AM_CPPFLAGS += $(PMIX_CFLAGS)
# libev exports some of libevent's names. Unless libevent comes first, libpmix calls those and crashes.
pmix_server_pxrund_LDADD = pmix_server/wire/libwire.a placement/libplacement.a common/libcommon.a \
	$(PMIX_LIBS) $(EVENT_LIBS) $(HWLOC_LIBS) $(JANSSON_LIBS) $(SODIUM_LIBS) $(EV_LIBS)
pmix_server_pxrund_LDFLAGS = $(AM_LDFLAGS) -Wl,--no-as-needed -pthread
