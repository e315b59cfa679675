/* Where srun carries out the plan: waits until the helper of each of this node's tasks has called.
 * docs/backends.md has the whole picture. Under the agents there are no helpers, and all of these
 * do nothing. */
#ifndef STEP_HELPERS_H
#define STEP_HELPERS_H

#include "pmix_server/step/children.h"
#include "pmix_server/step/task_signals.h"

struct helpers *helpers_create(struct server *server, struct children *children,
                               struct signals *signals);
void helpers_destroy(struct helpers *helpers);

/* Once the tasks are known. Tells the hub that srun may start. */
bool helpers_listen(struct helpers *helpers, struct error *error);
/* Slurm's tasks here have ended. That is a fault unless all had called. */
void helpers_expect_no_more(struct helpers *helpers);
/* Whether each task has its helper. */
bool helpers_are_ready(const struct helpers *helpers);
/* Whether any process that they have started is left. */
bool helpers_have_children(const struct helpers *helpers);
/* Lets them exit, which ends Slurm's step on this node. */
void helpers_release(struct helpers *helpers);

#endif
