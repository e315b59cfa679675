/* What every command goes through, from its arguments to its exit status. */
#ifndef FRONT_FRONT_H
#define FRONT_FRONT_H

#include "launcher/options/options.h"

#include <ev.h>

/* Does what the options ask. Returns the exit status, or RUN_REFUSED. */
typedef int act_function(const struct options *options);

/* Reads the options and has `act` carry them out, unless the line is for Slurm's srun. */
int front_main(int argc, char *argv[], act_function *act);

/* The same once the job is known, as run_step(), run_list() and query_hub() do it. */
typedef int work_function(struct ev_loop *loop, const struct options *options,
                          const struct job *job);

/* Calls `work` with a loop and the job that the process is in. */
int front_in_job(const struct options *options, work_function *work);

/* Prints the error, and returns the exit status for it. */
int front_fail(const struct error *error);

#endif
