/* The hub's end of the tree: where each agent listens, the links to the first few, and new links
 * for those whose way to the hub is lost. */
#ifndef HUB_LINKS_H
#define HUB_LINKS_H

#include "launcher/hub/agents/bootstrap.h"
#include "launcher/slurm/job_nodes.h"
#include "wire/transport/tree.h"

struct links_handlers {
    /* A frame of one agent's, or AGENT_OUTAGE about one. */
    tree_receiver *received;
    /* That agent alone; those below it are being adopted. A silent one may still come back. */
    void (*lost)(void *owner, uint32_t agent, struct agent_loss loss);
};

struct links;

/* An agent has the number of its node. Those that the job has lost have none. */
struct links *links_create(struct ev_loop *loop, const struct job_nodes *nodes,
                           const struct secret *secret, uint32_t width);
/* Flushes what is queued. Accepts NULL. */
void links_destroy(struct links *links);

/* `address` is as the agent gave it. After links_dial, it is that of an agent that was started
 * again, which is then dialled. */
void links_set_address(struct links *links, uint32_t agent, const char *address);
/* NULL until it is set. */
const char *links_address(const struct links *links, size_t agent);
bool links_has_all_addresses(const struct links *links);

/* Takes over the settings, and fills in their width. */
void links_dial(struct links *links, struct tree_settings settings,
                const struct links_handlers *handlers, void *owner);
/* Asks agents that cannot be dialled to call the hub, on one of `ports`, which is as in
 * "60001-63000", or NULL for any. */
void links_allow_callbacks(struct links *links, struct bootstrap *bootstrap, const char *ports);
/* All agents have reported. From now on, those below a lost one are adopted. */
void links_start_healing(struct links *links);
/* Takes an agent that is out of reach for silent, before the node timeout. It may come back. */
void links_give_up(struct links *links, uint32_t agent, uint32_t seconds);
/* Gives an agent up, whatever its link says. */
void links_drop(struct links *links, uint32_t agent);
/* Whether there is a way to the agent, or one is being made. */
bool links_reach(const struct links *links, uint32_t agent);

/* Does nothing before links_dial. */
void links_send(struct links *links, const struct frame *frame);
void links_flush(struct links *links);
struct traffic links_traffic(const struct links *links);

void links_describe_loss(const struct links *links, uint32_t agent, struct agent_loss loss,
                         struct error *error);

#endif
