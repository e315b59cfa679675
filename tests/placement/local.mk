check_LIBRARIES += tests/placement/libmodel.a
tests_placement_libmodel_a_SOURCES = tests/placement/model.c tests/placement/model.h
placement_test_libraries = tests/placement/libmodel.a $(test_libraries)

test_programs += tests/placement/properties
tests_placement_properties_LDADD = $(placement_test_libraries)
test_scripts += tests/placement/conformance.t

EXTRA_DIST += tests/placement/cases tests/placement/conformance.py tests/placement/topologies
