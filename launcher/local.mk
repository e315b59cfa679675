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
	launcher/client/world.c launcher/client/world.h

# In the order that they must be linked.
launcher_libraries = launcher/liblauncher.a launcher/preview/libpreview.a \
	launcher/options/liboptions.a $(protocol_libraries) placement/libplacement.a \
	common/libcommon.a $(HWLOC_LIBS) $(JANSSON_LIBS) $(SODIUM_LIBS) $(EV_LIBS)

bin_PROGRAMS = launcher/pxrun
launcher_pxrun_SOURCES = launcher/main.c
launcher_pxrun_LDADD = $(launcher_libraries)
