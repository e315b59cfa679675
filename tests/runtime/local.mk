test_scripts += tests/runtime/faults.t tests/runtime/job_end.t tests/runtime/launch.t \
	tests/runtime/local.t tests/runtime/mpi.t tests/runtime/pmix.t tests/runtime/security.t \
	tests/runtime/soak.t tests/runtime/steps.t
EXTRA_DIST += tests/runtime/conda.t tests/runtime/lib.sh tests/runtime/mpi.sh \
	tests/runtime/programs tests/runtime/wide.t
# Groups work only between a client and a server of one version.
AM_TESTS_ENVIRONMENT += export FLAGS_FOR_PMIX='$(PMIX_CFLAGS) $(SITE_LDFLAGS) $(PMIX_LIBS)';

test_programs += tests/runtime/wire
tests_runtime_wire_LDADD = $(test_libraries)

fuzzers += tests/runtime/fuzz_frames tests/runtime/fuzz_multiprog tests/runtime/fuzz_pmi \
	tests/runtime/fuzz_scontrol
tests_runtime_fuzz_frames_LDADD = $(fuzz_libraries)
tests_runtime_fuzz_multiprog_LDADD = $(fuzz_libraries)
tests_runtime_fuzz_pmi_SOURCES = tests/runtime/fuzz_pmi.c pmix_server/step/plugins/pmi/syntax.c
tests_runtime_fuzz_pmi_LDADD = $(fuzz_libraries)
tests_runtime_fuzz_scontrol_LDADD = $(fuzz_libraries)
EXTRA_DIST += tests/runtime/fuzz_multiprog.seeds tests/runtime/fuzz_pmi.seeds \
	tests/runtime/fuzz_scontrol.seeds

# It installs gigabytes, so it is no part of `make check`.
.PHONY: check-conda
check-conda: all
	BUILD_DIR='$(abs_top_builddir)' bash $(top_srcdir)/tests/runtime/conda.t
