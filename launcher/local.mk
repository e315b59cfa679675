noinst_LIBRARIES += launcher/liblauncher.a
launcher_liblauncher_a_SOURCES =

# In the order that they must be linked.
launcher_archives = launcher/liblauncher.a launcher/preview/libpreview.a launcher/liblauncher.a \
	$(protocol_libraries) placement/libplacement.a common/libcommon.a
launcher_libraries = $(launcher_archives) $(HWLOC_LIBS) $(JANSSON_LIBS) $(SODIUM_LIBS) $(EV_LIBS)

bin_PROGRAMS = launcher/pxrun
launcher_pxrun_SOURCES = launcher/main.c
launcher_pxrun_LDADD = $(launcher_archives) $(COMMAND_LIBS)

pkglibexec_PROGRAMS += launcher/pxrun-full
launcher_pxrun_full_SOURCES = launcher/full.c
launcher_pxrun_full_LDADD = $(launcher_libraries)
launcher_pxrun_full_LDFLAGS = $(launcher_pxrun_LDFLAGS)
