# The hub's pure parts, the protocol and the debug log.
test_programs += tests/hub/exit_policy tests/hub/protocol tests/hub/queue
tests_hub_exit_policy_LDADD = $(test_libraries)
tests_hub_protocol_LDADD = $(test_libraries)
tests_hub_queue_LDADD = $(placement_test_libraries)
test_scripts += tests/hub/diagnosis.t tests/hub/versions.t
EXTRA_DIST += tests/hub/other_version.py
