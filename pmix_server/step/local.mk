pmix_server_pxrund_SOURCES += \
	pmix_server/step/binding.c pmix_server/step/binding.h \
	pmix_server/step/calls.c pmix_server/step/calls.h \
	pmix_server/step/children.c pmix_server/step/children.h \
	pmix_server/step/task_environment.c pmix_server/step/task_environment.h \
	pmix_server/step/exec.c pmix_server/step/exec.h \
	pmix_server/step/task_files.c pmix_server/step/task_files.h \
	pmix_server/step/forked.c pmix_server/step/forked.h \
	pmix_server/step/helper_link.c pmix_server/step/helper_link.h \
	pmix_server/step/helper_messages.h \
	pmix_server/step/helper_variables.c pmix_server/step/helper_variables.h \
	pmix_server/step/helpers.c pmix_server/step/helpers.h \
	pmix_server/step/input_spool.c pmix_server/step/input_spool.h \
	pmix_server/step/hooks.c pmix_server/step/hooks.h \
	pmix_server/step/task_input.c pmix_server/step/task_input.h \
	pmix_server/step/server_lifecycle.c pmix_server/step/server_lifecycle.h \
	pmix_server/step/task_output.c pmix_server/step/task_output.h \
	pmix_server/step/plugin.h \
	pmix_server/step/task_scripts.c pmix_server/step/task_scripts.h \
	pmix_server/step/sample.c pmix_server/step/sample.h \
	pmix_server/step/sampler.c pmix_server/step/sampler.h \
	pmix_server/step/serve.c pmix_server/step/serve.h \
	pmix_server/step/server.c pmix_server/step/server.h \
	pmix_server/step/signal_policy.c pmix_server/step/signal_policy.h \
	pmix_server/step/task_signals.c pmix_server/step/task_signals.h \
	pmix_server/step/strays.c pmix_server/step/strays.h \
	pmix_server/step/topics.c pmix_server/step/topics.h \
	pmix_server/step/variable_list.c pmix_server/step/variable_list.h \
	pmix_server/step/witness.c pmix_server/step/witness.h \
	pmix_server/step/worker.c pmix_server/step/worker.h
