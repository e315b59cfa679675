check_LIBRARIES += tests/placement/libmodel.a
tests_placement_libmodel_a_SOURCES = tests/placement/model.c tests/placement/model.h \
	tests/placement/examples.c tests/placement/examples.h
placement_test_libraries = tests/placement/libmodel.a $(test_libraries)

test_programs += tests/placement/properties tests/placement/rules tests/placement/sharing \
	tests/placement/quirks tests/placement/site tests/placement/slurm_gpus tests/placement/values
tests_placement_properties_LDADD = $(placement_test_libraries)
tests_placement_quirks_LDADD = $(placement_test_libraries)
tests_placement_rules_LDADD = $(placement_test_libraries)
tests_placement_sharing_LDADD = $(placement_test_libraries)
tests_placement_site_LDADD = $(placement_test_libraries)
tests_placement_slurm_gpus_LDADD = $(placement_test_libraries)
tests_placement_values_LDADD = $(placement_test_libraries)
test_scripts += tests/placement/conformance.t tests/placement/hardware.t \
	tests/placement/manual.t tests/placement/preview.t

fuzzers += tests/placement/fuzz_allocation tests/placement/fuzz_settings
tests_placement_fuzz_allocation_LDADD = tests/placement/libmodel.a $(fuzz_libraries)
tests_placement_fuzz_settings_LDADD = tests/placement/libmodel.a $(fuzz_libraries)

check_PROGRAMS += tests/placement/bench_plan
tests_placement_bench_plan_LDADD = $(placement_test_libraries)
.PHONY: bench-placement
bench-placement: launcher/pxrun launcher/pxrun-full tests/placement/bench_plan
	$(top_srcdir)/tests/placement/bench launcher/pxrun
	tests/placement/bench_plan

EXTRA_DIST += tests/placement/allocations tests/placement/bench \
	tests/placement/cases \
	tests/placement/conformance.py tests/placement/fuzz_allocation.seeds \
	tests/placement/fuzz_settings.seeds tests/placement/topologies
