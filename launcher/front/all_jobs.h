/* --steps on a login node: the steps of all the user's running jobs. */
#ifndef FRONT_ALL_JOBS_H
#define FRONT_ALL_JOBS_H

#include "launcher/options/options.h"

/* Returns the exit status, which is 1 if some job could not be asked. */
int all_jobs_list_steps(const struct options *options);

#endif
