/* The nodes of a job, and what it holds on each. */
#ifndef PLACEMENT_ALLOCATION_H
#define PLACEMENT_ALLOCATION_H

#include "placement/model/machine.h"
#include "placement/model/site_config.h"

struct resources {
    hwloc_bitmap_t cpus; /* the kernel's numbers */
    hwloc_bitmap_t gpus; /* indexes into the machine's GPUs */
    uint64_t memory_mib;
};

struct node {
    char *name;
    const struct machine *machine;
    struct resources held; /* memory_mib is 0 where it is unknown, and then limits nothing */
    bool lost;             /* it stopped answering: steps avoid it, with a note */
    bool cpus_are_cores;   /* Slurm counts a core of several threads as one CPU here */
    /* Its place in the network's topology order, which blocks of ranks follow. Nodes of equal
     * rank keep the job's order. */
    unsigned topology_rank;
    unsigned component; /* of a heterogeneous job; 0 in any other */
};

struct allocation {
    size_t node_count;
    struct node *nodes;
    size_t machine_count;
    struct machine **machines; /* owned here; the nodes point to them */
    bool unscheduled;          /* there is no job: more tasks than CPUs only earn a note */
    size_t component_count;    /* above 1 only in a heterogeneous job */
    struct site_config site;
};

void resources_init(struct resources *resources);
void resources_copy(struct resources *to, const struct resources *from); /* `to` is initialised */
bool resources_include(const struct resources *whole, const struct resources *part);
void resources_free(struct resources *resources);

struct allocation *allocation_create(void);
/* The allocation now owns `machine`. */
void allocation_add_machine(struct allocation *allocation, struct machine *machine);
/* Appends a node that holds nothing yet. The pointer is good until the next call. */
struct node *allocation_add_node(struct allocation *allocation, const char *name,
                                 const struct machine *machine);
/* Makes the job hold every CPU and GPU of the node. */
void node_hold_all(struct node *node);
/* Sets cpus_are_cores from Slurm's count of the CPUs that the job holds there. */
void node_set_slurm_cpu_count(struct node *node, size_t count);
void allocation_destroy(struct allocation *allocation);

#endif
