#include "placement/report/refusal.h"

#include "common/buffer.h"
#include "common/limits.h"
#include "common/memory.h"
#include "placement/model/bitmap.h"
#include "placement/report/phrase.h"

#include <inttypes.h>

/* One node at which something does not fit. */
struct impasse {
    const struct terms *terms;
    const struct room *room;
    const char *node;
    size_t tasks, gpus;
    const char *cause; /* the label of the limit's value */
};

/* These describe the impasse, and return what to try besides fewer tasks. */

static const char *describe_cpus(struct buffer *text, const struct impasse *at)
{
    const struct terms *terms = at->terms;
    const struct room *room = at->room;
    buffer_printf(text, "On %s the job holds %s", at->node,
                  cores_and_threads(room->node->machine, room->node->held.cpus).text);
    if (room->earlier)
        buffer_printf(text, ", of which the programs before ':' leave %s",
                      cores_and_threads(room->node->machine, room->own.all.cpus).text);
    if (room->own.threads < bitmap_size(room->own.all.cpus))
        buffer_printf(text, ", which count as %s because of %s",
                      counted(room->own.threads, "CPU").text, terms->threads_cause->label);
    if (terms->of[SET_CPUS_PER_GPU] && at->gpus)
        buffer_printf(text, "; %s for %s is %s", terms->of[SET_CPUS_PER_GPU]->label,
                      counted(at->gpus, "GPU").text,
                      counted(at->gpus * terms->number[SET_CPUS_PER_GPU], "CPU").text);
    else if (terms_size(terms))
        buffer_printf(text, "; a task needs %s (%s)",
                      counted(terms->number[terms_size(terms)->key],
                              terms->of[SET_CORES_PER_TASK] ? "core" : "CPU")
                          .text,
                      terms_size(terms)->label);
    if (terms->number[SET_NTASKS_PER_CORE] == 1)
        buffer_printf(text, "; tasks share no core (%s)", terms->of[SET_NTASKS_PER_CORE]->label);
    if (room->own.threads < bitmap_size(room->own.all.cpus))
        return "--hint=multithread to count every thread, or --overcommit";
    return terms_size(terms) ? "smaller tasks, or --overcommit" : "--overcommit";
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

static const char *describe_gpus(struct buffer *text, const struct impasse *at)
{
    const struct room *room = at->room;
    const size_t held = bitmap_size(room->node->held.gpus);
    buffer_printf(text, "On %s the job holds %s", at->node, counted(held, "GPU").text);
    describe_gpu_types(text, room->node);
    if (room->own.gpus < held)
        buffer_printf(text, ", of which this program can use %zu", room->own.gpus);
    const bool follow_tasks = limit_cause(at->terms, LIMIT_GPUS) == terms_gpus_for_tasks(at->terms);
    buffer_printf(text, ", and %s needs %zu", at->cause, MAX(at->gpus, 1));
    if (follow_tasks && at->tasks > 1)
        buffer_printf(text, " for %zu tasks", at->tasks);
    if (held == 0)
        return "a job with GPUs (salloc --gpus=N)";
    if (room->own.gpus == 0)
        return "other GPUs, or none";
    if (!follow_tasks || at->tasks <= 1)
        return "fewer GPUs";
    return at->terms->of[SET_GPUS_PER_TASK]
               ? "--ntasks-per-gpu in place of --gpus-per-task, to share GPUs"
               : "a larger --ntasks-per-gpu to share GPUs";
}

static const char *describe_memory(struct buffer *text, const struct impasse *at)
{
    const struct terms *terms = at->terms;
    const struct room *room = at->room;
    const struct value *memory = terms_memory(terms);
    const uint64_t asked = room_memory_asked(terms, room, at->tasks, at->gpus);
    buffer_printf(text, "On %s the job has %" PRIu64 " MiB%s, and %s", at->node,
                  room->own.all.memory_mib, room->earlier ? " left" : "", memory->label);
    if (memory->key != SET_MEM)
        buffer_printf(
            text, " x %s",
            counted(asked / memory->number, memory->key == SET_MEM_PER_CPU ? "CPU" : "GPU").text);
    buffer_printf(text, " is %" PRIu64 " MiB", asked);
    if (memory->key != SET_MEM_PER_CPU || terms->narrowed)
        return "less memory, or --mem=0 for whatever the job has";
    buffer_printf(text, ", since the step takes all of the job's %s there",
                  cores_and_threads(room->node->machine, room->own.all.cpus).text);
    return "less memory, or -c or --exact to take fewer CPUs";
}

static const char *describe_limit(struct buffer *text, const struct impasse *at, enum limit limit)
{
    const struct room *room = at->room;
    switch (limit) {
    case LIMIT_CPUS:
        return describe_cpus(text, at);
    case LIMIT_GPUS:
        return describe_gpus(text, at);
    case LIMIT_MEMORY:
        return describe_memory(text, at);
    case LIMIT_COUNTED_GPUS:
        buffer_printf(text, "%s needs more GPUs than %s gives the step", at->cause,
                      terms_gpu_count(at->terms)->label);
        return "more GPUs";
    case LIMIT_CPUS_PER_GPU:
        buffer_printf(text, "%s gives fewer CPUs than there are tasks on %s", at->cause, at->node);
        return "more CPUs for each GPU, or --overcommit";
    case LIMIT_BUILT_IN:
        buffer_printf(text, "pxrun starts at most %d tasks on a node", MAX_TASKS_PER_NODE);
        return "more nodes";
    default:
        buffer_printf(text, "%s allows %s on %s, where the job holds %s", at->cause,
                      counted(room->capacity, "task").text, at->node,
                      cores_and_threads(room->node->machine, room->node->held.cpus).text);
        if (limit == LIMIT_PER_SOCKET)
            buffer_printf(text, " in %s", counted(room->socket_count, "socket").text);
        return "a higher limit";
    }
}

static const char *label_of_limit(const struct terms *terms, enum limit limit)
{
    const struct value *cause = limit_cause(terms, limit);
    return cause ? cause->label : "the step";
}

static bool fail_with(struct error *error, struct buffer *text, size_t capacity, const char *advice)
{
    if (capacity)
        fail(error, "%s. Try -n%zu, or %s", buffer_text(text), capacity, advice);
    else
        fail(error, "%s. Try %s", buffer_text(text), advice);
    buffer_free(text);
    return false;
}

static void describe_request(struct buffer *text, const struct nodes *nodes,
                             const struct count *count)
{
    static const enum setting_key keys[] = {SET_NODES, SET_NODELIST, SET_EXCLUDE, SET_RELATIVE};
    buffer_printf(text, "no room for %s (%s", counted(count->tasks, "task").text,
                  count->cause ? count->cause->label : "one a node");
    for (size_t i = 0; i < LENGTH_OF(keys); i++) {
        const struct value *value = nodes->terms->of[keys[i]];
        if (value && value != count->cause && (keys[i] != SET_NODES || is_typed(value)))
            buffer_printf(text, ", %s", value->label);
    }
    buffer_printf(text, ")");
}

static void describe_capacity(struct buffer *text, const struct nodes *nodes,
                              const struct shortage *shortage)
{
    buffer_printf(text, ": only %zu can start", shortage->capacity);
    if (shortage->limit != LIMIT_CPUS || shortage->node_count < 2)
        return;
    size_t cores = 0, threads = 0;
    for (size_t i = 0; i < nodes->share_count; i++) {
        cores += nodes->shares[i].room->own.cores;
        threads += bitmap_size(nodes->shares[i].room->own.all.cpus);
    }
    buffer_printf(text, " on the %zu cores (%zu threads) of %zu nodes", cores, threads,
                  nodes->share_count);
}

bool fail_shortage(struct error *error, struct nodes *nodes, const struct count *count,
                   const struct shortage *shortage)
{
    const struct terms *terms = nodes->terms;
    const bool lacks_only_gpus =
        shortage->capacity >= count->tasks || (shortage->node == SIZE_MAX && !shortage->limit);
    if (lacks_only_gpus)
        return fail(error, "%s is more than the %s that the job holds on the step's %s. Try %s",
                    terms->of[SET_GPUS]->label, counted(shortage->gpus, "GPU").text,
                    counted(shortage->node_count, "node").text,
                    shortage->node_count < nodes->candidate_count
                        ? "fewer GPUs, or more nodes with a task on each"
                        : "fewer GPUs");
    struct buffer text = {0};
    describe_request(&text, nodes, count);
    if (shortage->capacity)
        describe_capacity(&text, nodes, shortage);
    buffer_printf(&text, ". ");

    const size_t node = shortage->node == SIZE_MAX ? nodes->candidates[0] : shortage->node;
    const struct room *room = nodes_room(nodes, node);
    const struct impasse at = {
        .terms = terms,
        .room = room,
        .node = nodes->scene->allocation->nodes[node].name,
        .tasks = room->capacity + 1,
        .gpus = room_gpus_needed(terms, room, room->capacity + 1, 0),
        .cause = label_of_limit(terms, shortage->limit),
    };
    return fail_with(error, &text, shortage->capacity, describe_limit(&text, &at, shortage->limit));
}

bool fail_limit(struct error *error, const struct terms *terms, const struct room *room,
                enum limit limit, size_t tasks, size_t gpus)
{
    struct buffer text = {0};
    buffer_printf(&text, "no room for %s with %s. ", counted(tasks, "task").text,
                  counted(gpus, "GPU").text);
    const struct impasse at = {terms, room, room->node->name,
                               tasks, gpus, label_of_limit(terms, limit)};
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
        return fail(error,
                    "waiting for all %s of %s, where other steps leave %s. With -c, --exact "
                    "or --overlap a step can run beside them",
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
