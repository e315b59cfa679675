pmix_server_pxrund_SOURCES += \
	pmix_server/step/binding.c pmix_server/step/binding.h \
	pmix_server/step/calls.c pmix_server/step/calls.h \
	pmix_server/step/children.c pmix_server/step/children.h \
	pmix_server/step/environment.c pmix_server/step/environment.h \
	pmix_server/step/exec.c pmix_server/step/exec.h \
	pmix_server/step/files.c pmix_server/step/files.h \
	pmix_server/step/forked.c pmix_server/step/forked.h \
	pmix_server/step/helper.c pmix_server/step/helper.h \
	pmix_server/step/helper_variables.c pmix_server/step/helper_variables.h \
	pmix_server/step/helpers.c pmix_server/step/helpers.h \
	pmix_server/step/hooks.c pmix_server/step/hooks.h \
	pmix_server/step/input.c pmix_server/step/input.h \
	pmix_server/step/lifecycle.c pmix_server/step/lifecycle.h \
	pmix_server/step/output.c pmix_server/step/output.h \
	pmix_server/step/plugin.h \
	pmix_server/step/scripts.c pmix_server/step/scripts.h \
	pmix_server/step/serve.c pmix_server/step/serve.h \
	pmix_server/step/server.c pmix_server/step/server.h \
	pmix_server/step/signals.c pmix_server/step/signals.h \
	pmix_server/step/strays.c pmix_server/step/strays.h \
	pmix_server/step/variables.c pmix_server/step/variables.h \
	pmix_server/step/worker.c pmix_server/step/worker.h
