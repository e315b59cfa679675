noinst_LIBRARIES += launcher/liblauncher.a
launcher_liblauncher_a_SOURCES = \
	launcher/client/connection.c launcher/client/connection.h \
	launcher/client/feeder.c launcher/client/feeder.h \
	launcher/client/multiprog.c launcher/client/multiprog.h \
	launcher/client/printer.c launcher/client/printer.h \
	launcher/client/queries.c launcher/client/queries.h \
	launcher/client/run.c launcher/client/run.h \
	launcher/client/scripts.c launcher/client/scripts.h \
	launcher/client/terminal.c launcher/client/terminal.h \
	launcher/client/world.c launcher/client/world.h \
	launcher/control.c launcher/control.h \
	launcher/hub/client.c launcher/hub/client.h \
	launcher/hub/collectives.c launcher/hub/collectives.h \
	launcher/hub/dispatch.c \
	launcher/hub/failures.c launcher/hub/failures.h \
	launcher/hub/flow.c launcher/hub/flow.h \
	launcher/hub/hub.c launcher/hub/hub.h \
	launcher/hub/ledger.c launcher/hub/ledger.h \
	launcher/hub/listing.c launcher/hub/listing.h \
	launcher/hub/names.c launcher/hub/names.h \
	launcher/hub/outcome.c launcher/hub/outcome.h \
	launcher/hub/queue.c launcher/hub/queue.h \
	launcher/hub/spawn.c launcher/hub/spawn.h \
	launcher/hub/step.c launcher/hub/step.h

# In the order that they must be linked.
launcher_libraries = launcher/liblauncher.a launcher/preview/libpreview.a \
	launcher/options/liboptions.a $(protocol_libraries) placement/libplacement.a \
	common/libcommon.a $(HWLOC_LIBS) $(JANSSON_LIBS) $(SODIUM_LIBS) $(EV_LIBS)

bin_PROGRAMS = launcher/pxrun
launcher_pxrun_SOURCES = launcher/main.c
launcher_pxrun_LDADD = $(launcher_libraries)
