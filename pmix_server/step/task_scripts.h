/* A task's prologs and epilogs. Each is a process of its own with the task's environment,
 * directory and binding. One task's scripts run in turn, and no task waits for another's. */
#ifndef STEP_TASK_SCRIPTS_H
#define STEP_TASK_SCRIPTS_H

#include "pmix_server/step/exec.h"

enum script_kind { SCRIPT_PROLOG, SCRIPT_EPILOG };

enum scripts_status { SCRIPTS_RUNNING, SCRIPTS_SUCCEEDED, SCRIPTS_FAILED };

bool scripts_exist(const struct server *server, enum script_kind kind);

/* The scripts of one kind for the task that `plan` is for. */
struct task_scripts *scripts_create(const struct exec_plan *plan, enum script_kind kind);
/* Kills a script that still runs. */
void scripts_destroy(struct task_scripts *scripts);

/* The first starts them, and the second takes the end of the task's `script_pid` and goes on.
 * What a prolog prints changes the task's environment. A prolog that fails is the last; an
 * epilog that fails only earns a note. */
enum scripts_status scripts_start(struct task_scripts *scripts, struct error *error);
enum scripts_status scripts_take_end(struct task_scripts *scripts, int wait_status,
                                     struct error *error);

#endif
