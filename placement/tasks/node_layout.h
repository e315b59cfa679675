/* A program's tasks on one node: their GPUs, CPUs and bindings, and the step's claim. */
#ifndef PLACEMENT_NODE_LAYOUT_H
#define PLACEMENT_NODE_LAYOUT_H

#include "placement/nodes/node_select.h"

/* Makes the layouts of one program. The caller sets the first four fields, and zeroes the rest. */
struct layout_maker {
    const struct effective_options *options;
    size_t part;
    struct slot_sets *sets;
    struct strings *notes;

    /* A set for each task of a node. The next node uses them again. */
    size_t scratch_count;
    hwloc_bitmap_t *task_cpus, *task_gpus;
    hwloc_bitmap_t *last_masks; /* out of `sets` */
    struct result_cache nearest_cpus;
};

void layout_maker_free(struct layout_maker *maker);

/* The layout begins with the slots of the step's earlier programs on the node. It is right for
 * every node with the same share; only messages name this one. */
struct layout *layout_create(struct layout_maker *maker, const struct node *node,
                             const struct node_share *share, struct error *error);
/* Frees what a layout holds, and leaves it zeroed. */
void layout_free(struct layout *layout);

#endif
