/* Placement: (requests, allocation, what is free) -> a plan, a reason to wait, or a refusal. */
#ifndef PLACEMENT_PLAN_H
#define PLACEMENT_PLAN_H

#include "common/strings.h"
#include "placement/model/allocation.h"
#include "placement/request/request.h"

enum memory_policy { MEMORY_DEFAULT, MEMORY_BIND, MEMORY_PREFER };

/* Where one task runs. In a plan, slots share their sets and lists. */
struct slot {
    uint32_t part;
    enum memory_policy memory_policy;
    hwloc_bitmap_t memory_nodes; /* the kernel's NUMA numbers; empty under MEMORY_DEFAULT */
    hwloc_bitmap_t cpus;
    size_t gpu_count;
    unsigned *gpus; /* in the order the task sees them */
};

/* The step on one node. Nodes that come out alike share a layout. */
struct layout {
    size_t task_count;
    struct slot *slots; /* by local rank, which follows the order of ranks */
    hwloc_bitmap_t step_cpus;
    hwloc_bitmap_t step_gpus;
    struct resources claim;   /* what no other step may have while this one runs */
    uint64_t step_memory_mib; /* what --mem or its like gives the step here; 0 without one */
    bool oversubscribed;      /* more tasks than CPUs for them */
    bool cpus_are_cores;      /* and so SLURM_CPUS_ON_NODE counts cores */
};

struct plan_node {
    size_t node;   /* in the allocation */
    size_t layout; /* in the plan */
};

/* One program of `a : b`. Its ranks follow those of the part before. */
struct plan_part {
    size_t task_count;
    unsigned cpus_per_task; /* for SLURM_CPUS_PER_TASK; 0 if nothing gave a size */
    bool gpus_by_local_rank;
};

struct plan {
    unsigned holds;
    size_t task_count;
    uint32_t *node_of_rank; /* indexes into `nodes` */
    size_t node_count;
    struct plan_node *nodes; /* in the job's order, program by program; rank 0 may be on any */
    size_t layout_count;
    struct layout *layouts;
    struct slot_sets *slot_sets;
    size_t part_count;
    struct plan_part *parts;

    char *distribution;  /* for SLURM_DISTRIBUTION */
    unsigned plane_size; /* 0 unless the distribution is plane */
    bool verbose_cpus, verbose_gpus, verbose_memory;

    struct strings notes;       /* always shown */
    struct strings explanation; /* shown by --explain */
};

enum plan_status {
    PLAN_PLACED,
    PLAN_MUST_WAIT, /* it fits the allocation, but not what is free; the error says what it lacks */
    PLAN_REFUSED,   /* it could never fit */
};

struct placement_input {
    size_t part_count;
    struct request *const *parts;
    const struct allocation *allocation;
    const struct resources *free; /* one for each node; NULL if no other step runs */
    bool explain;
    hwloc_const_bitmap_t shunned; /* nodes to keep off, unless the step then has too few; or NULL */
};

/* What is free decides where a step goes and when, never how many tasks it has or their size.
 * Sets *plan only for PLAN_PLACED. */
enum plan_status plan_create(const struct placement_input *input, struct plan **plan,
                             struct error *error);
/* Returns the plan, which then takes one more plan_destroy to be freed. */
struct plan *plan_hold(struct plan *plan);
void plan_destroy(struct plan *plan);

#endif
