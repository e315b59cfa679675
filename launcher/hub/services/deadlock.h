/* Finds inner steps that wait for what only each other's outer steps can give up. */
#ifndef HUB_SERVICES_DEADLOCK_H
#define HUB_SERVICES_DEADLOCK_H

#include "launcher/hub/step.h"

struct deadlocks *deadlocks_create(struct hub *hub);
/* An inner step waits. The search goes on until none does. */
void deadlocks_watch(struct deadlocks *deadlocks);
/* Takes NODE_BLOCKED. */
void deadlocks_take_answer(struct step_node *node, struct message *message);

#endif
