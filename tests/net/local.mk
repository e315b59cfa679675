# The tree of agents, under outages and at scale.
test_scripts += tests/net/fences.t tests/net/outages.t
EXTRA_DIST += tests/net/lib.sh tests/net/programs

test_programs += tests/net/transport
tests_net_transport_LDADD = $(test_libraries)

# These take too long for `make check`. Each also writes what it finds to a log, as it goes.
EXTRA_DIST += tests/net/launches.t
CLEANFILES += soak.log launches.log
SOAK_STEPS = 20000
LAUNCHES = 200
.PHONY: soak check-launches
soak: all
	$(AM_TESTS_ENVIRONMENT) SOAK_STEPS=$(SOAK_STEPS) SOAK_LOG='$(abs_top_builddir)/soak.log' \
		VERBOSE=1 bash $(top_srcdir)/tests/runtime/soak.t
check-launches: all
	$(AM_TESTS_ENVIRONMENT) LAUNCHES=$(LAUNCHES) LAUNCHES_LOG='$(abs_top_builddir)/launches.log' \
		bash $(top_srcdir)/tests/net/launches.t
