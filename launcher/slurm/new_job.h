/* A job for one command that was typed on a login node. */
#ifndef SLURM_NEW_JOB_H
#define SLURM_NEW_JOB_H

#include "common/error.h"
#include "common/strings.h"

/* The word with which salloc runs pxrun, and what pxrun then does. */
#define NEW_JOB_HOLDER_WORD "--hold-new-job"
int new_job_hold(void);

struct new_job;

/* Waits for a job with these options of salloc, and gives this process the job's variables. Passes
 * on what salloc has to say. Without a job it returns NULL, and sets the exit status. */
struct new_job *new_job_get(const struct strings *salloc_options, int *status);
/* Gives the job back, which ends with this status. So does the death of this process. */
void new_job_release(struct new_job *job, int status);

#endif
