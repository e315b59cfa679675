# Looking into running steps.
test_scripts += tests/inspect/gpus.t tests/inspect/inside.t tests/inspect/usage.t
test_programs += tests/inspect/views tests/inspect/waste
tests_inspect_views_SOURCES = tests/inspect/views.c pmix_server/step/plugins/inspect/frames.c
tests_inspect_views_LDADD = $(test_libraries)
tests_inspect_waste_SOURCES = tests/inspect/waste.c pmix_server/step/plugins/usage/crowding.c
tests_inspect_waste_LDADD = $(placement_test_libraries)
EXTRA_DIST += tests/inspect/late_rank.c tests/inspect/shared_pages.c tests/inspect/slow_spawn.c \
	tests/inspect/nvml_stand_in.c tests/inspect/spinners.c tests/inspect/stuck.c
