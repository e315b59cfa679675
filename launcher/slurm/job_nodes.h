/* A job's nodes in order, and what Slurm says that it holds on each. */
#ifndef SLURM_JOB_NODES_H
#define SLURM_JOB_NODES_H

#include "common/error.h"

#include <stddef.h>
#include <stdint.h>

/* Zero or NULL where Slurm did not say. */
struct job_node {
    char *name;
    unsigned component; /* of a heterogeneous job; two of them may have the same host */
    size_t index;
    size_t place;        /* in the job: its index, until some node is set aside */
    bool lost;           /* it gets no agent: the job once had it, or: */
    bool is_unreachable; /* the job has it still, but srun could not reach it */

    char *cpu_ids;            /* "0-3,8": hardware threads, counted core by core */
    uint64_t cpu_count;       /* in what the site calls CPUs, which may be cores */
    bool one_thread_per_core; /* the job asked for that, and so cpu_count is in cores anywhere */
    char *gres;               /* see gres.h */
    uint64_t memory_mib;
    unsigned topology_rank; /* of its leaf switch or block, from 1 */
};

/* A zeroed list is empty. */
struct job_nodes {
    size_t count;
    struct job_node **items;
    size_t capacity;
    void *by_name;
};

/* Appends a node, unless it is there. Returns it either way. */
struct job_node *job_nodes_add(struct job_nodes *nodes, unsigned component, const char *name);
bool job_nodes_add_list(struct job_nodes *nodes, unsigned component, const char *hosts,
                        struct error *error);
struct job_node *job_nodes_find(const struct job_nodes *nodes, unsigned component,
                                const char *name);
/* Marks it as lost and unreachable, and moves it behind all others. */
void job_nodes_set_aside(struct job_nodes *nodes, struct job_node *node);
/* One more than the highest component. */
size_t job_nodes_component_count(const struct job_nodes *nodes);
void job_nodes_free(struct job_nodes *nodes);

#endif
