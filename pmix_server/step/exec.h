/* What a task does between fork and exec. */
#ifndef STEP_EXEC_H
#define STEP_EXEC_H

#include "pmix_server/step/server.h"

/* Where a fork says why it could not become the task. */
struct exec_failure {
    char text[512];
};

struct exec_order {
    const struct task *task;
    pid_t parent;
    const struct task_descriptors *descriptors;
    struct variables *environment; /* the part's, to which the fork adds the task's */
    struct exec_failure *failure;
};

/* Checks once, before any fork, what would go wrong for every task alike. */
bool exec_check(struct server *server, struct error *error);
void exec_provide_tmpdir(struct server *server, struct variables *environment);

_Noreturn void exec_task(const struct exec_order *order);
_Noreturn void exec_epilog(const struct exec_order *order);

#endif
