noinst_LIBRARIES += launcher/liblauncher.a
launcher_liblauncher_a_SOURCES =

# In the order that they must be linked.
launcher_libraries = launcher/liblauncher.a launcher/preview/libpreview.a launcher/liblauncher.a \
	$(protocol_libraries) placement/libplacement.a \
	common/libcommon.a $(HWLOC_LIBS) $(JANSSON_LIBS) $(SODIUM_LIBS) $(EV_LIBS)

bin_PROGRAMS = launcher/pxrun
launcher_pxrun_SOURCES = launcher/main.c
launcher_pxrun_LDADD = $(launcher_libraries)
