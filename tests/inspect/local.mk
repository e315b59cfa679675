# Looking into running steps.
test_scripts += tests/inspect/inside.t
test_programs += tests/inspect/views
tests_inspect_views_SOURCES = tests/inspect/views.c pmix_server/step/plugins/inspect/frames.c
tests_inspect_views_LDADD = $(test_libraries)
EXTRA_DIST += tests/inspect/late_rank.c tests/inspect/shared_pages.c tests/inspect/slow_spawn.c \
	tests/inspect/stuck.c
