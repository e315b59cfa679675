/* Stage 3: what tasks need of a node, and so how many it has room for. */
#ifndef PLACEMENT_CAPACITY_H
#define PLACEMENT_CAPACITY_H

#include "placement/plan.h"
#include "placement/request/resolve.h"

/* What keeps one more task off a node. */
enum limit {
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
struct stock {
    struct resources all;
    hwloc_bitmap_t usable_cpus;
    size_t cores, threads, gpus;
};

/* A node as one program of a step finds it. Nodes that are alike have one room. */
struct room {
    const struct node *node;      /* the first of them */
    const struct layout *earlier; /* the programs before this one there, or NULL */
    struct stock own;             /* what the job holds, less what those took */
    struct stock open;            /* what other steps leave of that */
    size_t widest_core;           /* in usable threads */
    size_t socket_count;
    size_t socket_capacity, core_capacity; /* tasks, under --ntasks-per-socket and -core */

    size_t capacity;
    enum limit limit;
    size_t unshared_capacity; /* without --overcommit */
};

/* `free` is NULL if no other step runs. */
struct room *room_create(const struct terms *terms, const struct node *node,
                         const struct resources *free, const struct layout *earlier);
void room_destroy(struct room *room);

/* What a step with so many tasks there takes. `quota` is the node's part of --gpus, or 0 for as
 * little as will do. */
size_t room_gpus_needed(const struct terms *terms, const struct room *room, size_t tasks,
                        size_t quota);
size_t room_cpus_per_gpu(const struct terms *terms, const struct room *room, size_t tasks,
                         size_t gpus);
size_t room_cpus_needed(const struct terms *terms, const struct room *room, size_t tasks,
                        size_t gpus);
size_t room_cores_needed(const struct terms *terms, const struct room *room, size_t tasks);
uint64_t room_memory_asked(const struct terms *terms, const struct room *room, size_t tasks,
                           size_t gpus);
/* The same, except that a configured amount shrinks to fit, and unknown memory is not counted. */
uint64_t room_memory_needed(const struct terms *terms, const struct room *room, size_t tasks,
                            size_t gpus);
/* The GPUs that a count for each node or socket gives the step there; without one, all. */
size_t room_gpus_offered(const struct terms *terms, const struct room *room);

/* The value behind a limit, or NULL. */
const struct value *limit_cause(const struct terms *terms, enum limit limit);

/* The number of the package, NUMA domain or cache that `cpu` is in. */
unsigned cpu_place(const struct machine_cpu *cpu, enum level level);
bool gpu_is_of_type(const struct machine_gpu *gpu, const char *type);
/* Takes out of `cpus` all but the first `threads` threads that it has of each core. */
void limit_threads(const struct machine *machine, size_t threads, hwloc_bitmap_t cpus);

#endif
