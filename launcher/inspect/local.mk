launcher_liblauncher_a_SOURCES += \
	launcher/inspect/queries.c launcher/inspect/queries.h \
	launcher/inspect/ranks.c launcher/inspect/ranks.h \
	launcher/inspect/step_table.c launcher/inspect/step_table.h \
	launcher/inspect/steps.c launcher/inspect/steps.h \
	launcher/inspect/units.h

launcher_pxrun_LDFLAGS = $(AM_LDFLAGS) -Wl,--dynamic-list=$(top_srcdir)/launcher/inspect/mpir.symbols
EXTRA_DIST += launcher/inspect/mpir.symbols
