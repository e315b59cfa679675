/* Adds up what a step's nodes report of its usage, and tells the user once what it wastes. */
#ifndef HUB_SERVICES_WASTE_H
#define HUB_SERVICES_WASTE_H

#include "launcher/hub/step.h"

/* Before the launch. */
void waste_begin(struct step *step);
/* Takes NODE_USAGE. */
void waste_take_usage(struct step_node *node, struct message *message);
/* Says what is left to say. */
void waste_end(struct step *step);

#endif
