/* The summary of a node's hardware that placement works from. It covers the whole node,
 * whatever the job holds of it, and nodes of one kind share one summary. */
#ifndef PLACEMENT_MACHINE_H
#define PLACEMENT_MACHINE_H

#include "common/error.h"

#include <hwloc.h>
#include <stdint.h>

enum gpu_vendor { GPU_UNKNOWN, GPU_NVIDIA, GPU_AMD, GPU_INTEL };

enum topology_level { LEVEL_PACKAGE, LEVEL_NUMA, LEVEL_L3 };
enum cpu_distance { INSIDE, SAME_CACHE, SAME_DOMAIN, SAME_PACKAGE, FAR_AWAY, DISTANCE_COUNT };

struct machine_cpu {
    unsigned number;            /* the kernel's */
    unsigned core, l3, package; /* counted from 0 over the machine */
    unsigned numa;              /* the kernel's number of its nearest memory */
};

struct machine_gpu {
    enum gpu_vendor vendor;
    char *type;          /* Slurm's name for it, such as "a100"; NULL if unknown */
    hwloc_bitmap_t near; /* CPUs */
};

struct machine {
    size_t cpu_count;
    struct machine_cpu *cpus; /* in hwloc's logical order: a core's threads are adjacent */
    size_t gpu_count;
    struct machine_gpu *gpus;    /* in PCI bus order */
    hwloc_bitmap_t memory_nodes; /* every NUMA node, those without CPUs too */
};

/* A machine of `cpu_count` zeroed CPUs, for the caller to describe. */
struct machine *machine_create(size_t cpu_count);
/* Appends a GPU that is near no CPU yet. The pointer is good until the next call. */
struct machine_gpu *machine_add_gpu(struct machine *machine, enum gpu_vendor vendor);
/* Adds the number of each of its CPUs to `cpus`. */
void machine_list_cpus(const struct machine *machine, hwloc_bitmap_t cpus);
/* How many cores have a thread in `cpus`. */
size_t machine_count_cores(const struct machine *machine, hwloc_const_bitmap_t cpus);
/* Adds to `cpus` the other threads of each core that has one there. */
void machine_add_siblings(const struct machine *machine, hwloc_bitmap_t cpus);
/* The most threads that one core has in `cpus`. */
size_t machine_most_threads(const struct machine *machine, hwloc_const_bitmap_t cpus);
/* Takes out of `cpus` all but the first `threads` threads that it has of each core. */
void machine_limit_threads(const struct machine *machine, size_t threads, hwloc_bitmap_t cpus);
/* Adds to `cpus` every CPU that shares a package, domain or cache, as `level` says, with one. */
void machine_widen_to(const struct machine *machine, enum topology_level level,
                      hwloc_bitmap_t cpus);
/* Sets within[d] to the CPUs that are no farther than d from some of `cpus`. */
void machine_find_surroundings(const struct machine *machine, hwloc_const_bitmap_t cpus,
                               hwloc_bitmap_t within[DISTANCE_COUNT]);

/* The number of the package, NUMA domain or cache that `cpu` is in. */
unsigned cpu_place(const struct machine_cpu *cpu, enum topology_level level);
/* A GPU whose type nobody reported passes for any, since Slurm gave it to the job. */
bool gpu_is_of_type(const struct machine_gpu *gpu, const char *type);

/* Sets the flags and filters that a summary needs on a topology that is not yet loaded.
 * Finding devices is the slow part, and only GPUs need it. */
void machine_prepare_topology(hwloc_topology_t topology, bool with_devices);
struct machine *machine_from_topology(hwloc_topology_t topology, struct error *error);
/* Raises the GPU count to `count`, for GPUs that Slurm has and hwloc did not find.
 * They are near every CPU. */
void machine_pad_gpus(struct machine *machine, size_t count);
void machine_destroy(struct machine *machine);

#endif
