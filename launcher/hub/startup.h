/* From no agents to an allocation: ask Slurm about the job, start the agents, dial them, and
 * collect their reports. It ends in hub_become_ready or, in bounded time, in hub_leave. */
#ifndef HUB_STARTUP_H
#define HUB_STARTUP_H

#include "launcher/hub/hub.h"

struct startup *startup_create(struct hub *hub);
void startup_begin(struct startup *startup);
void startup_take_report(struct startup *startup, const struct frame *frame);
void startup_reap(struct startup *startup);

const struct strings *startup_node_names(const struct startup *startup);
/* How the bootstrap ended, or NULL while it runs. */
const char *startup_trouble(struct startup *startup);
bool startup_may_linger(const struct startup *startup);

void startup_await_end(struct startup *startup);

#endif
