# Records, and looking into running steps.
test_scripts += tests/insight/inside.t tests/insight/records.t
test_programs += tests/insight/views
tests_insight_views_SOURCES = tests/insight/views.c pmix_server/step/plugins/inspect/frames.c
tests_insight_views_LDADD = $(test_libraries)
EXTRA_DIST += tests/insight/late_rank.c tests/insight/records-1.jsonl tests/insight/shared_pages.c \
	tests/insight/stuck.c
