/* Sending signals to the tasks, each exactly once though Slurm sends some too. */
#ifndef STEP_TASK_SIGNALS_H
#define STEP_TASK_SIGNALS_H

#include "pmix_server/step/strays.h"

struct signals *signals_create(struct server *server, struct strays *strays);
void signals_destroy(struct signals *signals);

/* Now, to every task's process group. */
void signals_send(struct signals *signals, int number);

/* From the hub. It may be held back for a moment, or dropped. */
void signals_take_order(struct signals *signals, const struct signal_order *order);
/* These are for a signal that the agent got, and one that this process got. */
void signals_take_agents(struct signals *signals, int number);
void signals_take_own(struct signals *signals, int number);

#endif
