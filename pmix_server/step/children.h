/* The processes of a step on this node: starting, signalling and reaping them. */
#ifndef STEP_CHILDREN_H
#define STEP_CHILDREN_H

#include "pmix_server/step/server.h"

/* Returns NULL with errno set on failure. */
struct children *children_create(struct server *server);

/* Starts every task. Whatever can fail for want of descriptors or files comes before any does. */
bool children_start(struct children *children, struct error *error);

void children_signal(struct children *children, int number);
/* For a signal that Slurm sent to the agent, and may have sent to its descendants as well. */
void children_signal_unless_seen(struct children *children, int number);

/* Once every task has ended, kills what they left running if its time is up. Returns whether
 * no process is left. */
bool children_clear_away(struct children *children);

#endif
