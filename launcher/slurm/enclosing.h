/* The step, of pxrun's or of Slurm's, in one of whose tasks this command runs. */
#ifndef SLURM_ENCLOSING_H
#define SLURM_ENCLOSING_H

#include <stdbool.h>
#include <stdint.h>

/* In a task of pxrun, gives this process's environment back what the step changed, so that the
 * command's defaults are the job's. In a job that such a task submitted, removes what the old job
 * left. Call it before anything reads a variable. */
void job_leave_outer_step(void);
/* For a command that runs in another job than its task's. */
void job_forget_outer_step(void);
/* That step's number, its agent's socket and its node; 0 and NULL where they are not known. */
uint64_t job_outer_step(void);
const char *job_outer_agent(void);
const char *job_outer_node(void);

/* Whether this process belongs to a step of Slurm's that may end before the job does. */
bool job_is_in_slurm_step(uint64_t *step);

#endif
