/* Handing out a supply of CPUs to tasks: a size or an even share each, spread over the sockets or
 * drawn from where each task wants to be. */
#ifndef PLACEMENT_CPU_ASSIGN_H
#define PLACEMENT_CPU_ASSIGN_H

#include "placement/tasks/node_assignment.h"

struct cpu_assigner {
    const struct node_assignment *assignment;
    size_t task_count;
    hwloc_bitmap_t *cpus;  /* the result, for each task */
    hwloc_bitmap_t supply; /* what they come out of */
    size_t size;           /* of a task; 0 for an even share */
    bool counts_cores;
    size_t per_socket; /* the most tasks; 0 for any number */

    hwloc_bitmap_t *regions;        /* where each task wants to be, or NULL */
    bool confined;                  /* it can be nowhere else */
    const hwloc_bitmap_t *gpu_cpus; /* for each GPU, the CPUs that its tasks want */

    struct cpu_pool *pool; /* during one trial */

    bool may_share;
    bool shared, split_cores; /* threads ran out; cores did */
};

/* Whether the options ask for single threads rather than whole cores. */
bool assigns_threads(const struct cpu_assigner *assigner);
/* Hands out cores or threads, as asked. Fails only if the supply runs short and may not be shared.
 */
bool assign_cpus_as_asked(struct cpu_assigner *assigner, bool may_share);
/* The same, except that tasks get threads when cores run out, and share when threads do. */
void assign_cpus(struct cpu_assigner *assigner);

#endif
