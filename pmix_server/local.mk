noinst_LIBRARIES += pmix_server/wire/libwire.a
pmix_server_wire_libwire_a_SOURCES = \
	pmix_server/wire/briefing.c pmix_server/wire/briefing.h \
	pmix_server/wire/channel.c pmix_server/wire/channel.h \
	pmix_server/wire/cipher.c pmix_server/wire/cipher.h \
	pmix_server/wire/facts.c pmix_server/wire/facts.h \
	pmix_server/wire/filename.c pmix_server/wire/filename.h \
	pmix_server/wire/launch.c pmix_server/wire/launch.h \
	pmix_server/wire/loop.c pmix_server/wire/loop.h \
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
	pmix_server/cleanup.c pmix_server/cleanup.h \
	pmix_server/host.c pmix_server/host.h \
	pmix_server/main.c \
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
AM_CPPFLAGS += $(PMIX_CFLAGS)
# libev exports some of libevent's names. Unless libevent comes first, libpmix calls those and crashes.
pmix_server_pxrund_LDADD = pmix_server/wire/libwire.a placement/libplacement.a common/libcommon.a \
	$(PMIX_LIBS) $(EVENT_LIBS) $(HWLOC_LIBS) $(JANSSON_LIBS) $(SODIUM_LIBS) $(EV_LIBS)
pmix_server_pxrund_LDFLAGS = $(AM_LDFLAGS) -Wl,--no-as-needed -pthread
