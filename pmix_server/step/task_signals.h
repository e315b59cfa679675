/* Sends signals to the tasks, as signal_policy.h decides. */
#ifndef STEP_TASK_SIGNALS_H
#define STEP_TASK_SIGNALS_H

#include "pmix_server/step/signal_policy.h"
#include "pmix_server/step/strays.h"

struct signals *signals_create(struct server *server, struct strays *strays);
void signals_destroy(struct signals *signals);

/* Now, to every task's process group. */
void signals_send(struct signals *signals, int number);
/* Once the tasks have started: what was meant for them before. */
void signals_send_missed(struct signals *signals);
/* It may be held back for a moment, or dropped. */
void signals_take(struct signals *signals, enum signal_way way, struct signal_order order);

#endif
