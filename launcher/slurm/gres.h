/* A node's generic resources as scontrol shows them: "gpu:a100:2(IDX:0-1),nic:1(IDX:3)". */
#ifndef SLURM_GRES_H
#define SLURM_GRES_H

#include "common/strings.h"
#include "placement/model/machine.h"

/* All three accept NULL for `gres`, and see only resources that are devices. */

/* Adds the names that `names` lacks, such as "gpu" and "nic". */
void gres_list_names(const char *gres, struct strings *names);
/* How many devices of that name there are, of all types. */
uint64_t gres_count(const char *gres, const char *name);
/* Gives the machine's GPUs their types. */
void gres_name_gpus(const char *gres, struct machine *machine);

#endif
