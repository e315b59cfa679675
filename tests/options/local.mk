test_scripts += tests/options/files.t tests/options/help.t tests/options/manual.t

check_LIBRARIES += tests/options/liboutcome.a
tests_options_liboutcome_a_SOURCES = tests/options/outcome.c tests/options/outcome.h

test_programs += tests/options/arguments tests/options/table tests/options/variables
tests_options_arguments_LDADD = tests/options/liboutcome.a $(test_libraries)
tests_options_table_LDADD = tests/options/liboutcome.a $(test_libraries)
tests_options_variables_LDADD = tests/options/liboutcome.a $(test_libraries)

fuzzers += tests/options/fuzz_conf tests/options/fuzz_options
tests_options_fuzz_conf_LDADD = $(fuzz_libraries)
tests_options_fuzz_options_LDADD = $(fuzz_libraries)
EXTRA_DIST += tests/options/abbreviations-0.1.0.txt tests/options/pxrun-0.1.0.conf
EXTRA_DIST += tests/options/fuzzing.h tests/options/fuzz_conf.seeds tests/options/fuzz_options.seeds
