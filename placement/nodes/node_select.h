/* The nodes that a program may use, and the choice among them. */
#ifndef PLACEMENT_NODE_SELECT_H
#define PLACEMENT_NODE_SELECT_H

#include "placement/nodes/capacity.h"
#include "placement/nodes/result_cache.h"

#define NO_NODE SIZE_MAX

/* What the job's nodes are like just now. */
struct job_occupancy {
    const struct allocation *allocation;
    const struct resources *free; /* for each node; NULL if no other step runs */
    struct layout **layouts;      /* for each node, the step's earlier programs there, or NULL */
    bool avoids_nodes;            /* SET_AVOID holds */
    hwloc_const_bitmap_t shunned; /* further nodes to avoid, or NULL */
};

/* One node's part of a program. */
struct node_share {
    size_t node; /* in the allocation */
    const struct node_capacity *capacity;
    size_t tasks;
    size_t gpu_quota; /* its part of --gpus */
};

struct node_selection {
    const struct effective_options *options; /* only selection_set_options changes them */
    const struct job_occupancy *state;

    size_t job_node_count; /* in a heterogeneous job, those of the program's component */
    size_t candidate_count, required_count;
    size_t *candidates;             /* those that -w requires first, each lot in topology order */
    size_t *listed;                 /* the node of each name of -w */
    size_t fewest, preferred, most; /* nodes */

    size_t share_count;
    struct node_share *shares; /* the last choice, in the order that ranks go over them */

    struct {
        struct effective_options options;
        struct result_cache capacities; /* under those options */
        struct result_cache ruled_out;  /* capacities whose nodes are passed over */
    } internal;
};

/* Why the tasks do not fit. */
struct shortage {
    size_t max_tasks;  /* of the nodes that came nearest; 0 if they are too few */
    size_t node_count; /* how many those are */
    size_t gpus;       /* that they have */
    size_t node;       /* the one whose limit is most likely to give way, or NO_NODE */
    enum task_limit limit;
};

/* Copies the options, and applies -w, -x, -r and -N. Free the selection on failure too. */
bool selection_init(struct node_selection *selection, const struct effective_options *options,
                    const struct job_occupancy *state, struct strings *notes, struct error *error);
void selection_free(struct node_selection *selection);

/* Goes on under other sizes or limits. The last choice and all capacities end here. */
void selection_set_options(struct node_selection *selection,
                           const struct effective_options *options);
/* From now on a choice has exactly so many nodes. */
void selection_fix_node_count(struct node_selection *selection, size_t count);
/* From now on the nodes that have this capacity are taken to be full. */
void selection_rule_out(struct node_selection *selection, const struct node_capacity *capacity);

const struct node_capacity *selection_capacity(struct node_selection *selection, size_t node);

/* Chooses the nodes that counts such as --ntasks-per-node are multiplied by. */
void selection_choose_preferred(struct node_selection *selection);
/* Chooses nodes that can take `tasks`. Under -m arbitrary it also gives them their tasks. */
bool selection_choose(struct node_selection *selection, size_t tasks, struct shortage *shortage);

#endif
