/* Copies bytes, unread, between a client and libpmix. */
#ifndef PMIX_RELAY_H
#define PMIX_RELAY_H

#include "pmix_server/step/server.h"

/* The relay is over, and has closed the client's descriptor. libpmix's is the callee's now. */
typedef void relay_ended(const struct task *task, int libpmix_fd);

/* Takes over both descriptors, and the handshake, which libpmix gets first. */
void relay_start(const struct task *task, int client_fd, int libpmix_fd, struct buffer *handshake,
                 relay_ended *ended);

#endif
