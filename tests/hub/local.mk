# The hub: its pure parts as tables, steps side by side, and the debug log.
test_programs += tests/hub/exit_policy tests/hub/lists tests/hub/queue
tests_hub_exit_policy_LDADD = $(test_libraries)
tests_hub_lists_LDADD = $(placement_test_libraries)
tests_hub_queue_LDADD = $(placement_test_libraries)
test_scripts += tests/hub/diagnosis.t tests/hub/exit.t tests/hub/steps.t tests/hub/versions.t
test_scripts += tests/hub/hang.t tests/hub/tries.t
EXTRA_DIST += tests/hub/other_version.py tests/hub/training.t
