/* How many tasks the options ask for, before they are made to fit. */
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

struct task_count {
    size_t tasks;
    size_t asked; /* by the rule, before the count gave way */
    enum count_rule rule;
    const struct setting_value *cause; /* NULL for one a node */
    size_t factor;                     /* the GPUs or nodes that the rule started from */
};

/* Most rules multiply by nodes or their GPUs, so this replaces the selection's last choice. */
struct task_count count_tasks(struct node_selection *selection);

#endif
