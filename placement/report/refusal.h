/* Refusals that teach: what was asked and where, what the job holds, and what to try. */
#ifndef PLACEMENT_REFUSAL_H
#define PLACEMENT_REFUSAL_H

#include "placement/nodes/task_count.h"

/* All return false. */
bool fail_shortage(struct error *error, struct nodes *nodes, const struct count *count,
                   const struct shortage *shortage);
/* For one node, whose `gpus` need more than it has. */
bool fail_limit(struct error *error, const struct terms *terms, const struct room *room,
                enum limit limit, size_t tasks, size_t gpus);
/* Says what a step waits for, where `claim` is what it would take of an idle `node`. */
bool fail_busy(struct error *error, const struct node *node, const struct resources *claim,
               const struct resources *free);

#endif
