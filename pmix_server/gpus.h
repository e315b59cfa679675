/* Which GPUs the job holds on this node, and what their vendors' libraries call them. */
#ifndef PMIX_SERVER_GPUS_H
#define PMIX_SERVER_GPUS_H

#include "pmix_server/host.h"

/* Sets the host's `gpus` and `gpu_names`. In a step of Slurm's, it also gives the machine's GPUs
 * Slurm's numbers. */
void gpus_survey(struct host *host);

/* The variable by which a vendor's library is told which GPUs it may see. */
const char *gpu_visibility_variable(enum gpu_vendor vendor);

#endif
