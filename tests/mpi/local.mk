# The plugins that serve PMIx, PMI and Cray's PALS.
test_scripts += tests/mpi/mpi.t tests/mpi/pals.t tests/mpi/pmix.t tests/mpi/services.t tests/mpi/spawn.t
EXTRA_DIST += tests/mpi/apinfo.py tests/mpi/conda.t tests/mpi/mpi.sh tests/mpi/two-nics.xml
# Groups work only between a client and a server of one version.
AM_TESTS_ENVIRONMENT += export FLAGS_FOR_PMIX='$(PMIX_CFLAGS) $(SITE_LDFLAGS) $(PMIX_LIBS)';

fuzzers += tests/mpi/fuzz_handshake tests/mpi/fuzz_pmi
tests_mpi_fuzz_handshake_SOURCES = tests/mpi/fuzz_handshake.c \
	pmix_server/step/plugins/pmix/handshake.c
tests_mpi_fuzz_handshake_LDADD = $(fuzz_libraries)
tests_mpi_fuzz_pmi_SOURCES = tests/mpi/fuzz_pmi.c pmix_server/step/plugins/pmi/syntax.c
tests_mpi_fuzz_pmi_LDADD = $(fuzz_libraries)
EXTRA_DIST += tests/mpi/fuzz_handshake.seeds tests/mpi/fuzz_pmi.seeds

# It installs gigabytes, so it is no part of `make check`.
.PHONY: check-conda
check-conda: all
	BUILD_DIR='$(abs_top_builddir)' bash $(top_srcdir)/tests/mpi/conda.t
	BUILD_DIR='$(abs_top_builddir)' bash $(top_srcdir)/tests/hub/training.t
