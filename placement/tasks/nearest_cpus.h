/* A machine's CPUs in the order in which a task takes them when its own region has too few. */
#ifndef PLACEMENT_NEAREST_CPUS_H
#define PLACEMENT_NEAREST_CPUS_H

#include "placement/model/machine.h"
#include "placement/nodes/result_cache.h"

struct nearest_cpus {
    size_t count;
    uint16_t indexes[]; /* among the machine's CPUs */
};

/* Nearest to `region` first, and between equals those of `spared` last. Those of `forbidden` are
 * left out. The result does not depend on what a job holds, so nodes share it through `cache`,
 * whose results the caller frees with free(). */
const struct nearest_cpus *nearest_cpus_find(struct result_cache *cache,
                                             const struct machine *machine,
                                             hwloc_const_bitmap_t region,
                                             hwloc_const_bitmap_t forbidden,
                                             hwloc_const_bitmap_t spared);

#endif
