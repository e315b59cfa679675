test_scripts += tests/runtime/faults.t tests/runtime/job_end.t tests/runtime/launch.t \
	tests/runtime/local.t tests/runtime/mpi.t tests/runtime/pmix.t tests/runtime/steps.t
EXTRA_DIST += tests/runtime/lib.sh tests/runtime/mpi.sh tests/runtime/programs
