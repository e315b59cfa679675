launcher_liblauncher_a_SOURCES += \
	launcher/client/backend_request.c launcher/client/backend_request.h \
	launcher/client/client_command.c launcher/client/client_command.h \
	launcher/client/hub_connection.c launcher/client/hub_connection.h \
	launcher/client/feeder.c launcher/client/feeder.h \
	launcher/client/files.c launcher/client/files.h \
	launcher/client/hub_process.c launcher/client/hub_process.h \
	launcher/client/log_file.c launcher/client/log_file.h \
	launcher/client/mpir.c launcher/client/mpir.h \
	launcher/client/multiprog.c launcher/client/multiprog.h \
	launcher/client/printer.c launcher/client/printer.h \
	launcher/client/run.c launcher/client/run.h \
	launcher/client/scripts.c launcher/client/scripts.h \
	launcher/client/signals.c launcher/client/signals.h \
	launcher/client/submission.c launcher/client/submission.h \
	launcher/client/terminal.c launcher/client/terminal.h \
	launcher/client/watchdog.c launcher/client/watchdog.h \
	launcher/client/writer.c launcher/client/writer.h
