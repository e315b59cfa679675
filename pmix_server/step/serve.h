/* The step server: a process that serves one step at a time on one node. */
#ifndef STEP_SERVE_H
#define STEP_SERVE_H

#include "pmix_server/host.h"

/* Runs in a fresh fork of the agent, and waits for STEP_LAUNCH on `agent_fd`. */
_Noreturn void step_serve(struct host *host, uint32_t agent_number, int agent_fd);

#endif
