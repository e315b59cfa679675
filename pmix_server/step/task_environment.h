/* A task's environment: the caller's, what Slurm set on this node, and the step's own. */
#ifndef STEP_TASK_ENVIRONMENT_H
#define STEP_TASK_ENVIRONMENT_H

#include "pmix_server/step/server.h"

/* Fills a zeroed environment with what all of a part's tasks on this node share. Tasks with
 * helpers share nothing, so for each of them this is called with that task as `helped`. */
void environment_of_part(const struct server *server, size_t part, const struct task *helped,
                         struct variables *environment);

/* Adds what is the task's alone to a copy of that. */
void environment_of_task(const struct task *task, struct variables *environment);

/* Makes the folder that TMPDIR names. That comes after any prolog, which may name another. */
void environment_provide_tmpdir(struct server *server, struct variables *environment);

#endif
