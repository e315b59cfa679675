# The tree of agents, under outages and at scale.
launcher_liblauncher_a_SOURCES += \
	launcher/hub/agents/split.c launcher/hub/agents/split.h \
	launcher/hub/outages.c launcher/hub/outages.h
