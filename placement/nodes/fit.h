/* The search for a task count, sizes and nodes that fit together. */
#ifndef PLACEMENT_FIT_H
#define PLACEMENT_FIT_H

#include "placement/nodes/task_count.h"

/* Counts the tasks and chooses nodes for them. Afterwards the selection's options are what is left
 * of `requested` when all has given way that had to. */
bool fit_tasks(struct task_count *count, const struct effective_options *requested,
               struct node_selection *selection, struct strings *notes, struct error *error);

#endif
