/* What an agent knows of its node. Its step servers inherit it. */
#ifndef PMIX_SERVER_HOST_H
#define PMIX_SERVER_HOST_H

#include "common/limits.h"
#include "common/strings.h"
#include "placement/model/machine.h"

#include <stdatomic.h>
#include <sys/resource.h>
#include <sys/types.h>

/* The latest of a GPU, and the sums of all its readings. */
struct shared_gpu {
    _Atomic uint64_t count, percent_sum, used_kib;
    _Atomic uint32_t percent;
    _Atomic double fresh_until;
};

struct shared_step {
    _Atomic pid_t server; /* 0 while the place is free */
    _Atomic uint64_t memory_kib;
};

/* Memory that all step servers of a node see and write. */
struct node_shared {
    _Atomic uint64_t last_oom_kill_claimed;
    _Atomic pid_t node_ranks[UINT16_MAX]; /* which server has each */
    struct shared_step steps[1024];
    _Atomic double gpus_wanted_until;
    char
        gpu_library_path[16 << 10]; /* of the last step that wanted them; a torn text is harmless */
    struct shared_gpu gpus[MAX_GPUS];

    /* The topology with its devices, from the first server that had to search for them. */
    atomic_flag topology_is_claimed;
    _Atomic int topology_xml_size; /* 0 until the text is whole */
    char topology_xml[4 << 20];
};

struct host {
    char *name;    /* as the job spells it */
    char *address; /* where other nodes reach it */
    const char *socket_name;
    bool in_slurm_step;

    hwloc_topology_t topology;
    bool topology_has_devices;
    struct machine *machine;
    hwloc_bitmap_t cpus, gpus; /* held */
    struct strings gpu_names;  /* how a visibility variable names each GPU held, in order */

    struct strings slurm_variables;         /* what Slurm set for the agents' step here */
    uint64_t limits[RLIM_NLIMITS];          /* the soft ones that the agent started with */
    struct rlimit own_limits[RLIM_NLIMITS]; /* what it has raised them to */

    struct node_shared *shared;
};

/* Loads the topology and finds what the job holds. */
bool host_survey(struct host *host, struct error *error);

/* Adds network cards and the like to the topology, which takes ten times as long as the rest.
 * Only ranks need them, and a search can block, so this is for step servers. */
bool host_find_devices(struct host *host, struct error *error);

/* Notes what Slurm and its plugins have added to the environment that srun was `given`. */
void host_note_slurm_variables(struct host *host, const struct strings *given);

/* PMIX_NODE_RANK: the lowest number that no other rank on this node has, of whatever step. It is
 * the calling process's until that ends. */
uint16_t host_claim_node_rank(const struct host *host);
/* Notes the memory that the calling server's step uses now, and returns that of all steps on the
 * node. A sum above `known_kib` has been cleared of servers that died. */
uint64_t host_add_up_memory(const struct host *host, uint64_t own_kib, uint64_t known_kib);

#endif
