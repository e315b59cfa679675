# The tree of agents, under outages and at scale.
