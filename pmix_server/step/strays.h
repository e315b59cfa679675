/* What a node's tasks leave running. It is killed when the last of them ends, with two exceptions
 * that get some time: a filter that still has their output, as in `exec > >(tee log)`, and a
 * program that may be saving its work after SIGTERM has ended its wrapper script. */
#ifndef STEP_STRAYS_H
#define STEP_STRAYS_H

#include "pmix_server/step/server.h"

struct strays *strays_create(struct server *server);
void strays_destroy(struct strays *strays);

/* The tasks' process groups are being sent this signal. */
void strays_take_signal(struct strays *strays, int number);
/* Only the tasks' own processes are being sent SIGTERM. If that ends a wrapper, what it ran is
 * sent one in its turn. */
void strays_owe_sigterm(struct strays *strays);
/* For when a task's own process is reaped. */
void strays_take_end(struct strays *strays, const struct task *task, int wait_status);

/* For when no task runs; `any` is whether this process has children all the same. Kills them if
 * their time is up. Returns whether none is left. */
bool strays_clear_away(struct strays *strays, bool any);

#endif
