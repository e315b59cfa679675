/* Stage 2: how many tasks there are. */
#ifndef PLACEMENT_TASK_COUNT_H
#define PLACEMENT_TASK_COUNT_H

#include "placement/nodes/node_select.h"

enum count_rule {
    COUNT_GIVEN,
    COUNT_LISTED_HOSTS,
    COUNT_PER_GPU,
    COUNT_PER_NODE,
    COUNT_GPUS_PER_TASK,
    COUNT_AS_MANY_AS_FIT,
    COUNT_ONE_A_NODE,
};

struct count {
    size_t tasks;
    size_t asked; /* by the rule, before the count gave way */
    enum count_rule rule;
    const struct value *cause; /* NULL for one a node */
    size_t factor;             /* the GPUs or nodes that the rule started from */
};

/* Counts the tasks and chooses nodes for them. Until they fit, values that are not on the command
 * line give way in `terms`, which `nodes` refers to. */
bool count_and_fit(struct count *count, struct terms *terms, struct nodes *nodes,
                   struct strings *notes, struct error *error);

#endif
