/* For plugins whose ranks meet at TCP ports: the step's first node picks some that are free
 * there, and every node learns them through a collective. */
#ifndef PLUGINS_PORTS_H
#define PLUGINS_PORTS_H

#include "pmix_server/step/server.h"

struct ports {
    bool known;
    const char *address;    /* of the first node */
    struct strings numbers; /* in decimal */
};

/* For `prepare`, on every node alike. `purpose` is for messages, and tells one request from
 * another. `ports` is filled later. */
bool ports_request(struct server *server, const char *purpose, size_t count, struct ports *ports,
                   struct error *error);

#endif
