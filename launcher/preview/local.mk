noinst_LIBRARIES += launcher/preview/libpreview.a
launcher_preview_libpreview_a_SOURCES = \
	launcher/preview/plan_json.c \
	launcher/preview/load.c \
	launcher/preview/plan_map.c \
	launcher/preview/preview.c launcher/preview/preview.h \
	launcher/preview/saved.c launcher/preview/saved.h \
	launcher/preview/topology_file.c launcher/preview/topology_file.h \
	launcher/preview/plan_table.c \
	launcher/preview/plan_view.c launcher/preview/plan_view.h
