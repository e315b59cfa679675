/* Which of a machine's devices is meant by each of Slurm's GPU numbers. */
#ifndef PLACEMENT_SLURM_GPUS_H
#define PLACEMENT_SLURM_GPUS_H

#include "common/strings.h"
#include "placement/model/machine.h"

/* What a process in a step of Slurm's can find out. All but `held` may be zeroed. */
struct gpu_evidence {
    hwloc_const_bitmap_t held; /* SLURM_STEP_GPUS */
    enum gpu_vendor vendor;    /* if Slurm set the visibility variable of only one */
    bool has_mig_names;        /* that variable names MIG slices */
    size_t amd_gpu_count;      /* as the kernel's KFD has them, which is one for each partition */
    struct strings usable_bus_ids; /* GPUs whose device files open, as in "0000:c1:00.0" */
    const char *gres_conf;         /* the file's text */
    const char *node_name;         /* as Slurm has it */
};

/* Replaces the machine's GPUs by Slurm's: afterwards gpus[i] is the one that Slurm numbers i, and
 * there is one for every number that is held. Returns whether the job can open only its own, so
 * that their libraries count those from 0. */
bool machine_match_slurm_gpus(struct machine *machine, const struct gpu_evidence *evidence);

#endif
