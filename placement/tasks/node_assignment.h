/* Stages 5 to 7, which happen inside one node: choosing GPUs, choosing CPUs, and binding. */
#ifndef PLACEMENT_NODE_ASSIGNMENT_H
#define PLACEMENT_NODE_ASSIGNMENT_H

#include "placement/model/gpu_locality.h"
#include "placement/nodes/capacity.h"

struct seating {
    const struct terms *terms;
    const struct room *room;
    const struct machine *machine;
    size_t task_count;
    size_t gpu_quota;
    struct homes homes; /* empty if the step has no GPU here */
    struct strings *notes;

    /* Arrays have a set for each task. */
    hwloc_bitmap_t *regions; /* the CPUs that a map or mask gives it; NULL without one */

    hwloc_bitmap_t step_gpus;
    hwloc_bitmap_t *own_gpus; /* NULL if all tasks share the step's GPUs */

    hwloc_bitmap_t step_cpus;
    hwloc_bitmap_t *own_cpus;         /* before binding widens them */
    bool split_cores, oversubscribed; /* cores ran out; threads did too */
};

/* gpus.c */
bool choose_gpus(struct seating *seating, struct error *error);

/* cpus.c */
bool choose_cpus(struct seating *seating, struct error *error);

/* layout.c: all three stages. The layout begins with the slots of the room's earlier programs. */
struct layout *layout_create(const struct terms *terms, const struct room *room, size_t part,
                             size_t tasks, size_t gpu_quota, struct strings *notes,
                             struct error *error);
/* Frees what a layout holds, and leaves it zeroed. */
void layout_free(struct layout *layout);

#endif
