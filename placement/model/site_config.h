/* The part of Slurm's configuration that placement uses. Zeroed, it is a site with no defaults. */
#ifndef PLACEMENT_SITE_CONFIG_H
#define PLACEMENT_SITE_CONFIG_H

#include <stdbool.h>

struct site_config {
    unsigned slurm_version; /* of the installed srun, as 2205 for 22.05; 0 if unknown */

    /* SelectTypeParameters */
    bool core_default_dist_block; /* CR_CORE_DEFAULT_DIST_BLOCK */
    bool pack_nodes;              /* CR_Pack_Nodes */
    bool one_task_per_core;       /* CR_ONE_TASK_PER_CORE */

    /* The default binding as a value of --cpu-bind, such as "verbose,cores"; or empty. */
    char cpu_bind[32];
    char cpu_bind_parameter[32]; /* what set it: "TaskPluginParam" or "CpuBind" */

    /* What SlurmdParameters make a socket, as a value of --socket: "l3" or "numa"; or empty. */
    char socket[8];
    bool exclusive_is_not_exact; /* LaunchParameters=srun_exclusive_allocation */
};

#endif
