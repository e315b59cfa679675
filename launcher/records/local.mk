launcher_liblauncher_a_SOURCES += \
	launcher/records/file.c launcher/records/file.h \
	launcher/records/history.c launcher/records/history.h \
	launcher/records/state.c launcher/records/state.h \
	launcher/records/writer.c launcher/records/writer.h
