/* What the spawns of PMIx and PMI share. */
#ifndef PLUGINS_SPAWN_REQUEST_H
#define PLUGINS_SPAWN_REQUEST_H

#include "pmix_server/step/server.h"

/* One program, as the caller named it. Any text but the command may be NULL. */
struct spawn_request {
    uint32_t task_count;
    const char *command;
    char *const *arguments;
    const char *directory;
    bool directory_was_asked;
    const char *hosts;     /* "n1:2,n2", with or without the numbers of slots */
    const char *host_file; /* a host on each line, as Hydra and PRRTE read it */
};

/* The program has the environment that the caller's step was given. Free it with the message, also
 * after a failure. This may read a file, so it is for any thread but the loop's. */
bool spawn_request_resolve(const struct spawn_request *request, const struct task *caller,
                           struct spawned_program *spawned);

#endif
