/* Gives what the nodes send to the part of the hub that it concerns. */
#ifndef HUB_DISPATCH_H
#define HUB_DISPATCH_H

#include "launcher/hub/step.h"
#include "wire/proto/frame.h"

/* Takes any frame that comes up the tree, once the hub is ready. */
void dispatch_frame(struct hub *hub, const struct frame *frame);
/* Fails the steps and the clients that were on that node. */
void dispatch_loss(struct hub *hub, uint32_t agent, const struct error *why);
/* Carries out what the back ends have queued. */
void dispatch_backend_events(struct hub *hub);

#endif
