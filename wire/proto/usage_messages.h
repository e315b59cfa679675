/* What a step has used. One struct serves a node's report, the sum of a subtree's reports and the
 * hub's total, so its size does not grow with the ranks. */
#ifndef PROTO_USAGE_MESSAGES_H
#define PROTO_USAGE_MESSAGES_H

#include "wire/proto/spans.h"

/* The ages, in seconds, from which a step is judged. */
enum { CROWDING_AT_END_AGE = 10, CROWDING_AGE = 60, IDLENESS_AGE = 300 };

/* A figure, and the rank or agent that it is of. */
struct extreme {
    uint64_t value;
    uint32_t where;
};

/* Ranks in which more threads want to run than they have CPUs. */
struct crowding {
    struct spans ranks;
    uint32_t least_threads, most_threads;
    /* Of the rank with the most threads. */
    uint32_t cpus;
    uint32_t planned_cpus; /* 0 unless it has narrowed its mask from that many */
    bool has_processes;    /* its threads are mostly those of several processes */
};

/* The first IDLENESS_AGE seconds. Each node tells that once. */
struct idleness {
    uint32_t node_count;
    uint64_t cores, busy_millicores;
    uint64_t gpu_count, idle_gpu_count; /* of those that could be read */
    struct spans idle_gpus, busy_gpus;  /* their numbers, on whatever node */
    struct spans agents;                /* that have an idle GPU */
};

struct step_usage {
    /* A node's report has what came since its last. */
    uint64_t cpu_microseconds;
    uint64_t gpu_readings, gpu_percent_sum;

    /* Peaks, in KiB. */
    struct extreme max_rss;    /* of one process, by rank */
    uint64_t max_node_kib;     /* of the step on one node; 0 if it was never sampled */
    struct extreme max_of_job; /* of all steps on one of its nodes, by agent */
    uint64_t max_gpu_kib;      /* of one GPU */

    /* CPU time in microseconds, among the ranks of the nodes that are done. */
    uint32_t ranks_done;
    struct extreme min_cpu, max_cpu;

    struct crowding crowding;
    struct idleness idleness;
};

extern const struct schema step_usage_schema;

void step_usage_add(struct step_usage *total, const struct step_usage *more);
void step_usage_free(struct step_usage *usage);
void idleness_add_gpu(struct idleness *idleness, uint32_t agent, uint32_t gpu, bool is_idle);
/* Keeps the greater, and of equals the one that is lower in place. */
void extreme_raise(struct extreme *most, struct extreme other);

#endif
