test_scripts += tests/mpi/pals.t
EXTRA_DIST += tests/mpi/apinfo.py tests/mpi/two-nics.xml

fuzzers += tests/mpi/fuzz_handshake
tests_mpi_fuzz_handshake_SOURCES = tests/mpi/fuzz_handshake.c \
	pmix_server/step/plugins/pmix/handshake.c
tests_mpi_fuzz_handshake_LDADD = $(fuzz_libraries)
EXTRA_DIST += tests/mpi/fuzz_handshake.seeds
