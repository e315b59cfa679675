launcher_liblauncher_a_SOURCES += \
	launcher/hub/bulletin.c launcher/hub/bulletin.h \
	launcher/hub/command.c launcher/hub/command.h \
	launcher/hub/connection.c launcher/hub/connection.h \
	launcher/hub/dispatch.c launcher/hub/dispatch.h \
	launcher/hub/exit_policy.c launcher/hub/exit_policy.h \
	launcher/hub/failures.c launcher/hub/failures.h \
	launcher/hub/hub.c launcher/hub/hub.h \
	launcher/hub/job_clock.c launcher/hub/job_clock.h \
	launcher/hub/lifecycle.c launcher/hub/lifecycle.h \
	launcher/hub/listing.c launcher/hub/listing.h \
	launcher/hub/nodes.c launcher/hub/nodes.h \
	launcher/hub/records.c launcher/hub/records.h \
	launcher/hub/requests.c launcher/hub/requests.h \
	launcher/hub/rivals.c launcher/hub/rivals.h \
	launcher/hub/sched/line_share.c launcher/hub/sched/line_share.h \
	launcher/hub/services/hang.c launcher/hub/services/hang.h \
	launcher/hub/spares.c launcher/hub/spares.h \
	launcher/hub/step.c launcher/hub/step.h \
	launcher/hub/agents/agents.c launcher/hub/agents/agents.h \
	launcher/hub/agents/bootstrap.c launcher/hub/agents/bootstrap.h \
	launcher/hub/agents/inventory.c launcher/hub/agents/inventory.h \
	launcher/hub/agents/last_words.c launcher/hub/agents/last_words.h \
	launcher/hub/agents/losses.c launcher/hub/agents/losses.h \
	launcher/hub/agents/revival.c launcher/hub/agents/revival.h \
	launcher/hub/agents/links.c launcher/hub/agents/links.h \
	launcher/hub/agents/split.c launcher/hub/agents/split.h \
	launcher/hub/backend/on_agents.c \
	launcher/hub/backend/backend.h \
	launcher/hub/backend/choose.c launcher/hub/backend/choose.h \
	launcher/hub/backend/srun.c \
	launcher/hub/sched/ledger.c launcher/hub/sched/ledger.h \
	launcher/hub/sched/queue.c launcher/hub/sched/queue.h \
	launcher/hub/sched/suspicion.c launcher/hub/sched/suspicion.h \
	launcher/hub/services/deadlock.c launcher/hub/services/deadlock.h \
	launcher/hub/services/fence.c launcher/hub/services/fence.h \
	launcher/hub/services/fetch.c launcher/hub/services/fetch.h \
	launcher/hub/services/inheritance.c launcher/hub/services/inheritance.h \
	launcher/hub/services/inspect.c launcher/hub/services/inspect.h \
	launcher/hub/services/publish.c launcher/hub/services/publish.h \
	launcher/hub/services/relatives.c launcher/hub/services/relatives.h \
	launcher/hub/services/spawn.c launcher/hub/services/spawn.h \
	launcher/hub/tries.c launcher/hub/tries.h \
	launcher/hub/universe.c launcher/hub/universe.h \
	launcher/hub/waste_notes.c launcher/hub/waste_notes.h \
	launcher/hub/services/waste.c launcher/hub/services/waste.h \
	launcher/hub/services/stdio.c launcher/hub/services/stdio.h
