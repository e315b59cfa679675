/* The collectives of this node's step servers, from their call until their answer. */
#ifndef AGENT_FENCES_H
#define AGENT_FENCES_H

#include "pmix_server/agent/agent.h"

/* `next_address` is that of the agent with the next number. */
struct subtree_fences *fences_create(struct agent *agent, const char *next_address);
void fences_set_next_address(struct subtree_fences *fences, const char *address);
/* Keeps the contribution of a CALL_COLLECTIVE, and makes the message fit to go up. */
void fences_join(struct subtree_fences *fences, uint32_t step, struct message *message);
/* Returns whether a frame for this node's step servers was taken, or else must be delivered. */
bool fences_take_frame(struct subtree_fences *fences, const struct frame *frame);
/* Takes a link whose first frame is RING_REQUEST. */
void fences_take_request(struct subtree_fences *fences, struct channel *link,
                         const struct frame *frame);
void fences_abandon(struct subtree_fences *fences);

#endif
