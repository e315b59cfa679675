/* Each GPU's home: its near CPUs, split evenly among the GPUs that have the same ones.
 * Homes belong to the machine, so every job and step agrees on them. */
#ifndef PLACEMENT_GPU_LOCALITY_H
#define PLACEMENT_GPU_LOCALITY_H

#include "placement/model/machine.h"
#include "placement/request/setting_value.h"

struct homes {
    size_t count;
    hwloc_bitmap_t *cpus; /* for each GPU */
    size_t *start;        /* for each GPU, where its home begins among the machine's CPUs */
};

void homes_init(struct homes *homes, const struct machine *machine);
void homes_free(struct homes *homes);
/* The members of `gpus` in the order of their homes. The caller frees the array. */
unsigned *homes_sort(const struct homes *homes, hwloc_const_bitmap_t gpus);
/* Adds to `cpus` the entry of `homes` for each of `gpus`. */
void join_homes(const hwloc_bitmap_t *homes, hwloc_const_bitmap_t gpus, hwloc_bitmap_t cpus);

enum distance { INSIDE, SAME_CACHE, SAME_DOMAIN, SAME_PACKAGE, FAR_AWAY, DISTANCE_COUNT };

/* Sets within[d] to the CPUs that are no farther than d from some of `cpus`. */
void find_surroundings(const struct machine *machine, hwloc_const_bitmap_t cpus,
                       hwloc_bitmap_t within[DISTANCE_COUNT]);
/* Adds to `cpus` every CPU that shares a package, domain or cache, as `level` says, with one. */
void widen_to(const struct machine *machine, enum level level, hwloc_bitmap_t cpus);

#endif
