/* Whether the job was given --no-kill, without which Slurm ends it when one of its nodes fails. */
#ifndef SLURM_NO_KILL_H
#define SLURM_NO_KILL_H

#include <stdbool.h>

/* Slurm does not tell, so this looks where the option could have been given: in the variables,
 * salloc's line, the batch script, and the line that newer releases keep. It may block briefly. */
bool slurm_job_shows_no_kill(const char *job_id);

#endif
