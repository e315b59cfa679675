/* A job can have several hubs, each with a ledger of its own. Once an agent has met another hub's,
 * a step's claim must also be granted on its nodes before the step is placed. The locks there are
 * described in pmix_server/agent/node_locks.c. */
#ifndef HUB_RIVALS_H
#define HUB_RIVALS_H

#include "launcher/hub/step.h"
#include "wire/proto/frame.h"

/* Takes AGENT_RIVALLED, also before the hub is ready. */
void rivals_take_news(struct hub *hub, uint32_t agent);

/* Returns false if the plan, which the ledger has entered, needs no asking. Or else it keeps the
 * plan until the nodes have answered. */
bool rivals_ask(struct step *step, struct plan *plan);
/* Takes AGENT_OTHERS_HOLD. Returns a step for which all have now granted *plan, or NULL. A step
 * that was denied is back in the queue. */
struct step *rivals_take_answer(struct hub *hub, const struct frame *frame, struct plan **plan);
/* Stops asking, if it does, and gives up the claim. Returns whether it did. */
bool rivals_withdraw(struct step *step);
/* Puts the step back in the queue if it is asking that agent. */
void rivals_lose_agent(struct step *step, uint32_t agent);
/* Lets go on one of the plan's nodes, before the ledger does. */
void rivals_release_node(const struct step *step, size_t plan_node);

#endif
