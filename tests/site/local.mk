test_scripts += tests/site/agents.t tests/site/components.t tests/site/cores.t \
	tests/site/default.t tests/site/firewall.t tests/site/gpus.t tests/site/nested.t
EXTRA_DIST += tests/site/lib.sh

test_programs += tests/site/adapter
tests_site_adapter_LDADD = $(test_libraries)
