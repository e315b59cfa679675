# The records of steps.
test_scripts += tests/records/records.t
EXTRA_DIST += tests/records/records-1.jsonl
