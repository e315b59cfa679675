/* The summary of a node's hardware that placement works from. It covers the whole node,
 * whatever the job holds of it, and nodes of one kind share one summary. */
#ifndef PLACEMENT_MACHINE_H
#define PLACEMENT_MACHINE_H

#include "common/error.h"
#include "placement/model/gpu_locality.h"

#include <hwloc.h>
#include <stdint.h>

enum gpu_vendor { GPU_UNKNOWN, GPU_NVIDIA, GPU_AMD, GPU_INTEL };

enum topology_level { LEVEL_PACKAGE, LEVEL_NUMA, LEVEL_L3 };
enum cpu_distance { INSIDE, SAME_CACHE, SAME_DOMAIN, SAME_PACKAGE, FAR_AWAY, DISTANCE_COUNT };

struct machine_cpu {
    unsigned number;            /* the kernel's */
    unsigned core, l3, package; /* counted from 0 over the machine */
    unsigned numa;              /* the kernel's number of its NUMA domain */
    unsigned other_memory;      /* if that domain has no memory, the nearest one that has */
    bool is_slow;               /* an efficiency core's, on a machine that has faster ones */
};

struct machine_gpu {
    enum gpu_vendor vendor;
    char *type;           /* Slurm's name for it, such as "a100"; NULL if unknown */
    hwloc_bitmap_t near;  /* CPUs */
    bool near_is_unknown; /* and so taken to be all of them */
    char bus_id[20];      /* "0000:c1:00.0"; empty if unknown, and anywhere but on its own node */
    unsigned tile_count;  /* 0 unless its device is known */
};

enum { MAX_NICS = 256, MAX_NIC_NAME = 63, MAX_NIC_PORTS = 8 };

enum nic_kind {
    NIC_UNNAMED, /* no driver has named it: the name is its bus address, and of no use to libraries
                  */
    NIC_OPENFABRICS, /* "mlx5_0", "hfi1_0", "rdmap197s0" */
    NIC_SLINGSHOT,   /* "cxi0" */
};

/* Of a fast network. Plain Ethernet is left out. */
struct machine_nic {
    enum nic_kind kind;
    char *name;
    char *interface;     /* "ib0"; NULL if it has none */
    unsigned ports;      /* bit N for an active port N; only where it comes from a topology */
    hwloc_bitmap_t near; /* CPUs */
};

/* The CPUs of each package, NUMA domain or cache, by its number; NULL for an unused number. */
struct machine_places {
    size_t count;
    hwloc_bitmap_t *cpus;
};

struct machine {
    size_t cpu_count;
    struct machine_cpu *cpus; /* in hwloc's logical order: a core's threads are adjacent */
    size_t gpu_count;
    struct machine_gpu *gpus; /* as their runtime counts, or in a job by Slurm's numbers */
    size_t nic_count;
    struct machine_nic *nics;    /* in the order of the bus */
    hwloc_bitmap_t memory_nodes; /* every NUMA node that has memory, those without CPUs too */

    /* Worked out from the above. */
    size_t number_limit;                  /* above every CPU's number */
    const struct machine_cpu **by_number; /* see machine_cpu_numbered */
    struct machine_places places[LEVEL_L3 + 1];
    struct gpu_locality gpu_locality;
};

/* A machine of `cpu_count` zeroed CPUs, for the caller to describe. */
struct machine *machine_create(size_t cpu_count);
/* Call it when they are described. */
void machine_index_cpus(struct machine *machine);
/* By the kernel's number; NULL if there is none. */
static inline const struct machine_cpu *machine_cpu_numbered(const struct machine *machine,
                                                             int number)
{
    return (size_t)number < machine->number_limit ? machine->by_number[number] : NULL;
}
/* The same for the GPUs, whenever they have changed. */
void machine_index_gpus(struct machine *machine);
/* Appends a GPU that is near no CPU yet. The pointer is good until the next call. */
struct machine_gpu *machine_add_gpu(struct machine *machine, enum gpu_vendor vendor);
/* The same for a NIC. `interface` may be NULL. */
struct machine_nic *machine_add_nic(struct machine *machine, enum nic_kind kind, const char *name,
                                    const char *interface);
/* Whether it is short, and safe in a list or in JSON as it is. */
bool is_nic_name(const char *name);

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

void machine_list_slow_cpus(const struct machine *machine, hwloc_bitmap_t cpus);
/* Adds to `nodes` the NUMA nodes whose memory is nearest to each of `cpus`. */
void machine_list_local_memory(const struct machine *machine, hwloc_const_bitmap_t cpus,
                               hwloc_bitmap_t nodes);
/* Sets `nics` to the indexes of all NICs that no other is nearer to `cpus` than. */
void machine_nearest_nics(const struct machine *machine, hwloc_const_bitmap_t cpus,
                          hwloc_bitmap_t nics);

/* The number of the package, NUMA domain or cache that `cpu` is in. */
static inline unsigned cpu_place(const struct machine_cpu *cpu, enum topology_level level)
{
    switch (level) {
    case LEVEL_L3:
        return cpu->l3;
    case LEVEL_NUMA:
        return cpu->numa;
    default:
        return cpu->package;
    }
}
/* A GPU whose type nobody reported passes for any, since Slurm gave it to the job. */
bool gpu_is_of_type(const struct machine_gpu *gpu, const char *type);

/* Sets the flags and filters that a summary needs on a topology that is not yet loaded.
 * Finding devices is the slow part, and only GPUs and NICs need it. */
void machine_prepare_topology(hwloc_topology_t topology, bool with_devices);
struct machine *machine_from_topology(hwloc_topology_t topology, struct error *error);
void machine_gpus_destroy(struct machine_gpu *gpus, size_t count);
void machine_destroy(struct machine *machine);

#endif
