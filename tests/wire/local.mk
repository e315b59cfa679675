# The protocol and the transport.
test_programs += tests/wire/frames tests/wire/protocol tests/wire/transport
tests_wire_frames_LDADD = $(test_libraries)
tests_wire_protocol_LDADD = $(test_libraries)
tests_wire_transport_LDADD = $(test_libraries)

fuzzers += tests/wire/fuzz_frames
tests_wire_fuzz_frames_LDADD = $(fuzz_libraries)
test_programs += tests/wire/journal
tests_wire_journal_LDADD = $(test_libraries)
