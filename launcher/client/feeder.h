/* Reads the caller's standard input for the tasks, one chunk each time the hub asks. */
#ifndef CLIENT_FEEDER_H
#define CLIENT_FEEDER_H

#include "launcher/client/hub_connection.h"

struct feeder;

struct feeder *feeder_create(struct ev_loop *loop, struct hub_connection *connection, int fd);
void feeder_destroy(struct feeder *feeder);

/* Sends the next chunk when there is one. */
void feeder_want(struct feeder *feeder);
/* The errno value of a read that failed, which the tasks took for the end of input; or 0. */
int feeder_error(const struct feeder *feeder);

#endif
