/* The options that count for one program, resolved from its request's settings. */
#ifndef PLACEMENT_RESOLVE_H
#define PLACEMENT_RESOLVE_H

#include "placement/plan.h"
#include "placement/request/setting_value.h"

struct effective_options {
    /* The value that counts for each key: NULL if there was none, or it gave way. */
    const struct setting_value *value[SETTING_KEY_COUNT];
    /* Its number, or less where it had to shrink; 0 without a value. */
    uint64_t number[SETTING_KEY_COUNT];

    unsigned threads_per_core;                 /* MAX_CPUS for all of them */
    const struct setting_value *threads_cause; /* what limits them, or NULL */
    enum bind_method cpu_method;
    const struct setting_value *cpu_method_cause;
    struct distribution distribution;
    const struct setting_value *node_order_cause, *socket_order_cause; /* NULL for the defaults */
    enum topology_level socket;

    const struct setting_value *gpu_types; /* the value that names types, or NULL */
    bool without_gpus;                     /* --gres=none and the like */

    unsigned cpu_flags, gpu_flags, memory_flags;
    bool narrowed;      /* the step takes the CPUs that its tasks need, not all of a node's */
    bool has_own_nodes; /* the step's other programs are on others */
    bool overcommit;
    bool needs_whole_cores; /* alone its tasks share no core, so beside others they must not */
};

/* How tasks get GPUs of their own. */
struct gpu_binding {
    enum bind_method method; /* BIND_NONE if they do not; never BIND_UNSET */
    size_t number;
    const struct setting_value *cause;
};

/* The options point into the part's request. Programs that share a component of the job are
 * narrowed, unless each has nodes of its own. */
bool effective_options_resolve(struct effective_options *options,
                               const struct placement_input *input, size_t part, bool has_own_nodes,
                               struct strings *notes, struct error *error);
void effective_drop(struct effective_options *options, enum setting_key key);

/* -c, --cores-per-task or --cpus-per-gpu, whichever there is; or NULL. */
const struct setting_value *effective_size(const struct effective_options *options);
/* GPUs per node, per socket or in all, whichever there is, in this order; or NULL. */
const struct setting_value *effective_gpu_count(const struct effective_options *options);
/* --ntasks-per-gpu or --gpus-per-task, whichever there is; or NULL. */
const struct setting_value *effective_gpus_for_tasks(const struct effective_options *options);
/* --mem, --mem-per-cpu or --mem-per-gpu, if the step claims memory; or NULL. */
const struct setting_value *effective_memory(const struct effective_options *options);
/* The number that `key` has on the command line, or 0. */
size_t explicit_number(const struct effective_options *options, enum setting_key key);
struct gpu_binding effective_gpu_binding(const struct effective_options *options);
/* Whether the step has its GPUs to itself, rather than only seeing the job's. */
bool step_claims_gpus(const struct effective_options *options);

/* Fails with a message that names both. */
bool fail_contradiction(struct error *error, const struct setting_value *one,
                        const struct setting_value *other);

#endif
