/* Under the name srun there is one rule: what pxrun will not run as a step of the present job goes
 * to Slurm's srun, untouched and without a word. */
#ifndef FRONT_SRUN_NAME_H
#define FRONT_SRUN_NAME_H

#include "launcher/options/options.h"

/* Whether the rule holds. A line with options of pxrun's own is pxrun's under any name. */
bool srun_name_applies(char *const argv[]);
/* Whether pxrun runs any such line here, and whether it tries this one. */
bool srun_name_may_run(void);
bool srun_name_runs(const struct options *options);

#endif
