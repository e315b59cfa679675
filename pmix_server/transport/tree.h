/* The links from the hub, or from an agent, to its children. Agents are numbered as the
 * allocation's nodes are, and every subtree is a range of those numbers with its root first.
 * So a frame for a range of agents finds its way with no table. */
#ifndef TRANSPORT_TREE_H
#define TRANSPORT_TREE_H

#include "pmix_server/transport/channel.h"

/* Receives what the agents below send up. A lost link arrives as AGENT_LOST. */
typedef void tree_receiver(void *owner, const struct frame *frame);

struct tree;

/* Dials the agents numbered from `first`, whose addresses are "HOST PORT". */
struct tree *tree_create(struct ev_loop *loop, const struct secret *secret,
                         const struct tree_settings *settings, uint32_t first,
                         const struct strings *addresses, tree_receiver *receive, void *owner);
void tree_destroy(struct tree *tree);

/* Passes a frame to each child whose subtree it concerns. */
void tree_send(struct tree *tree, const struct frame *frame);
void tree_flush(struct tree *tree, double seconds);
bool tree_has_links(const struct tree *tree);
struct traffic tree_traffic(const struct tree *tree);

#endif
