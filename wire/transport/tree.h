/* The links from the hub, or from an agent, to its children. Agents are numbered as the
 * allocation's nodes are, and every subtree is a range of those numbers with its root first.
 * So a frame for a range of agents finds its way with no table. */
#ifndef TRANSPORT_TREE_H
#define TRANSPORT_TREE_H

#include "wire/transport/channel.h"

/* Receives what the agents below send up, and the tree's own AGENT_LOST and AGENT_OUTAGE. */
typedef void tree_receiver(void *owner, const struct frame *frame);

struct tree;

/* Dials the agents of `adoption`, which are numbered from `first`. `port_secrets` is NULL, or has
 * secret_for_listener() of each child, at the index of its address. */
struct tree *tree_create(struct ev_loop *loop, uint32_t first, const struct adoption *adoption,
                         const struct secret *port_secrets, tree_receiver *receive, void *owner);
void tree_destroy(struct tree *tree);

/* Passes a frame to each child whose subtree it concerns. */
void tree_send(struct tree *tree, const struct frame *frame);
void tree_flush(struct tree *tree, double seconds);
/* Whether a step may still run below. */
bool tree_may_have_steps(const struct tree *tree);
struct traffic tree_traffic(const struct tree *tree);

/* Finds the first child from *agent on whose node does not take the call. */
bool tree_next_unreached(const struct tree *tree, uint32_t *agent);
/* Takes a link that a child has made from its side. Fails if none is needed. */
bool tree_take_link(struct tree *tree, uint32_t agent, struct channel *link);

struct tree_place {
    bool has_parent; /* or else it is a child of the hub's */
    uint32_t parent, last_below;
};

/* Where an agent is in a tree of `count` agents from `first` on. */
struct tree_place tree_find_place(uint32_t first, uint32_t count, uint32_t width, uint32_t agent);

#endif
