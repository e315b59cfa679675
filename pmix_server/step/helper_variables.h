/* What Slurm, its plugins, a container and the site's TaskProlog have done to the environment of a
 * task's helper is done to the task's as well. */
#ifndef STEP_HELPER_VARIABLES_H
#define STEP_HELPER_VARIABLES_H

#include "pmix_server/step/server.h"

/* Comes before pxrun sets its own, which therefore win. */
void helper_variables_apply(const struct task *task, struct variables *environment);

#endif
