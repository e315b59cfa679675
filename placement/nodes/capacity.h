/* What tasks need of a node, and so how many it can take. */
#ifndef PLACEMENT_CAPACITY_H
#define PLACEMENT_CAPACITY_H

#include "placement/plan.h"
#include "placement/request/resolve.h"

/* What keeps one more task off a node. */
enum task_limit {
    LIMIT_NONE,
    LIMIT_PER_NODE,
    LIMIT_PER_SOCKET,
    LIMIT_PER_CORE,
    LIMIT_GPUS,         /* the node has too few */
    LIMIT_COUNTED_GPUS, /* tasks need more of them than the command line gives the step */
    LIMIT_CPUS_PER_GPU, /* more tasks than CPUs that come with the GPUs */
    LIMIT_CPUS,
    LIMIT_MEMORY,
    LIMIT_BUILT_IN, /* MAX_TASKS_PER_NODE */
};

/* Resources as a step can use them: GPUs of the right type, and only so many threads a core. */
struct usable_resources {
    struct resources all;
    hwloc_bitmap_t usable_cpus; /* those of all.cpus that count as CPUs */
    size_t cores, threads, gpus;
};

/* A node as one program of a step finds it. Nodes that are alike share one. */
struct node_capacity {
    const struct machine *machine;
    const struct resources *held;
    bool cpus_are_cores;
    const struct layout *earlier; /* the programs before this one there, or NULL */
    struct usable_resources own;  /* what the job holds, less what those took */
    struct usable_resources idle; /* what other steps leave of that */
    size_t threads_per_core;      /* usable ones, in the core that has most */
    size_t socket_count;

    size_t max_tasks;
    enum task_limit limit;                         /* on max_tasks */
    size_t max_tasks_unshared;                     /* without --overcommit */
    size_t max_tasks_by_socket, max_tasks_by_core; /* under --ntasks-per-socket and -core */
};

/* `free` is NULL if no other step runs. */
struct node_capacity *node_capacity_create(const struct effective_options *options,
                                           const struct node *node, const struct resources *free,
                                           const struct layout *earlier);
void node_capacity_destroy(struct node_capacity *capacity);

/* What a step with so many tasks there takes. `quota` is the node's part of --gpus, or 0 for as
 * little as will do. */
size_t gpus_needed(const struct effective_options *options, const struct node_capacity *capacity,
                   size_t tasks, size_t quota);
size_t cpus_for_each_gpu(const struct effective_options *options,
                         const struct node_capacity *capacity, size_t tasks, size_t gpus);
size_t cpus_needed(const struct effective_options *options, const struct node_capacity *capacity,
                   size_t tasks, size_t gpus);
size_t cores_needed(const struct effective_options *options, const struct node_capacity *capacity,
                    size_t tasks);
uint64_t memory_asked(const struct effective_options *options, const struct node_capacity *capacity,
                      size_t tasks, size_t gpus);
/* The same, except that a configured amount shrinks to fit, and unknown memory is not counted. */
uint64_t memory_needed(const struct effective_options *options,
                       const struct node_capacity *capacity, size_t tasks, size_t gpus);
/* The GPUs that a count for each node or socket gives the step there; without one, all. */
size_t gpus_offered(const struct effective_options *options, const struct node_capacity *capacity);

/* The value behind a limit, or NULL. */
const struct setting_value *limit_cause(const struct effective_options *options,
                                        enum task_limit limit);

#endif
