/* Which job this command belongs to, and so which hub it talks to. */
#ifndef FRONT_JOB_H
#define FRONT_JOB_H

#include "launcher/options/options.h"
#include "launcher/slurm/enclosing.h"
#include "wire/proto/job_messages.h"

/* Whether there is no job, and this looks like a login node. */
bool job_needs_allocation(const struct options *options);

/* Refuses to run or plan a step on what looks like a login node. */
bool job_find(const struct options *options, struct job *job, struct error *error);

#endif
