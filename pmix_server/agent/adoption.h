/* An agent's wait for its parent: where it listens, and what it does if the hub cannot get there.
 */
#ifndef AGENT_ADOPTION_H
#define AGENT_ADOPTION_H

#include "pmix_server/agent/agent.h"
#include "wire/transport/listener.h"

/* Opens the agent's listener, and sets its addresses. */
bool adoption_listen(struct agent *agent, struct error *error);

/* Ends the loop if the bootstrap or the briefing's timeout ends first. `called` gets the agent, and
 * a link that it has made at the hub's request, with the first frame on it. */
struct adoption_wait *adoption_wait_start(struct agent *agent, listener_callback *called);
void adoption_wait_end(struct adoption_wait *wait);

#endif
