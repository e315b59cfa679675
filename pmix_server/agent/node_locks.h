/* Keeps this hub's steps off the CPUs and GPUs that another hub of the same job has given out. */
#ifndef AGENT_NODE_LOCKS_H
#define AGENT_NODE_LOCKS_H

#include "pmix_server/agent/agent.h"

/* Calls `ready` once the hub may be told of the node, which may be at once. The locks last as long
 * as the process, and so as the agent's last step server. */
struct node_locks *node_locks_create(struct agent *agent, void (*ready)(struct agent *agent));
/* Takes AGENT_CLAIM. */
void node_locks_claim(struct node_locks *locks, uint32_t step, const struct node_claim *claim);
/* Takes AGENT_SHARE_NODE. */
void node_locks_share(struct node_locks *locks);
/* The agent has ended its steps for want of a hub. Their locks go when their tasks have. */
void node_locks_abandon(struct node_locks *locks);
/* Whether the agent has let go of the node without its hub's knowledge, and so may start nothing.
 */
bool node_locks_have_lapsed(const struct node_locks *locks);

#endif
