#include "placement/report/refusal.h"

#include "common/buffer.h"
#include "common/limits.h"
#include "common/memory.h"
#include "placement/model/bitmap.h"
#include "placement/report/phrase.h"

#include <inttypes.h>

/* One node at which something does not fit. */
struct limit_report {
    const struct effective_options *options;
    const struct node_capacity *capacity;
    const struct node *node;
    size_t tasks, gpus;
    const char *cause; /* the label of the limit's value */
};

/* These describe the limit, and return what to try besides fewer tasks. */

static const char *describe_cpus(struct buffer *text, const struct limit_report *at)
{
    const struct effective_options *options = at->options;
    const struct node_capacity *capacity = at->capacity;
    buffer_printf(text, "On %s the job holds %s", at->node->name,
                  cores_and_threads(at->node->machine, at->node->held.cpus).text);
    if (capacity->earlier)
        buffer_printf(text, ", of which the programs before ':' leave %s",
                      cores_and_threads(at->node->machine, capacity->own.all.cpus).text);
    const bool leaves_threads = capacity->own.threads < bitmap_size(capacity->own.all.cpus);
    if (capacity->cpus_are_cores)
        buffer_printf(text, ", and Slurm counts each core there as one CPU");
    else if (leaves_threads)
        buffer_printf(text, ", which count as %s because of %s",
                      counted(capacity->own.threads, "CPU").text, options->threads_cause->label);
    if (options->value[SET_CPUS_PER_GPU] && at->gpus)
        buffer_printf(text, "; %s for %s is %s", options->value[SET_CPUS_PER_GPU]->label,
                      counted(at->gpus, "GPU").text,
                      counted(at->gpus * options->number[SET_CPUS_PER_GPU], "CPU").text);
    else if (effective_size(options))
        buffer_printf(text, "; a task needs %s (%s)",
                      counted(options->number[effective_size(options)->key],
                              options->value[SET_CORES_PER_TASK] ? "core" : "CPU")
                          .text,
                      effective_size(options)->label);
    if (options->number[SET_NTASKS_PER_CORE] == 1)
        buffer_printf(text, "; tasks share no core (%s)",
                      options->value[SET_NTASKS_PER_CORE]->label);
    if (leaves_threads && !capacity->cpus_are_cores)
        return "--hint=multithread to count every thread, or --overcommit";
    return effective_size(options) ? "smaller tasks, or --overcommit" : "--overcommit";
}

static void describe_gpu_types(struct buffer *text, const struct node *node)
{
    const char *last = "";
    for (EACH_MEMBER(gpu, node->held.gpus)) {
        const char *type = node->machine->gpus[gpu].type;
        if (type && strcmp(type, last) != 0)
            buffer_printf(text, "%s%s", *last ? ", " : " (", type);
        last = type ? type : last;
    }
    buffer_printf(text, "%s", *last ? ")" : "");
}

static const char *describe_gpus(struct buffer *text, const struct limit_report *at)
{
    const struct node_capacity *capacity = at->capacity;
    const size_t held = bitmap_size(at->node->held.gpus);
    buffer_printf(text, "On %s the job holds %s", at->node->name, counted(held, "GPU").text);
    describe_gpu_types(text, at->node);
    if (capacity->own.gpus < held)
        buffer_printf(text, ", of which this program can use %zu", capacity->own.gpus);
    const bool follow_tasks =
        limit_cause(at->options, LIMIT_GPUS) == effective_gpus_for_tasks(at->options);
    buffer_printf(text, ", and %s needs %zu", at->cause, MAX(at->gpus, 1));
    if (follow_tasks && at->tasks > 1)
        buffer_printf(text, " for %zu tasks", at->tasks);
    if (held == 0)
        return "a job with GPUs (salloc --gpus=N)";
    if (capacity->own.gpus == 0)
        return "other GPUs, or none";
    if (!follow_tasks || at->tasks <= 1)
        return "fewer GPUs";
    if (at->options->value[SET_GPUS_PER_TASK])
        return "--ntasks-per-gpu in place of --gpus-per-task, to share GPUs";
    return "a larger --ntasks-per-gpu to share GPUs";
}

static const char *describe_memory(struct buffer *text, const struct limit_report *at)
{
    const struct effective_options *options = at->options;
    const struct node_capacity *capacity = at->capacity;
    const struct setting_value *memory = effective_memory(options);
    const uint64_t asked = memory_asked(options, capacity, at->tasks, at->gpus);
    buffer_printf(text, "On %s the job has %" PRIu64 " MiB%s, and %s", at->node->name,
                  capacity->own.all.memory_mib, capacity->earlier ? " left" : "", memory->label);
    if (memory->key != SET_MEM)
        buffer_printf(
            text, " x %s",
            counted(asked / memory->number, memory->key == SET_MEM_PER_CPU ? "CPU" : "GPU").text);
    buffer_printf(text, " is %" PRIu64 " MiB", asked);
    if (memory->key != SET_MEM_PER_CPU || options->narrowed)
        return "less memory, or --mem=0 for whatever the job has";
    buffer_printf(text, ", since the step takes all of the job's %s there",
                  cores_and_threads(at->node->machine, capacity->own.all.cpus).text);
    return "less memory, or -c or --exact to take fewer CPUs";
}

static const char *describe_limit(struct buffer *text, const struct limit_report *at,
                                  enum task_limit limit)
{
    const struct node_capacity *capacity = at->capacity;
    switch (limit) {
    case LIMIT_CPUS:
        return describe_cpus(text, at);
    case LIMIT_GPUS:
        return describe_gpus(text, at);
    case LIMIT_MEMORY:
        return describe_memory(text, at);
    case LIMIT_COUNTED_GPUS:
        buffer_printf(text, "%s needs more GPUs than %s gives the step", at->cause,
                      effective_gpu_count(at->options)->label);
        return "more GPUs";
    case LIMIT_CPUS_PER_GPU:
        buffer_printf(text, "%s gives fewer CPUs than there are tasks on %s", at->cause,
                      at->node->name);
        return "more CPUs for each GPU, or --overcommit";
    case LIMIT_BUILT_IN:
        buffer_printf(text, "pxrun starts at most %d tasks on a node", MAX_TASKS_PER_NODE);
        return "more nodes";
    default:
        buffer_printf(text, "%s allows %s on %s, where the job holds %s", at->cause,
                      counted(capacity->max_tasks, "task").text, at->node->name,
                      cores_and_threads(at->node->machine, at->node->held.cpus).text);
        if (limit == LIMIT_PER_SOCKET)
            buffer_printf(text, " in %s", counted(capacity->socket_count, "socket").text);
        return "a higher limit";
    }
}

static const char *label_of_limit(const struct effective_options *options, enum task_limit limit)
{
    const struct setting_value *cause = limit_cause(options, limit);
    return cause ? cause->label : "the step";
}

static bool fail_with(struct error *error, struct buffer *text, size_t max_tasks,
                      const char *advice)
{
    if (max_tasks)
        fail(error, "%s. Try -n%zu, or %s", buffer_text(text), max_tasks, advice);
    else
        fail(error, "%s. Try %s", buffer_text(text), advice);
    buffer_free(text);
    return false;
}

static void describe_request(struct buffer *text, const struct node_selection *selection,
                             const struct task_count *count)
{
    static const enum setting_key keys[] = {SET_NODES, SET_NODELIST, SET_POOL, SET_EXCLUDE,
                                            SET_RELATIVE};
    buffer_printf(text, "no room for %s (%s", counted(count->tasks, "task").text,
                  count->cause ? count->cause->label : "one a node");
    for (size_t i = 0; i < LENGTH_OF(keys); i++) {
        const struct setting_value *value = selection->options->value[keys[i]];
        if (value && value != count->cause && (keys[i] != SET_NODES || is_explicit(value)))
            buffer_printf(text, ", %s", value->label);
    }
    buffer_printf(text, ")");
}

static void describe_capacity(struct buffer *text, const struct node_selection *selection,
                              const struct shortage *shortage)
{
    buffer_printf(text, ": only %zu can start", shortage->max_tasks);
    if (shortage->limit != LIMIT_CPUS || shortage->node_count < 2)
        return;
    size_t cores = 0, threads = 0;
    for (size_t i = 0; i < selection->share_count; i++) {
        cores += selection->shares[i].capacity->own.cores;
        threads += bitmap_size(selection->shares[i].capacity->own.all.cpus);
    }
    buffer_printf(text, " on the %zu cores (%zu threads) of %zu nodes", cores, threads,
                  selection->share_count);
}

bool fail_shortage(struct error *error, struct node_selection *selection,
                   const struct task_count *count, const struct shortage *shortage)
{
    const struct effective_options *options = selection->options;
    const bool lacks_only_gpus =
        shortage->max_tasks >= count->tasks || (shortage->node == NO_NODE && !shortage->limit);
    if (lacks_only_gpus)
        return fail(error, "%s is more than the %s that the job holds on the step's %s. Try %s",
                    options->value[SET_GPUS]->label, counted(shortage->gpus, "GPU").text,
                    counted(shortage->node_count, "node").text,
                    shortage->node_count < selection->candidate_count
                        ? "fewer GPUs, or more nodes with a task on each"
                        : "fewer GPUs");
    struct buffer text = {0};
    describe_request(&text, selection, count);
    if (shortage->max_tasks)
        describe_capacity(&text, selection, shortage);
    buffer_printf(&text, ". ");

    const size_t node = shortage->node == NO_NODE ? selection->candidates[0] : shortage->node;
    const struct node_capacity *capacity = selection_capacity(selection, node);
    const struct limit_report at = {
        .options = options,
        .capacity = capacity,
        .node = &selection->state->allocation->nodes[node],
        .tasks = capacity->max_tasks + 1,
        .gpus = gpus_needed(options, capacity, capacity->max_tasks + 1, 0),
        .cause = label_of_limit(options, shortage->limit),
    };
    return fail_with(error, &text, shortage->max_tasks,
                     describe_limit(&text, &at, shortage->limit));
}

bool fail_limit(struct error *error, const struct effective_options *options,
                const struct node *node, const struct node_capacity *capacity,
                enum task_limit limit, size_t tasks, size_t gpus)
{
    struct buffer text = {0};
    buffer_printf(&text, "no room for %s with %s. ", counted(tasks, "task").text,
                  counted(gpus, "GPU").text);
    const struct limit_report at = {options, capacity, node,
                                    tasks,   gpus,     label_of_limit(options, limit)};
    return fail_with(error, &text, 0, describe_limit(&text, &at, limit));
}

bool fail_busy(struct error *error, const struct node *node, const struct resources *claim,
               const struct resources *free)
{
    const struct machine *machine = node->machine;
    const char *name = node->name;
    if (bitmap_size(claim->gpus) > bitmap_size(free->gpus) &&
        !hwloc_bitmap_isequal(claim->cpus, node->held.cpus))
        return fail(error, "waiting for %s on %s, where other steps leave %zu",
                    counted(bitmap_size(claim->gpus), "GPU").text, name, bitmap_size(free->gpus));
    if (claim->memory_mib > free->memory_mib)
        return fail(error, "waiting for %" PRIu64 " MiB on %s, where other steps leave %" PRIu64,
                    claim->memory_mib, name, free->memory_mib);
    if (hwloc_bitmap_isequal(claim->cpus, node->held.cpus) && !hwloc_bitmap_iszero(free->cpus))
        return fail(error, "waiting for all %s of %s, where other steps leave %s",
                    cores_and_threads(machine, claim->cpus).text, name,
                    cores_and_threads(machine, free->cpus).text);
    if (bitmap_size(claim->cpus) > bitmap_size(free->cpus))
        return fail(error, "waiting for %s on %s, where other steps leave %s",
                    cores_and_threads(machine, claim->cpus).text, name,
                    cores_and_threads(machine, free->cpus).text);
    const bool lacks_gpus = !hwloc_bitmap_isincluded(claim->gpus, free->gpus);
    return fail(error, "waiting for %s %s on %s, which other steps use",
                lacks_gpus ? "GPUs" : "CPUs", members(lacks_gpus ? claim->gpus : claim->cpus).text,
                name);
}
