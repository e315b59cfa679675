/* The nodes that a program may use, and the choice among them. */
#ifndef PLACEMENT_NODE_SELECT_H
#define PLACEMENT_NODE_SELECT_H

#include "placement/nodes/capacity.h"
#include "placement/nodes/result_cache.h"

/* What the nodes are like just now. */
struct scene {
    const struct allocation *allocation;
    const struct resources *free; /* for each node; NULL if no other step runs */
    struct layout **layouts;      /* for each node, the step's earlier programs there, or NULL */
};

/* One node's part of a program. */
struct share {
    size_t node; /* in the allocation */
    struct room *room;
    size_t tasks;
    size_t gpu_quota; /* its part of --gpus */
};

struct nodes {
    const struct terms *terms;
    const struct scene *scene;
    struct memo rooms;

    size_t candidate_count, required_count;
    size_t *candidates; /* those that -w requires first, each lot in the allocation's order */
    size_t *listed;     /* the node of each name of -w */
    size_t fewest, preferred, most;

    size_t share_count;
    struct share *shares; /* the last choice, in the allocation's order */
};

/* Why the tasks do not fit. */
struct shortage {
    size_t capacity;   /* of the nodes that came nearest; 0 if they are too few */
    size_t node_count; /* how many those are */
    size_t gpus;       /* that they have */
    size_t node;       /* the one whose limit is most likely to give way, or SIZE_MAX */
    enum limit limit;
};

/* Applies -w, -x, -r and -N. Free the nodes on failure too. */
bool nodes_init(struct nodes *nodes, const struct terms *terms, const struct scene *scene,
                struct strings *notes, struct error *error);
void nodes_free(struct nodes *nodes);

/* The room of the allocation's node. It lasts until the terms change and rooms are forgotten. */
struct room *nodes_room(struct nodes *nodes, size_t node);
void nodes_forget_rooms(struct nodes *nodes);

/* Chooses the nodes that counts such as --ntasks-per-node are multiplied by. */
void nodes_choose_preferred(struct nodes *nodes);
/* Chooses nodes that have room for `tasks`. Under -m arbitrary it also gives them their tasks. */
bool nodes_choose(struct nodes *nodes, size_t tasks, struct shortage *shortage);

#endif
