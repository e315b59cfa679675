/* A task's environment: the caller's, what Slurm set on this node, and the step's own. */
#ifndef STEP_ENVIRONMENT_H
#define STEP_ENVIRONMENT_H

#include "pmix_server/step/server.h"

/* Fills an empty environment with what all of a part's tasks on this node share. */
void environment_of_part(const struct server *server, size_t part, struct variables *environment);

/* Sets what is the task's alone, in place of any other task's. */
void environment_of_task(const struct task *task, pid_t pid, struct variables *environment);

#endif
