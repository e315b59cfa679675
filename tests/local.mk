# `make check` runs every test, and `make check TESTS=tests/options/files.t` some of them.
#
# A test in bash (see tap.sh) is one line in its folder's local.mk:
#     test_scripts += tests/area/thing.t
# A test in C (see tap.h):
#     test_programs += tests/area/thing
#     tests_area_thing_LDADD = $(test_libraries)
# A libFuzzer target is a file that defines LLVMFuzzerTestOneInput, perhaps with a folder of
# first inputs beside it, here tests/area/fuzz_thing.seeds/:
#     fuzzers += tests/area/fuzz_thing
#     tests_area_fuzz_thing_LDADD = $(fuzz_libraries)
# `make fuzz` builds them with clang and its sanitizers in fuzz/, and runs each for FUZZ_SECONDS.
# `make fuzz fuzzers=tests/area/fuzz_thing` runs one.

test_scripts =
test_programs =
fuzzers =
check_PROGRAMS += $(test_programs)
EXTRA_PROGRAMS += $(fuzzers)
test_scripts_to_run = $(test_scripts)
TESTS += $(test_scripts_to_run) $(test_programs)
EXTRA_DIST += $(test_scripts) tests/cluster tests/fuzz tests/install tests/lib.sh tests/programs \
	tests/run tests/tap.sh

check_LIBRARIES = tests/libtap.a
tests_libtap_a_SOURCES = tests/tap.c tests/tap.h
test_libraries = tests/libtap.a $(launcher_libraries)
fuzz_libraries = $(launcher_libraries)

AM_TESTS_ENVIRONMENT = export BUILD_DIR='$(abs_top_builddir)' SOURCE_DIR='$(abs_top_srcdir)';
TEST_EXTENSIONS = .t
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh --comments
T_LOG_DRIVER = $(LOG_DRIVER)
T_LOG_COMPILER = bash

FUZZ_SECONDS = 60
.PHONY: fuzz print-compiler-flags
fuzz:
	$(top_srcdir)/tests/fuzz $(FUZZ_SECONDS) $(fuzzers)

# For clang-tidy. The shell removes the quotes that it would remove for the compiler.
print-compiler-flags:
	@echo $(AM_CPPFLAGS) $(PMIX_CFLAGS) $(AM_CFLAGS)

clean-local:
	rm -rf fuzz

test_programs += tests/common/hostlist
tests_common_hostlist_LDADD = $(test_libraries)
fuzzers += tests/common/fuzz_hostlist
tests_common_fuzz_hostlist_LDADD = $(fuzz_libraries)
test_scripts += tests/harness.t

# Checks of how the code is divided. CI runs them, and structure.t tries them on samples.
test_scripts += tests/structure.t
EXTRA_DIST += tests/call_cycles.mk tests/call_cycles.py tests/layers.py
.PHONY: check-cycles check-layers
check-cycles: all
	@$(MAKE) --keep-going -f Makefile -f $(top_srcdir)/tests/call_cycles.mk \
		call-cycles-of-launcher_pxrun_full call-cycles-of-pmix_server_pxrund

check-layers:
	@python3 $(top_srcdir)/tests/layers.py $(top_srcdir)
