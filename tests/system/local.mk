# All of pxrun's processes together.
test_scripts += tests/system/compare.t tests/system/faults.t tests/system/job_end.t \
	tests/system/launch.t tests/system/local.t tests/system/security.t tests/system/soak.t
EXTRA_DIST += tests/system/launches.t tests/system/wide.t

# These take too long for `make check`. Each also writes what it finds to a log, as it goes.
CLEANFILES += soak.log launches.log
SOAK_STEPS = 20000
LAUNCHES = 200
.PHONY: soak check-launches
soak: all
	$(AM_TESTS_ENVIRONMENT) SOAK_STEPS=$(SOAK_STEPS) SOAK_LOG='$(abs_top_builddir)/soak.log' \
		VERBOSE=1 bash $(top_srcdir)/tests/system/soak.t
check-launches: all
	$(AM_TESTS_ENVIRONMENT) LAUNCHES=$(LAUNCHES) LAUNCHES_LOG='$(abs_top_builddir)/launches.log' \
		bash $(top_srcdir)/tests/system/launches.t
EXTRA_DIST += tests/system/key_recorder.c
