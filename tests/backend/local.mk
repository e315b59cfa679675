# Steps that srun carries out.
test_scripts += tests/backend/jobs.t tests/backend/srun.t
test_scripts += tests/backend/exit.t tests/backend/inside.t tests/backend/io.t tests/backend/signals.t
EXTRA_DIST += tests/backend/container.c tests/backend/lib.sh

# More of the tests that hold for both back ends, for which `make check` has no time.
tests_for_both_backends = tests/client/programs.t tests/client/terminal.t
.PHONY: check-backends
check-backends:
	TEST_BACKEND=srun $(MAKE) check TESTS='$(tests_for_both_backends)'
