launcher_liblauncher_a_SOURCES += \
	launcher/records/backtrace.c launcher/records/backtrace.h \
	launcher/records/file.c launcher/records/file.h \
	launcher/records/progress.c launcher/records/progress.h \
	launcher/records/reports.c launcher/records/reports.h \
	launcher/records/step_history.c launcher/records/step_history.h \
	launcher/records/progress_text.c \
	launcher/records/state.c launcher/records/state.h \
	launcher/records/step_record.c launcher/records/step_record.h \
	launcher/records/record_writer.c launcher/records/record_writer.h
