/* For plugins whose ranks meet at TCP ports: rank 0's node picks some that are free there, and
 * the hub tells every node. */
#ifndef PLUGINS_PORTS_H
#define PLUGINS_PORTS_H

#include "pmix_server/step/server.h"

struct ports {
    const char *purpose; /* set by the plugin: for messages, and to tell its ports from others' */
    bool known;
    char *address;          /* of rank 0's node */
    struct strings numbers; /* in decimal */
};

/* For the hooks `prepare` and `take_message`. */
bool ports_choose(const struct ports *ports, size_t count, struct server *server,
                  struct error *error);
bool ports_take_message(struct ports *ports, const struct message *message);
/* For the hook `forget`. */
void ports_forget(struct ports *ports);

#endif
