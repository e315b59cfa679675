/* Passes a rank's question on to the node of another rank, or to all nodes of a step, and brings
 * their answers back. PMIx's direct modex is the most common. */
#ifndef HUB_SERVICES_FETCH_H
#define HUB_SERVICES_FETCH_H

#include "launcher/hub/step.h"

struct fetches *fetches_create(struct hub *hub);
/* Take CALL_FETCH and NODE_FETCHED. */
void fetches_take_call(struct step_node *asker, struct message *message);
void fetches_take_answer(struct step_node *node, struct message *message);
void fetches_drop_node(struct fetches *fetches, const struct step_node *node);
void fetches_drop_step(struct fetches *fetches, const struct step *step);

#endif
