/* Options from the environment: srun's input variables, and PXRUN_* for pxrun's own. */
#ifndef OPTIONS_VARIABLES_H
#define OPTIONS_VARIABLES_H

#include "launcher/options/choices.h"

/* The value of a variable, or NULL. */
const char *variable_get(char *const environment[], const char *name);

/* Appends the choices that the environment makes. Those of the command line, `typed`, keep
 * SLURM_HOSTFILE from applying. */
void variables_read(struct choices *choices, char *const environment[],
                    const struct choices *typed);

/* Gives each distribution that is a bare "plane" the size in SLURM_DIST_PLANESIZE. */
void variables_complete_planes(struct choices *choices, char *const environment[]);

/* "PXRUN_JOB_DEFAULTS=...": the job's values of the variables that a step overwrites. With it in
 * its environment, a task that calls pxrun gets the job's defaults. The caller frees it. */
char *variables_save_job_defaults(char *const environment[]);

#endif
