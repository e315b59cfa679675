/* A program's tasks on one node: their GPUs, CPUs and bindings, and the step's claim. */
#ifndef PLACEMENT_NODE_LAYOUT_H
#define PLACEMENT_NODE_LAYOUT_H

#include "placement/nodes/node_select.h"

/* The layout begins with the slots of the step's earlier programs on the node. It is right for
 * every node with the same share; only messages name this one. */
struct layout *layout_create(const struct effective_options *options, const struct node *node,
                             const struct node_share *share, size_t part, struct strings *notes,
                             struct error *error);
/* Frees what a layout holds, and leaves it zeroed. */
void layout_free(struct layout *layout);

#endif
