/* The features of nodes, for -C in a job. Slurm is asked only then, and once for each feature. */
#ifndef SLURM_FEATURES_H
#define SLURM_FEATURES_H

#include "common/error.h"

/* As in srun, `constraint` is one feature, or else what the job itself asked for. Sets *hosts to a
 * list that lasts as long as the process, or to NULL if any of the job's nodes will do. */
bool slurm_hosts_with_feature(const char *job_id, const char *constraint, const char **hosts,
                              struct error *error);

#endif
