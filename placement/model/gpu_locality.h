/* Each GPU's local CPUs: those near it, split evenly among the GPUs that are near the same ones.
 * They depend on the machine alone, so every job and step agrees on them. */
#ifndef PLACEMENT_GPU_LOCALITY_H
#define PLACEMENT_GPU_LOCALITY_H

#include <hwloc.h>

struct machine;

struct gpu_locality {
    size_t count;
    hwloc_bitmap_t *cpus; /* for each GPU */
    size_t *start;        /* for each GPU, the index of the first of them in the machine's CPUs */
};

void gpu_locality_init(struct gpu_locality *locality, const struct machine *machine);
void gpu_locality_free(struct gpu_locality *locality);
/* The members of `gpus` in the order of their local CPUs. The caller frees the array. */
unsigned *gpu_locality_sort(const struct gpu_locality *locality, hwloc_const_bitmap_t gpus);
/* Adds to `cpus` the entry of `cpus_of_gpu` for each of `gpus`. */
void add_cpus_of_gpus(const hwloc_bitmap_t *cpus_of_gpu, hwloc_const_bitmap_t gpus,
                      hwloc_bitmap_t cpus);

#endif
