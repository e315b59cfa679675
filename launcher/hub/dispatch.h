/* Gives what the nodes send to the part of the hub that it concerns. */
#ifndef HUB_DISPATCH_H
#define HUB_DISPATCH_H

#include "launcher/hub/step.h"
#include "wire/proto/frame.h"

/* Takes any frame that comes up the tree, once the hub is ready. */
void dispatch_frame(struct hub *hub, const struct frame *frame);
/* Takes a NODE_ or CALL_ message, and may take over parts of it. */
void dispatch_message(struct step_node *node, struct message *message);

#endif
