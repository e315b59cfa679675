/* The step server: one process for one step on one node. */
#ifndef STEP_SERVE_H
#define STEP_SERVE_H

#include "common/buffer.h"
#include "pmix_server/host.h"

/* Runs in a fresh fork of the agent. `launch` is the payload of STEP_LAUNCH, `agent_fd` leads
 * back to the agent, and `folder` is a name that the step may use for its files. */
_Noreturn void step_serve(struct host *host, uint32_t agent_number, const char *folder,
                          struct bytes launch, int agent_fd);

#endif
