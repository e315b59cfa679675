# The client: streams, signals, the terminal, and a hub that stalls.
test_scripts += tests/client/batch.t tests/client/hub.t tests/client/io.t tests/client/output.t \
	tests/client/programs.t tests/client/signals.t tests/client/terminal.t
EXTRA_DIST += tests/client/listener tests/client/stalled_reader.py tests/client/terminal.py

fuzzers += tests/client/fuzz_multiprog
tests_client_fuzz_multiprog_LDADD = $(fuzz_libraries)
EXTRA_DIST += tests/client/fuzz_multiprog.seeds
