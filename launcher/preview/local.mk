noinst_LIBRARIES += launcher/preview/libpreview.a
launcher_preview_libpreview_a_SOURCES = \
	launcher/preview/json.c \
	launcher/preview/load.c \
	launcher/preview/map.c \
	launcher/preview/preview.c launcher/preview/preview.h \
	launcher/preview/saved.c launcher/preview/saved.h \
	launcher/preview/table.c \
	launcher/preview/view.c launcher/preview/view.h
