/* A step's relatives are the steps that its ranks may talk to: itself, the others of its command,
 * and those that MPI has connected it to. They hear each other's events, and of each other's
 * losses. */
#ifndef HUB_SERVICES_RELATIVES_H
#define HUB_SERVICES_RELATIVES_H

#include "launcher/hub/step.h"

/* Take NODE_ANNOUNCE and CALL_RELATIVES. */
void relatives_announce(struct step_node *node, struct message *message);
void relatives_describe(struct step_node *node, struct message *message);

/* Call these once the exit policy has had its say. They tell the relatives that go on, as under
 * -K0, of the ranks that went without finalizing. */
void relatives_take_ends(struct step *step, const struct task_ends *ends);
void relatives_take_lost_rank(struct step *step, uint32_t rank);
void relatives_take_lost_node(const struct step_node *node);

#endif
