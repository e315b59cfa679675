# Task lists.
test_scripts += tests/each/files.t tests/each/health.t tests/each/job.t tests/each/model.t \
	tests/each/output.t tests/each/resume.t tests/each/shell.t tests/each/small_job.t \
	tests/each/warning.t
EXTRA_DIST += tests/each/lib.sh tests/each/model.py tests/each/commands-1.jsonl tests/each/program-1.jsonl

.PHONY: check-lists
check-lists: all
	ROUNDS=1000 $(srcdir)/tests/each/model.t
