/* Tells users when a node that their step waits for does not answer, and when it does again. */
#ifndef HUB_OUTAGES_H
#define HUB_OUTAGES_H

#include "launcher/hub/hub.h"
#include "wire/proto/frame.h"

/* Takes AGENT_OUTAGE. */
void outages_report(struct hub *hub, const struct frame *frame);

#endif
