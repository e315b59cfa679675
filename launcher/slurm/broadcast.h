/* --bcast. srun's own option would copy the helper that it starts, so sbcast does the work. */
#ifndef SLURM_BROADCAST_H
#define SLURM_BROADCAST_H

#include "launcher/slurm/config.h"
#include "wire/proto/backend_messages.h"
#include "wire/proto/launch.h"

/* Appends the command that copies the program to the job's nodes, and has the launch run the copy.
 */
void broadcast_plan(const struct broadcast *broadcast, const struct slurm_config *config,
                    const char *job_id, uint64_t step_number, struct launch *launch,
                    struct strings *argv);

#endif
