/* A command for a job that it was not started in: with --jobid, or with a bare SLURM_JOB_ID. */
#ifndef FRONT_OTHER_JOB_H
#define FRONT_OTHER_JOB_H

#include "launcher/front/front.h"

bool other_job_is_meant(const struct options *options);
/* Calls `work` with the way to that job's hub open, if it has one. */
int other_job_run(const struct options *options, work_function *work);

#endif
