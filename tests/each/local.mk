# Task lists.
test_scripts += tests/each/files.t tests/each/health.t tests/each/job.t tests/each/model.t \
	tests/each/output.t tests/each/resume.t
EXTRA_DIST += tests/each/lib.sh tests/each/model.py
