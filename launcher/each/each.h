/* pxrun --each: a step for each line of a list. docs/task-lists.md describes it. */
#ifndef EACH_EACH_H
#define EACH_EACH_H

#include "launcher/options/options.h"

#include <ev.h>

/* Runs the list, or shows it under --dry-run. `job` is NULL if a file describes the nodes. Prints
 * what went wrong itself, and returns the exit status. */
int run_list(struct ev_loop *loop, const struct options *options, const struct job *job);

/* Finds the mistakes that need no job to be seen. It leaves a pipe alone. */
bool list_check_file(const struct options *options, struct error *error);

#endif
