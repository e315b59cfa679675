/* The processes of a step on this node: starting them, and reaping and reporting them. */
#ifndef STEP_CHILDREN_H
#define STEP_CHILDREN_H

#include "pmix_server/step/strays.h"
#include "pmix_server/step/task_input.h"

struct children *children_create(struct server *server, struct input *input, struct strays *strays);
/* For after children_finish has returned true. */
void children_destroy(struct children *children);

/* Starts every task. Whatever can fail for want of descriptors or files comes before any does. */
bool children_start(struct children *children, struct error *error);

/* For SIGCHLD. */
void children_reap(struct children *children);
/* The same for one process, which a helper has reaped. */
void children_take_reaped(struct children *children, pid_t pid, pid_t group, int wait_status,
                          const struct rusage *usage);

/* Whether every task that was started has ended, with its epilogs, and the hub has been told. */
bool children_finish(struct children *children);
/* Whether this process had any child when it last reaped, a task or not. */
bool children_remain(const struct children *children);

#endif
