/* Turns what the agents have merged back into each node's own frames, so that the rest of the hub
 * need not know. */
#ifndef HUB_SPLIT_H
#define HUB_SPLIT_H

#include "wire/transport/tree.h"

/* Any other frame than AGENT_REPORTS and AGENT_PROGRESS is passed on as it is. */
void split_frame(const struct frame *frame, tree_receiver *receive, void *owner);

#endif
