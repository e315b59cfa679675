/* Starting a process of a task: its program, a prolog or an epilog. */
#ifndef STEP_EXEC_H
#define STEP_EXEC_H

#include "pmix_server/step/binding.h"

/* All that the process is to have, worked out before the fork. */
struct exec_plan {
    struct task *task; /* whose environment, directory and limits it gets */
    struct strings argv;
    int standard[3];                                  /* -1 for /dev/null */
    int passed[LAST_PASSED_FD - FIRST_PASSED_FD + 1]; /* see exec_plan_pass */
    struct binding binding;
    bool hold; /* it stops before the program's first instruction, until it gets SIGCONT */
};

void exec_plan_init(struct exec_plan *plan, struct task *task);
/* The program will have `fd` as `number`. The plan owns it from now on, even on failure. */
bool exec_plan_pass(struct exec_plan *plan, int fd, int number, struct error *error);
/* Closes this process's copies of the descriptors. */
void exec_plan_close(struct exec_plan *plan);
/* Frees its memory, and closes nothing. */
void exec_plan_free(struct exec_plan *plan);

/* Checks once, before any fork, what would go wrong for every task alike. */
bool exec_check(struct server *server, struct error *error);

/* A process from its fork to its exec. */
struct exec;

/* These return NULL with errno set if there is no process. The plan must outlive the result.
 * The first returns when the program runs or has failed to. */
struct exec *exec_start(const struct exec_plan *plan);
/* The process sets itself up, and then waits for exec_resume or exec_cancel. */
struct exec *exec_start_paused(const struct exec_plan *plan);
pid_t exec_pid(const struct exec *exec);

/* Lets it exec, with the task's environment as that is now. Returns a descriptor, which the
 * caller closes, that becomes readable once the program runs or has failed to. */
int exec_resume(struct exec *exec);
/* Has it exit with STATUS_FAILED, if it still lives. */
void exec_cancel(struct exec *exec);

/* Whether it has failed to run the program, and why. It then exits with a fitting status. */
bool exec_failed(const struct exec *exec, struct error *error);
void exec_destroy(struct exec *exec);

#endif
