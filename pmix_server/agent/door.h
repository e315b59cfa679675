/* The TCP port on which an agent waits for its parent. It closes once the parent has come. */
#ifndef AGENT_DOOR_H
#define AGENT_DOOR_H

#include "pmix_server/proto/briefing.h"
#include "pmix_server/transport/channel.h"

/* Gets the parent's link and its first frame. The caller now owns the link. */
typedef void door_callback(void *owner, struct channel *link, const struct frame *frame);

struct door;

struct door *door_open(struct ev_loop *loop, const struct briefing *briefing,
                       door_callback *entered, void *owner, struct error *error);
void door_close(struct door *door);

/* How other nodes reach the door. */
const char *door_host(const struct door *door);
unsigned door_port(const struct door *door);

#endif
