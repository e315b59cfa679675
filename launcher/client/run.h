/* Running a step from the client's side: its streams, its signals and its exit status. */
#ifndef CLIENT_RUN_H
#define CLIENT_RUN_H

#include "launcher/options/options.h"
#include "wire/proto/submission_messages.h"

#include <ev.h>

/* Under the name srun: pxrun will not run the step, and has left no trace of having tried. */
enum { RUN_REFUSED = -1 };

/* Prints what went wrong itself, in its place among the tasks' output. Returns the exit status. */
int run_step(struct ev_loop *loop, const struct options *options, const struct job *job);

/* The exit status for a failure of pxrun's own: SLURM_EXIT_ERROR may replace 1. */
int status_of_error(const struct error *error);

#endif
