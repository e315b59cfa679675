noinst_LIBRARIES += launcher/preview/libpreview.a
launcher_preview_libpreview_a_SOURCES = \
	launcher/preview/preview.h
