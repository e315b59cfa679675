/* Slurm's commands. pxrun may itself be on PATH under the name srun, as a link, a copy or behind
 * a script, so Slurm's srun is the first on PATH that does not answer --version as pxrun. */
#ifndef SLURM_COMMAND_H
#define SLURM_COMMAND_H

#include "common/error.h"
#include "common/strings.h"

/* Files in launcher/slurm/ run these. Others only name them to the user. */
#define SLURM_SRUN "srun"
#define SLURM_SALLOC "salloc"
#define SLURM_SCONTROL "scontrol"

/* If another pxrun is asking whether this is Slurm's srun, says no and returns true. */
bool slurm_answer_probe(void);

/* Each executable srun on PATH, in order, but for this very file. */
void slurm_list_sruns(struct strings *paths);
/* The environment in which to run one of them with --version, and what its answer means. */
void slurm_probe_environment(struct strings *environment);
bool slurm_probe_found_pxrun(const char *answer);
/* Says that none of them is Slurm's. Returns false. */
bool slurm_fail_without_srun(struct error *error);

/* The path of Slurm's srun, which the caller frees, or NULL. `version` may be NULL.
 * It waits for the answers, so it is not for a daemon: survey.h is. */
char *slurm_find_srun(unsigned *version, struct error *error);

#endif
