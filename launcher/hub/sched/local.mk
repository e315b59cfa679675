launcher_liblauncher_a_SOURCES += \
	launcher/hub/sched/ledger.c launcher/hub/sched/ledger.h \
	launcher/hub/sched/queue.c launcher/hub/sched/queue.h
