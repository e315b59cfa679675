/* MPIR, through which a debugger finds a step's tasks: it reads and writes variables of this
 * process by ptrace, and has a breakpoint in one of its functions. */
#ifndef CLIENT_MPIR_H
#define CLIENT_MPIR_H

#include "launcher/client/hub_connection.h"

/* Whether a debugger has launched this process. The tasks must then be held. */
bool mpir_is_debugged(void);
/* The step has started. This takes over the connection's commands. `job_id` may be NULL. */
void mpir_start(struct ev_loop *loop, struct hub_connection *connection, const char *job_id,
                uint64_t step);
/* Before the connection is closed. It may never have started. */
void mpir_stop(void);

#endif
