/* The count depends on the nodes, and what a node can take depends on sizes that may be only
 * inherited. So this is a search. It asks the selection for nodes, and where they fall short, the
 * shortage names a limit and the value behind it. Then one of three things happens:
 *
 *   - the count drops to what fits, if it has a weaker source than that value;
 *   - the value shrinks or is dropped, if it is not on the command line;
 *   - the step is refused.
 *
 * Each round lowers the count or weakens a value, so the search ends. A lower count starts again
 * from the unweakened values. Options are never edited in place: each trial is a changed copy,
 * which the selection is then given. */
#include "placement/nodes/fit.h"

#include "common/limits.h"
#include "common/memory.h"
#include "placement/report/fit_notes.h"
#include "placement/report/phrase.h"
#include "placement/report/refusal.h"
#include "placement/request/srun_quirks.h"

#include <assert.h>

/* --gpus limits the step as a whole, rather than a node. */
static bool fits_gpu_total(const struct effective_options *options, size_t tasks,
                           struct shortage *shortage)
{
    const size_t total = explicit_number(options, SET_GPUS);
    const struct setting_value *cause = effective_gpus_for_tasks(options);
    if (!total || !cause)
        return true;
    *shortage = (struct shortage){.gpus = total, .node = NO_NODE, .limit = LIMIT_COUNTED_GPUS};
    if (cause->key == SET_NTASKS_PER_GPU)
        shortage->max_tasks = total * options->number[SET_NTASKS_PER_GPU];
    else
        shortage->max_tasks = total / options->number[SET_GPUS_PER_TASK];
    return tasks <= shortage->max_tasks;
}

static bool fits(struct node_selection *selection, size_t tasks, struct shortage *shortage)
{
    return fits_gpu_total(selection->options, tasks, shortage) &&
           selection_choose(selection, tasks, shortage);
}

static void set_number(struct node_selection *selection, enum setting_key key, uint64_t number)
{
    struct effective_options trial = *selection->options;
    trial.number[key] = number;
    selection_set_options(selection, &trial);
}

static void drop(struct node_selection *selection, enum setting_key key)
{
    struct effective_options trial = *selection->options;
    effective_drop(&trial, key);
    selection_set_options(selection, &trial);
}

/* Lowers a size as little as will do, which is until the tasks fit or something else stops them.
 * Finds the number by bisection. */
static void shrink(struct node_selection *selection, const struct setting_value *size, size_t tasks)
{
    uint64_t small_enough = 1;
    uint64_t too_large = selection->options->number[size->key];
    assert(too_large > small_enough);
    while (small_enough + 1 < too_large) {
        const uint64_t middle = (small_enough + too_large) / 2;
        set_number(selection, size->key, middle);
        struct shortage shortage;
        if (!fits(selection, tasks, &shortage) &&
            limit_cause(selection->options, shortage.limit) == size)
            too_large = middle;
        else
            small_enough = middle;
    }
    set_number(selection, size->key, small_enough);
}

static bool is_size(const struct setting_value *value)
{
    return value->key == SET_CPUS_PER_TASK || value->key == SET_CORES_PER_TASK ||
           value->key == SET_GPUS_PER_TASK;
}

static bool can_give_way(const struct effective_options *options, const struct setting_value *cause)
{
    if (!cause || is_explicit(cause))
        return false;
    switch (cause->key) {
    case SET_CPUS_PER_TASK:
        return options->number[SET_CPUS_PER_TASK] > 1;
    case SET_CORES_PER_TASK:
    case SET_GPUS_PER_TASK:
    case SET_NTASKS_PER_NODE:
    case SET_NTASKS_PER_SOCKET:
    case SET_NTASKS_PER_CORE:
    case SET_NTASKS_PER_GPU:
        return true;
    default:
        return false;
    }
}

/* Whether the count is to drop, rather than the value behind the shortage. */
static bool count_gives_way(const struct task_count *count, const struct node_selection *selection,
                            const struct shortage *shortage)
{
    if (shortage->max_tasks == 0 || shortage->max_tasks >= count->tasks)
        return false;
    if (count->rule == COUNT_AS_MANY_AS_FIT)
        return true;
    if (is_explicit(count->cause))
        return false;
    const struct setting_value *cause = limit_cause(selection->options, shortage->limit);
    if (!can_give_way(selection->options, cause))
        return true;
    if (source_of(count->cause) != source_of(cause))
        return source_of(count->cause) < source_of(cause);
    /* A program may depend on its number of ranks, so on all of the job's nodes a size yields
     * first. SLURM_NTASKS also outranks SLURM_NTASKS_PER_NODE. */
    if (is_size(cause))
        return shortage->node_count < selection->job_node_count;
    return cause->key != SET_NTASKS_PER_NODE;
}

/* Makes the value behind a shortage give way. Returns false if it may not. */
static bool relax(struct node_selection *selection, size_t tasks, const struct shortage *shortage)
{
    const struct effective_options *options = selection->options;
    const struct setting_value *cause = limit_cause(options, shortage->limit);
    if (can_give_way(options, cause)) {
        if (is_size(cause) && options->number[cause->key] > 1)
            shrink(selection, cause, tasks);
        else
            drop(selection, cause->key);
        return true;
    }
    /* With no job there is no grant to keep to, and tasks share the CPUs. */
    if (selection->state->allocation->unscheduled && !options->overcommit &&
        shortage->limit == LIMIT_CPUS) {
        struct effective_options trial = *options;
        trial.overcommit = true;
        selection_set_options(selection, &trial);
        return true;
    }
    return false;
}

/* Some counts multiply by the nodes that can take a task, so first there must be such nodes. */
static void relax_for_one_task_a_node(struct node_selection *selection)
{
    if (selection->options->distribution.nodes == ORDER_ARBITRARY)
        return;
    size_t tasks = selection->fewest;
    if (is_explicit(selection->options->value[SET_NTASKS]))
        tasks = MIN(tasks, selection->options->number[SET_NTASKS]);
    struct shortage shortage;
    while (!fits(selection, tasks, &shortage) && shortage.max_tasks == 0)
        if (!relax(selection, tasks, &shortage))
            return;
}

static bool check_count(const struct task_count *count, const struct effective_options *options,
                        struct error *error)
{
    const struct setting_value *hosts = options->value[SET_NODELIST];
    if (count->tasks > MAX_TASKS)
        return fail(error, "%s gives %zu tasks, past the limit of %d", count->cause->label,
                    count->tasks, MAX_TASKS);
    if (options->distribution.nodes == ORDER_ARBITRARY && count->tasks > hosts->names.count)
        return fail(error, "%s needs a host for each task under -m arbitrary, but %s names %zu",
                    count->cause->label, hosts->label, hosts->names.count);
    return true;
}

static bool search(struct task_count *count, struct node_selection *selection, struct error *error)
{
    const struct effective_options unrelaxed = *selection->options;
    struct shortage shortage;
    while (!fits(selection, count->tasks, &shortage)) {
        if (count_gives_way(count, selection, &shortage)) {
            /* What gave way to more tasks need not give way to fewer. */
            count->tasks = shortage.max_tasks;
            selection_set_options(selection, &unrelaxed);
        } else if (!relax(selection, count->tasks, &shortage)) {
            return fail_shortage(error, selection, count, &shortage);
        }
    }
    return true;
}

/* `-n1 --gres=gpu:2` means both GPUs, also in a job that was made with --gpus-per-task=1. */
static void use_all_explicit_gpus(size_t tasks, struct node_selection *selection,
                                  struct strings *notes)
{
    const struct effective_options before = *selection->options;
    const struct setting_value *per_task = before.value[SET_GPUS_PER_TASK];
    const struct setting_value *bind = before.value[SET_GPU_BIND];
    const size_t asked = MAX(explicit_number(&before, SET_GPUS),
                             selection->share_count * explicit_number(&before, SET_GPUS_PER_NODE));
    if (!per_task || is_explicit(per_task) || asked / per_task->number <= tasks)
        return;

    drop(selection, SET_GPUS_PER_TASK);
    if (quirk_gpu_binding_repeats_count(bind) && bind->binding.method == BIND_PER_TASK)
        drop(selection, SET_GPU_BIND);
    struct shortage shortage;
    if (fits(selection, tasks, &shortage)) {
        say(notes, "%s is set aside, since it would leave some of %s unused", per_task->label,
            effective_gpu_count(selection->options)->label);
        return;
    }
    selection_set_options(selection, &before);
    fits(selection, tasks, &shortage); /* as they did before */
}

bool fit_tasks(struct task_count *count, const struct effective_options *requested,
               struct node_selection *selection, struct strings *notes, struct error *error)
{
    relax_for_one_task_a_node(selection);
    *count = count_tasks(selection);
    if (!check_count(count, selection->options, error))
        return false;
    if (quirk_distribution_drops_tasks_per_node(selection->options))
        drop(selection, SET_NTASKS_PER_NODE);
    if (!search(count, selection, error))
        return false;
    note_what_gave_way(requested, selection->options, count, notes);
    use_all_explicit_gpus(count->tasks, selection, notes);
    assert(selection->share_count >= 1 && selection->share_count <= count->tasks);
    note_surprising_count(selection, count, notes);
    return true;
}
