/* What runs and what waits, for pxrun --steps and for Ctrl-C. */
#ifndef HUB_LISTING_H
#define HUB_LISTING_H

#include "launcher/hub/step.h"

#include <jansson.h>

json_t *list_steps(const struct hub *hub);

/* Sends notes on which of the client's tasks run and which have ended. */
void list_task_states(struct client *client);

#endif
