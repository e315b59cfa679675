/* Builds the allocation from what Slurm says of the job and each agent says of its node. */
#ifndef HUB_INVENTORY_H
#define HUB_INVENTORY_H

#include "launcher/slurm/job_nodes.h"
#include "placement/model/allocation.h"
#include "wire/proto/frame.h"

struct inventory;

/* `nodes` must outlive it. */
struct inventory *inventory_create(const struct job_nodes *nodes);

/* Takes AGENT_REPORT. */
bool inventory_take_report(struct inventory *inventory, const struct frame *frame,
                           struct error *error);
bool inventory_has_report(const struct inventory *inventory, size_t node);
/* Whether every node has reported that the job has not lost. */
bool inventory_is_complete(const struct inventory *inventory);

/* Once it is complete. The caller owns the allocation, and must keep it. */
struct allocation *inventory_take_allocation(struct inventory *inventory);
/* Those that reported fewer than Slurm says the job has, or NULL. The caller frees the list. */
char *inventory_nodes_short_of_gpus(const struct inventory *inventory);
/* The highest of the agents' step numbers in Slurm; 0 without srun. */
uint64_t inventory_slurm_step(const struct inventory *inventory);

#endif
