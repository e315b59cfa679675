/* --hang-timeout: ends a command once all of its nodes have been quiet for that long, after a look
 * at its ranks' stacks. */
#ifndef HUB_SERVICES_HANG_H
#define HUB_SERVICES_HANG_H

#include "launcher/hub/command.h"

/* Takes NODE_QUIET and NODE_BUSY. */
void hang_take_news(struct step_node *node, struct message *message);
/* The node is done. */
void hang_drop_node(struct step_node *node);
void hang_drop_command(struct command *command);

#endif
