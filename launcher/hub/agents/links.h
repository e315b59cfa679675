/* The hub's end of the tree: where each agent listens, and the links to the first few. */
#ifndef HUB_LINKS_H
#define HUB_LINKS_H

#include "launcher/hub/agents/bootstrap.h"
#include "launcher/slurm/nodes.h"
#include "wire/transport/tree.h"

struct links;

/* An agent has the number of its node. Those that the job has lost have none. */
struct links *links_create(struct ev_loop *loop, const struct job_nodes *nodes);
/* Flushes what is queued. Accepts NULL. */
void links_destroy(struct links *links);

/* `address` is as the agent gave it. */
void links_set_address(struct links *links, size_t agent, const char *address);
/* NULL until it is set. */
const char *links_address(const struct links *links, size_t agent);
bool links_has_all_addresses(const struct links *links);

void links_dial(struct links *links, const struct secret *secret,
                const struct tree_settings *settings, tree_receiver *receive, void *owner);
/* After links_dial: asks agents that cannot be dialled to call the hub, on one of `ports`, which is
 * as in "60001-63000", or NULL for any. */
void links_allow_callbacks(struct links *links, struct bootstrap *bootstrap, const char *ports);
/* Does nothing before links_dial. */
void links_send(struct links *links, const struct frame *frame);
void links_flush(struct links *links);
bool links_any_left(const struct links *links);
struct traffic links_traffic(const struct links *links);

/* `first` is the agent that was lost, and the others were reached through it. */
void links_describe_loss(const struct links *links, uint32_t first, uint32_t last,
                         struct agent_loss loss, struct error *error);

#endif
