/* Which job this command belongs to, and so which hub it talks to. */
#ifndef CLIENT_JOB_H
#define CLIENT_JOB_H

#include "launcher/control.h"

/* In a task of pxrun, gives this process's environment back what the step changed, so that the
 * command's defaults are the job's. Call it first. */
void job_leave_outer_step(void);
/* That step's number and its agent's socket; 0 and NULL outside a step. */
uint64_t job_outer_step(void);
const char *job_outer_agent(void);

/* Refuses to run or plan a step on what looks like a login node. */
bool job_find(const struct options *options, struct job *job, struct error *error);

#endif
