/* Nodes that stop answering: steps avoid them until they are heard from again. */
#ifndef HUB_NODES_H
#define HUB_NODES_H

#include "launcher/hub/step.h"

void nodes_set_lost(struct hub *hub, uint32_t node, bool lost);
/* Takes for lost the nodes on which the step would not die. */
void nodes_set_aside_busy(const struct step *step);
/* Tells the client, even under --quiet, if the plan is smaller for want of such nodes. */
void nodes_warn_if_smaller(const struct step *step);

#endif
