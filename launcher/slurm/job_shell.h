/* The job's own script or shell, as this process's ancestor. */
#ifndef SLURM_JOB_SHELL_H
#define SLURM_JOB_SHELL_H

#include <stdbool.h>

/* Whether this process has a hard limit, a priority or an oom_score_adj that would cripple a hub,
 * and the job's shell has not. It looks at /proc only if it finds such a setting. */
bool job_shell_is_freer(void);
/* Whether it is a batch script with a trap for SIGUSR1 or SIGUSR2, as for `--signal=B:USR1`. */
bool job_shell_traps_warning(void);

#endif
