/* What placement decided, as the hub tells it to step servers: what holds for the whole step,
 * and one node's layout. */
#ifndef PROTO_STEP_INFO_H
#define PROTO_STEP_INFO_H

#include "placement/plan.h"
#include "wire/proto/taskmap.h"

struct step_info {
    uint32_t id;     /* in frames and PMIx namespaces; counts from 1 in each hub */
    uint64_t number; /* for users; never repeats in a job */
    uint64_t hub_id; /* random, so that no two hubs' namespaces meet */
    char *node_list;
    struct taskmap map;
    size_t part_count;
    struct plan_part *parts;
    char *distribution;
    uint32_t plane_size;
    bool verbose_cpus, verbose_gpus, verbose_memory;
    uint32_t universe_size;
    uint32_t output_credit;            /* bytes that each node may send before it is given more */
    uint32_t parent_step, parent_rank; /* who spawned it; step 0 if nobody did */
    uint32_t root_step;                /* if so, its ancestor that nobody spawned */
};

/* A layout travels without its claim, which stays with the hub. */
extern const struct schema step_info_schema, layout_schema;

void step_info_free(struct step_info *info);
/* The two come in different messages: check this before one indexes the other. */
bool layout_fits_step(const struct layout *layout, const struct step_info *info, uint32_t node);

#endif
