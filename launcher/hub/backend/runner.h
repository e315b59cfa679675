/* Runs one of Slurm's commands for a step, and passes on what it prints, line by line. */
#ifndef HUB_BACKEND_RUNNER_H
#define HUB_BACKEND_RUNNER_H

#include <ev.h>

#include "common/error.h"
#include "common/strings.h"
#include "wire/proto/client_messages.h"

struct runner_handlers {
    void (*said)(void *owner, enum stream stream, const char *line);
    /* After the last line. The runner is gone once this returns. */
    void (*ended)(void *owner, int wait_status);
};

struct runner_command {
    const struct strings *argv, *environment;
    const char *directory; /* NULL for the hub's */
};

struct runner *runner_start(struct ev_loop *loop, const struct runner_command *command,
                            const struct runner_handlers *handlers, void *owner,
                            struct error *error);
/* Sends it SIGTERM, and SIGKILL if that is not enough. */
void runner_stop(struct runner *runner);
/* Accepts NULL. */
bool runner_is_stopped(const struct runner *runner);
/* The same, and no handler is called any more. Accepts NULL. */
void runner_abandon(struct runner *runner);

#endif
