/* The summary of a node's hardware that placement works from. It covers the whole node,
 * whatever the job holds of it, and nodes of one kind share one summary. */
#ifndef PLACEMENT_MACHINE_H
#define PLACEMENT_MACHINE_H

#include "common/error.h"

#include <hwloc.h>
#include <stdint.h>

enum gpu_vendor { GPU_UNKNOWN, GPU_NVIDIA, GPU_AMD, GPU_INTEL };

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
    struct machine_gpu *gpus; /* in PCI bus order */
};

/* Sets the flags and filters that a summary needs on a topology that is not yet loaded.
 * Finding devices is the slow part, and only GPUs need it. */
void machine_prepare_topology(hwloc_topology_t topology, bool with_devices);
struct machine *machine_from_topology(hwloc_topology_t topology, struct error *error);
/* Raises the GPU count to `count`, for GPUs that Slurm has and hwloc did not find.
 * They are near every CPU. */
void machine_pad_gpus(struct machine *machine, size_t count);
void machine_destroy(struct machine *machine);

#endif
