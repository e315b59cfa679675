# Steps that srun carries out.
test_scripts += tests/backend/jobs.t tests/backend/srun.t
test_scripts += tests/backend/exit.t tests/backend/inside.t tests/backend/io.t tests/backend/signals.t
test_programs += tests/backend/srun_events tests/common/runner
tests_common_runner_LDADD = $(test_libraries)
tests_backend_srun_events_LDADD = $(test_libraries)
tests_backend_srun_events_LDFLAGS = $(AM_LDFLAGS) -Wl,--wrap=runner_start,--wrap=runner_stop \
	-Wl,--wrap=runner_abandon,--wrap=agents_send,--wrap=agents_facts,--wrap=task_step_command
EXTRA_DIST += tests/backend/container.c tests/backend/hanging_directory.c tests/backend/lib.sh

# More of the tests that hold for both back ends, for which `make check` has no time.
tests_for_both_backends = tests/client/programs.t tests/client/terminal.t
.PHONY: check-backends
check-backends:
	TEST_BACKEND=srun $(MAKE) check TESTS='$(tests_for_both_backends)'
