/* The GPUs that gres.conf(5) gives one node. */
#ifndef PLACEMENT_GRES_CONF_H
#define PLACEMENT_GRES_CONF_H

#include <hwloc.h>

struct configured_gpu {
    char *file;
    hwloc_bitmap_t cores; /* of Cores=, counted from 0 over the node; empty without it */
};

struct gres_conf {
    size_t gpu_count;
    struct configured_gpu *gpus; /* by Slurm's numbers */
};

/* Finds no GPU where Slurm detects them itself, or where the text is not understood. */
void gres_conf_parse(struct gres_conf *conf, const char *text, const char *node_name);
void gres_conf_free(struct gres_conf *conf);

#endif
