/* The step server's end of its link to one task's helper: the pxrun-task that srun has started in
 * the task's place, and that forks the task's processes. All pids here are the server's own view.
 */
#ifndef STEP_HELPER_LINK_H
#define STEP_HELPER_LINK_H

#include <ev.h>

#include "common/strings.h"
#include "pmix_server/step/forked.h"

struct helper;

struct helper_handlers {
    /* A process has ended or stopped. `pid` is -1 unless helper_fork made it. If the helper is
     * killed, so are they. */
    void (*reaped)(void *owner, pid_t pid, pid_t group, int wait_status,
                   const struct rusage *usage);
    /* May be NULL. */
    void (*signalled)(void *owner, const struct helper *helper, int number);
};

struct helper;

/* Takes over the socket and the environment that process `pid` started with. */
struct helper *helper_create(struct ev_loop *loop, int socket, pid_t pid,
                             struct strings *environment, bool needs_witness,
                             const struct helper_handlers *handlers, void *owner);
/* Hangs up, which has it exit. Accepts NULL. */
void helper_destroy(struct helper *helper);

const struct strings *helper_environment(const struct helper *helper);
bool helper_has_children(const struct helper *helper);

/* Has it start a process from the setup in `mapping`, and waits as vfork would, unless the process
 * pauses. Sets *pid, and returns the pid that the process sees, or -1 with errno set. */
pid_t helper_fork(struct helper *helper, int mapping, const int fds[FORKED_FD_COUNT], pid_t *pid);

#endif
