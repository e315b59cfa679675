# The step server: its tasks, streams and plugins.
test_programs += tests/step/signal_policy
tests_step_signal_policy_SOURCES = tests/step/signal_policy.c pmix_server/step/signal_policy.c
tests_step_signal_policy_LDADD = $(test_libraries)
test_scripts += tests/step/devices.t tests/step/nested.t tests/step/scripts.t \
	tests/step/servers.t tests/step/streams.t tests/step/topology.t tests/step/world.t
test_programs += tests/step/merging
tests_step_merging_SOURCES = tests/step/merging.c pmix_server/agent/merge.c
tests_step_merging_LDADD = $(test_libraries)
EXTRA_DIST += tests/step/cgroups.t

test_programs += tests/step/device_details
tests_step_device_details_SOURCES = tests/step/device_details.c pmix_server/device_details.c \
	pmix_server/proctree.c
tests_step_device_details_LDADD = $(test_libraries)
