/* The work inside one node, which task_gpus.c, task_cpus.c and node_layout.c do in turn. */
#ifndef PLACEMENT_NODE_ASSIGNMENT_H
#define PLACEMENT_NODE_ASSIGNMENT_H

#include "placement/model/gpu_locality.h"
#include "placement/nodes/capacity.h"
#include "placement/nodes/result_cache.h"

struct node_assignment {
    const struct effective_options *options;
    const struct node_capacity *capacity;
    const struct node *node; /* one of those that have this capacity */
    const struct machine *machine;
    size_t task_count;
    size_t gpu_quota;
    struct slot_sets *sets;
    struct result_cache *nearest_cpus;
    struct strings *notes;

    /* Arrays have a set for each task. */
    hwloc_bitmap_t *regions; /* the CPUs that a map or mask gives it; NULL without one */

    hwloc_bitmap_t step_gpus;
    hwloc_bitmap_t *own_gpus;    /* NULL if all tasks share the step's GPUs */
    hwloc_bitmap_t *gpu_scratch; /* the sets that own_gpus points to */

    hwloc_bitmap_t step_cpus;
    hwloc_bitmap_t *own_cpus;         /* before binding widens them */
    hwloc_bitmap_t *last_masks;       /* what the node before this one bound them to */
    bool split_cores, oversubscribed; /* cores ran out; threads did too */
};

/* Sets step_gpus and own_gpus. */
bool choose_gpus(struct node_assignment *assignment, struct error *error);

/* Its own, or else the step's. Neighbouring tasks that have the same GPUs have the same pointer. */
static inline hwloc_const_bitmap_t gpus_of_task(const struct node_assignment *assignment,
                                                size_t task)
{
    return assignment->own_gpus ? assignment->own_gpus[task] : assignment->step_gpus;
}

static inline bool has_gpus_of_previous_task(const struct node_assignment *assignment, size_t task)
{
    return task > 0 && gpus_of_task(assignment, task) == gpus_of_task(assignment, task - 1);
}

/* Sets the fields from step_cpus on. */
bool choose_cpus(struct node_assignment *assignment, struct error *error);

#endif
