/* Stage 1: the terms of a step, settled from a request's settings. */
#ifndef PLACEMENT_RESOLVE_H
#define PLACEMENT_RESOLVE_H

#include "placement/plan.h"
#include "placement/request/setting_value.h"

struct terms {
    /* The value that counts for each key: NULL if there was none, or it gave way. */
    const struct value *of[SETTING_KEY_COUNT];
    /* Its number, or less where it had to shrink; 0 without a value. */
    uint64_t number[SETTING_KEY_COUNT];

    unsigned threads_per_core;         /* MAX_CPUS for all of them */
    const struct value *threads_cause; /* what limits them, or NULL */
    enum method cpu_method;
    const struct value *cpu_method_cause;
    struct distribution distribution;
    enum level socket;

    const struct value *gpu_types; /* the value that names types, or NULL */
    bool without_gpus;             /* --gres=none and the like */

    unsigned cpu_flags, gpu_flags, memory_flags;
    bool narrowed; /* the step takes the CPUs that its tasks need, not all of a node's */
    bool overcommit;
    bool keeps_whole_cores; /* alone its tasks share no core, so beside others they must not */
};

/* How tasks get GPUs of their own. */
struct gpu_binding {
    enum method method; /* BIND_NONE if they do not; never BIND_UNSET */
    size_t number;
    const struct value *cause;
};

/* The terms point into the part's request. One of several programs is always narrowed. */
bool terms_settle(struct terms *terms, const struct placement_input *input, size_t part,
                  struct strings *notes, struct error *error);
void terms_drop(struct terms *terms, enum setting_key key);

/* -c, --cores-per-task or --cpus-per-gpu, whichever there is; or NULL. */
const struct value *terms_size(const struct terms *terms);
/* GPUs per node, per socket or in all, whichever there is, in this order; or NULL. */
const struct value *terms_gpu_count(const struct terms *terms);
/* --ntasks-per-gpu or --gpus-per-task, whichever there is; or NULL. */
const struct value *terms_gpus_for_tasks(const struct terms *terms);
/* --mem, --mem-per-cpu or --mem-per-gpu, if the step claims memory; or NULL. */
const struct value *terms_memory(const struct terms *terms);
/* The number that `key` has on the command line, or 0. */
size_t terms_typed(const struct terms *terms, enum setting_key key);
struct gpu_binding terms_gpu_binding(const struct terms *terms);
/* Whether the step has its GPUs to itself, rather than only seeing the job's. */
bool terms_claim_gpus(const struct terms *terms);

/* Fails with a message that names both. */
bool fail_contradiction(struct error *error, const struct value *one, const struct value *other);

#endif
