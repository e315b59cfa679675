/* Slurm's commands. pxrun may itself be on PATH under the name srun, as a link, a copy or behind
 * a script, so Slurm's srun is the first on PATH that does not answer --version as pxrun. */
#ifndef SLURM_EXECUTABLES_H
#define SLURM_EXECUTABLES_H

#include "common/error.h"

/* Only files in launcher/slurm/ write command lines for these. */
#define SLURM_SRUN "srun"
#define SLURM_SALLOC "salloc"
#define SLURM_SCONTROL "scontrol"

/* If another pxrun is asking whether this is Slurm's srun, says no and returns true. */
bool slurm_answer_probe(char *const argv[]);

/* The path of Slurm's srun, which the caller frees, or NULL. It blocks, so a daemon calls it in a
 * child. `skipped` has paths between newlines; it and `version` may be NULL. */
char *slurm_find_srun(const char *skipped, unsigned *version, struct error *error);
/* The first file of that name on PATH, with its links resolved, or NULL. The caller frees it. */
char *slurm_locate_command(const char *name);

#endif
