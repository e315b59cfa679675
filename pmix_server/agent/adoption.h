/* How a parent finds an agent: where the agent listens, and what it does if the hub cannot get
 * there. */
#ifndef AGENT_ADOPTION_H
#define AGENT_ADOPTION_H

#include "pmix_server/agent/agent.h"
#include "wire/transport/listener.h"

struct adoption_handlers {
    /* Gets a caller's link, or one that the agent has made at the hub's request. */
    listener_callback *called;
    /* The bootstrap has closed the agent's input, so no parent will come any more. */
    void (*ended)(struct agent *agent);
};

/* Opens the agent's listener, sets its addresses, and from then on reads the bootstrap's requests.
 */
bool adoption_listen(struct agent *agent, const struct adoption_handlers *handlers,
                     struct error *error);

#endif
