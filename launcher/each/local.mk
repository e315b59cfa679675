launcher_liblauncher_a_SOURCES += \
	launcher/each/attempts.c launcher/each/attempts.h \
	launcher/each/check.c launcher/each/check.h \
	launcher/each/dry_run.c launcher/each/dry_run.h \
	launcher/each/each.c launcher/each/each.h \
	launcher/each/history.c launcher/each/history.h \
	launcher/each/line.c launcher/each/line.h \
	launcher/each/line_options.c launcher/each/line_options.h \
	launcher/each/list.c launcher/each/list.h \
	launcher/each/list_log.c launcher/each/list_log.h \
	launcher/each/output.c launcher/each/output.h \
	launcher/each/progress.c launcher/each/progress.h \
	launcher/each/reader.c launcher/each/reader.h \
	launcher/each/reporter.c launcher/each/reporter.h \
	launcher/each/shell.c launcher/each/shell.h \
	launcher/each/source.c launcher/each/source.h \
	launcher/each/spool.c launcher/each/spool.h
