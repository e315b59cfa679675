/* The processes that start the agents: one srun, an ssh for each host, or the agent itself.
 * They carry the briefing down and each agent's answer back. */
#ifndef HUB_BOOTSTRAP_H
#define HUB_BOOTSTRAP_H

#include "common/strings.h"
#include "pmix_server/wire/briefing.h"

#include <ev.h>

struct bootstrap_handlers {
    /* `text` is the agent's address if it is ready, or else the reason. */
    void (*answered)(void *owner, const char *node, bool ready, const char *text);
    /* A line on standard error, or one on standard output that is no answer. */
    void (*said)(void *owner, const char *line);
    /* `node` is NULL for srun. */
    void (*ended)(void *owner, const char *node, int wait_status);
};

struct bootstrap;

struct bootstrap *bootstrap_create(struct ev_loop *loop, const struct bootstrap_handlers *handlers,
                                   void *owner, struct error *error);

/* Runs a command that starts the agent on `node`, or on all nodes if that is NULL. */
bool bootstrap_run(struct bootstrap *bootstrap, char *const argv[], char *const environment[],
                   const char *node, struct briefing briefing, struct error *error);

void bootstrap_reap(struct bootstrap *bootstrap);

/* Waits for the processes to end, and ends those that take more than `seconds`. */
void bootstrap_await_end(struct bootstrap *bootstrap, double seconds);

/* Where pxrund is, in the build tree or installed. The caller frees the path. */
char *bootstrap_find_agent(struct error *error);

#endif
