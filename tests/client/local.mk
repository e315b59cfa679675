# The client under stalls and signals.
test_scripts += tests/client/hub.t tests/client/output.t
EXTRA_DIST += tests/client/stalled_reader.py
