# The tree of agents, under outages and at scale.
test_scripts += tests/agent/fences.t tests/agent/healing.t tests/agent/hubs.t tests/agent/outages.t
EXTRA_DIST += tests/agent/lib.sh
