/* A plugin's own messages, from one of the step's nodes to all. The plugin has the struct and its
 * schema. The hub and the agents pass the bytes on unread, so the protocol stays as it is. */
#ifndef STEP_TOPICS_H
#define STEP_TOPICS_H

#include "pmix_server/step/server.h"

struct topic {
    const char *name;
    const struct schema *schema;
    /* The body is freed afterwards. To keep a part of it, copy that and zero it in the body. */
    void (*take)(struct server *server, void *body);
};

/* The sender's node gets it too. */
void topic_publish(struct server *server, const struct topic *topic, const void *body);
void topic_deliver(struct server *server, const struct topic *topic, struct bytes payload);

#endif
