/* A task's environment: the caller's, what Slurm set on this node, and the step's own. */
#ifndef STEP_VARIABLES_H
#define STEP_VARIABLES_H

#include "pmix_server/step/server.h"

/* Fills an empty list with what all of a part's tasks on this node share. */
void variables_of_part(const struct server *server, size_t part, struct strings *environment);

/* Adds what is the task's alone. */
void variables_of_task(const struct task *task, pid_t pid, struct strings *environment);

/* Changes a variable so that a pxrun inside the task can undo it. NULL unsets. */
void variable_set(struct strings *environment, const char *name, const char *value);
void variable_set_number(struct strings *environment, const char *name, uint64_t number);
/* The same, unless the user has set it. */
void variable_suggest(struct strings *environment, const char *name, const char *value);

#endif
