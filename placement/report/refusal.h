/* Refusals: what was asked and where, what the job holds, and what to try. */
#ifndef PLACEMENT_REFUSAL_H
#define PLACEMENT_REFUSAL_H

#include "placement/nodes/task_count.h"

/* All return false. */
bool fail_shortage(struct error *error, struct node_selection *selection,
                   const struct task_count *count, const struct shortage *shortage);
/* For one node, whose `gpus` need more than it has. */
bool fail_limit(struct error *error, const struct effective_options *options,
                const struct node *node, const struct node_capacity *capacity,
                enum task_limit limit, size_t tasks, size_t gpus);
/* Says what a step waits for, where `claim` is what it would take of an idle `node`. */
bool fail_busy(struct error *error, const struct node *node, const struct resources *claim,
               const struct resources *free);

#endif
