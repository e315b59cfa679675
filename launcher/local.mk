# In the order that they must be linked.
launcher_libraries = launcher/preview/libpreview.a launcher/options/liboptions.a \
	pmix_server/wire/libwire.a placement/libplacement.a common/libcommon.a \
	$(HWLOC_LIBS) $(JANSSON_LIBS) $(SODIUM_LIBS) $(EV_LIBS)

bin_PROGRAMS = launcher/pxrun
launcher_pxrun_SOURCES = launcher/main.c
launcher_pxrun_LDADD = $(launcher_libraries)
