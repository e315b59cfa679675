/* Options of SPANK plugins that come in variables, as those of salloc and sbatch do. */
#ifndef SLURM_SPANK_H
#define SLURM_SPANK_H

#include <stdbool.h>

/* Whether srun would take this NAME=VALUE for an option of a plugin. */
bool spank_is_option(const char *entry);

/* The name of the first such variable, which the caller frees, or NULL. */
char *spank_find_option(char *const environment[]);

#endif
