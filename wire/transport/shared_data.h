/* A large fence's data lies once on a node, in a file in memory. The agent fills that and sends it
 * along with STEP_REPLY, and a step server maps it. */
#ifndef TRANSPORT_SHARED_DATA_H
#define TRANSPORT_SHARED_DATA_H

#include "wire/transport/channel.h"

/* If the reply that `channel` is handing over came with a file, sets its `data` and `shared`, or
 * makes it a failure. The caller releases `shared`. */
void shared_data_attach(const struct channel *channel, struct reply *reply);

/* Keeps a reply's data beyond its callback, with no copy if it is in a file. */
struct shared_data *shared_data_keep(const struct reply *reply);
char *shared_data_bytes(const struct shared_data *shared);
/* Any thread may call this. It takes NULL, and has the type of libpmix's release functions. */
void shared_data_release(void *shared_data);

#endif
