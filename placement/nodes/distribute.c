/* Tasks and GPUs are both spread by filling quotas: each chosen node has an amount so far and a
 * limit, and gets more in turn until nothing is left. */
#include "placement/nodes/distribute.h"

#include "common/memory.h"
#include "placement/model/divide.h"
#include "placement/report/phrase.h"
#include "placement/request/srun_quirks.h"

#include <assert.h>

struct quota {
    size_t amount, limit;
};

/* One for each share of the selection. */
struct quotas {
    size_t count;
    struct quota *of;
};

static struct quotas quotas_create(size_t count)
{
    return (struct quotas){count, xcalloc(count, sizeof(struct quota))};
}

static bool is_full(const struct quota *quota)
{
    return quota->amount >= quota->limit;
}

/* Adds up to `amount`, and returns how much that was. */
static size_t add(struct quota *quota, size_t amount)
{
    if (is_full(quota))
        return 0;
    const size_t added = MIN(amount, quota->limit - quota->amount);
    quota->amount += added;
    return added;
}

/* As if one at a time, round robin. Returns what no node could take. */
static size_t spread_evenly(struct quotas quotas, size_t amount)
{
    while (amount > 0) {
        size_t takers = 0;
        for (size_t i = 0; i < quotas.count; i++)
            if (!is_full(&quotas.of[i]))
                takers++;
        if (takers == 0)
            break;
        const size_t each = MAX(amount / takers, 1);
        for (size_t i = 0; i < quotas.count; i++)
            amount -= add(&quotas.of[i], MIN(each, amount));
    }
    return amount;
}

/* Gives out tasks `size` at a time, round robin, keeping one back for each node that has none yet.
 * `share_of_rank`, unless NULL, records where each went. */
static void spread_in_planes(struct quotas quotas, size_t tasks, size_t size,
                             uint32_t *share_of_rank)
{
    size_t *takers = xcalloc(quotas.count, sizeof *takers);
    size_t taker_count = quotas.count;
    size_t without_task = quotas.count;
    for (size_t i = 0; i < quotas.count; i++)
        takers[i] = i;
    size_t rank = 0;
    while (rank < tasks) {
        assert(taker_count > 0);
        size_t kept = 0;
        for (size_t i = 0; i < taker_count; i++) {
            struct quota *quota = &quotas.of[takers[i]];
            if (quota->amount == 0)
                without_task--;
            const size_t added = add(quota, MIN(size, tasks - rank - without_task));
            for (size_t task = 0; share_of_rank && task < added; task++)
                share_of_rank[rank + task] = (uint32_t)takers[i];
            rank += added;
            if (!is_full(quota))
                takers[kept++] = takers[i];
        }
        taker_count = kept;
    }
    free(takers);
}

/* Every node gets one task. The rest go first to CPUs that have none, if they are to, and only then
 * up to the limits that --overcommit allows. */
static void spread_in_blocks(struct quotas quotas, const struct node_selection *selection,
                             size_t tasks)
{
    const bool packs = selection->options->distribution.pack;
    const bool idle_cpus_first = packs || quirk_overcommits_last(selection->options);
    struct quotas first = quotas_create(quotas.count);
    for (size_t i = 0; i < quotas.count; i++) {
        first.of[i] = (struct quota){.amount = 1, .limit = quotas.of[i].limit};
        if (idle_cpus_first)
            first.of[i].limit =
                MIN(first.of[i].limit, selection->shares[i].capacity->max_tasks_unshared);
    }
    size_t left = tasks - quotas.count;
    for (size_t i = 0; packs && i < quotas.count; i++)
        left -= add(&first.of[i], left);
    left = spread_evenly(first, left);

    for (size_t i = 0; i < quotas.count; i++)
        quotas.of[i].amount = first.of[i].amount;
    free(first.of);
    spread_evenly(quotas, left);
}

static size_t plane_size(const struct distribution *distribution)
{
    return distribution->nodes == ORDER_PLANE ? distribution->plane_size : 1;
}

static void assign_ranks(struct quotas quotas, const struct node_selection *selection, size_t tasks,
                         uint32_t node_of_rank[])
{
    const struct distribution *distribution = &selection->options->distribution;
    if (distribution->nodes == ORDER_CYCLIC || distribution->nodes == ORDER_PLANE) {
        spread_in_planes(quotas, tasks, plane_size(distribution), node_of_rank);
        for (size_t rank = 0; rank < tasks; rank++)
            node_of_rank[rank] = (uint32_t)selection->shares[node_of_rank[rank]].node;
        return;
    }
    spread_in_blocks(quotas, selection, tasks);
    size_t rank = 0;
    for (size_t i = 0; i < quotas.count; i++)
        for (size_t task = 0; task < quotas.of[i].amount; task++)
            node_of_rank[rank++] = (uint32_t)selection->shares[i].node;
    assert(rank == tasks);
}

static bool is_ntasks_option(enum task_limit limit)
{
    return limit == LIMIT_PER_NODE || limit == LIMIT_PER_SOCKET || limit == LIMIT_PER_CORE;
}

/* Names a node that is too small for the distribution that was asked for. */
static void note_uneven_distribution(const struct node_selection *selection, size_t tasks,
                                     struct strings *notes)
{
    const struct distribution *distribution = &selection->options->distribution;
    const struct setting_value *asked = selection->options->value[SET_DISTRIBUTION];
    if (distribution->pack || distribution->nodes == ORDER_DEFAULT ||
        (distribution->nodes == ORDER_BLOCK && !is_explicit(asked)))
        return;
    struct quotas unlimited = quotas_create(selection->share_count);
    for (size_t i = 0; i < unlimited.count; i++)
        unlimited.of[i].limit = SIZE_MAX;
    spread_in_planes(unlimited, tasks, plane_size(distribution), NULL);
    for (size_t i = 0; i < unlimited.count; i++) {
        const struct node_share *share = &selection->shares[i];
        const enum task_limit limit = share->capacity->limit;
        if (unlimited.of[i].amount <= share->tasks || limit == LIMIT_NONE ||
            is_ntasks_option(limit))
            continue;
        say(notes, "%s would put %s on %s, which has room for %zu%s", asked->label,
            counted(unlimited.of[i].amount, "task").text,
            selection->state->allocation->nodes[share->node].name, share->tasks,
            limit == LIMIT_CPUS ? "; --overcommit lifts that limit" : "");
        break;
    }
    free(unlimited.of);
}

/* Where tasks share GPUs, an even spread of tasks could need more GPUs than --gpus gives. So the
 * GPUs are spread first, and limit the tasks: those that a node can fill, then those it cannot. */
static bool limit_to_gpu_total(struct quotas quotas, const struct effective_options *options,
                               size_t tasks, struct error *error)
{
    const size_t total = explicit_number(options, SET_GPUS);
    const size_t per_gpu = options->number[SET_NTASKS_PER_GPU];
    if (!total || per_gpu < 2)
        return true;
    struct quotas gpus = quotas_create(quotas.count);
    for (size_t i = 0; i < quotas.count; i++)
        gpus.of[i] = (struct quota){.amount = 1, .limit = quotas.of[i].limit / per_gpu};
    const size_t left = spread_evenly(gpus, total - quotas.count);
    for (size_t i = 0; i < quotas.count; i++)
        gpus.of[i].limit = divide_up(quotas.of[i].limit, per_gpu);
    spread_evenly(gpus, left);

    size_t max_tasks = 0;
    for (size_t i = 0; i < quotas.count; i++) {
        quotas.of[i].limit = MIN(quotas.of[i].limit, gpus.of[i].amount * per_gpu);
        max_tasks += quotas.of[i].limit;
    }
    free(gpus.of);
    if (max_tasks < tasks)
        return fail(error,
                    "%s with %s leaves room for only %zu of %s on these nodes. Try more GPUs",
                    options->value[SET_GPUS]->label, options->value[SET_NTASKS_PER_GPU]->label,
                    max_tasks, counted(tasks, "task").text);
    return true;
}

static bool distribute_tasks(struct node_selection *selection, size_t tasks,
                             uint32_t node_of_rank[], struct strings *notes, struct error *error)
{
    struct quotas quotas = quotas_create(selection->share_count);
    for (size_t i = 0; i < quotas.count; i++)
        quotas.of[i].limit = selection->shares[i].capacity->max_tasks;
    const bool fits = limit_to_gpu_total(quotas, selection->options, tasks, error);
    if (fits) {
        assign_ranks(quotas, selection, tasks, node_of_rank);
        for (size_t i = 0; i < quotas.count; i++)
            selection->shares[i].tasks = quotas.of[i].amount;
        note_uneven_distribution(selection, tasks, notes);
    }
    free(quotas.of);
    return fits;
}

/* Each node gets what its tasks need of --gpus, and the rest is spread evenly. */
static bool distribute_gpus(struct node_selection *selection, struct error *error)
{
    const struct effective_options *options = selection->options;
    const struct setting_value *count = effective_gpu_count(options);
    const size_t total = explicit_number(options, SET_GPUS);
    if (total && count->key == SET_GPUS_PER_NODE && total != count->number * selection->share_count)
        return fail(error, "%s contradicts %s, since the tasks are on %s",
                    options->value[SET_GPUS]->label, count->label,
                    counted(selection->share_count, "node").text);
    if (!count || count->key != SET_GPUS)
        return true;

    struct quotas quotas = quotas_create(selection->share_count);
    size_t needed = 0;
    for (size_t i = 0; i < quotas.count; i++) {
        const struct node_share *share = &selection->shares[i];
        quotas.of[i].amount = gpus_needed(options, share->capacity, share->tasks, 0);
        quotas.of[i].limit = total ? share->capacity->idle.gpus : share->capacity->own.gpus;
        needed += quotas.of[i].amount;
    }
    spread_evenly(quotas, count->number - MIN(needed, count->number));
    for (size_t i = 0; i < quotas.count; i++)
        selection->shares[i].gpu_quota = quotas.of[i].amount;
    free(quotas.of);
    if (total && needed > total)
        return fail(error, "%s is too few: on these nodes the tasks need %s", count->label,
                    counted(needed, "GPU").text);
    return true;
}

static bool follow_host_list(const struct node_selection *selection, size_t tasks,
                             uint32_t node_of_rank[], struct error *error)
{
    const struct setting_value *asked = selection->options->value[SET_NODES];
    const size_t node_count = selection->share_count;
    if (is_explicit(asked) &&
        (node_count < MIN(asked->number, tasks) || node_count > asked->most_nodes))
        return fail(error, "%s contradicts %s, which puts the tasks on %s", asked->label,
                    selection->options->value[SET_NODELIST]->label,
                    counted(node_count, "node").text);
    for (size_t rank = 0; rank < tasks; rank++)
        node_of_rank[rank] = (uint32_t)selection->listed[rank];
    return true;
}

bool distribute(struct node_selection *selection, size_t tasks, uint32_t node_of_rank[],
                struct strings *notes, struct error *error)
{
    if (selection->options->distribution.nodes == ORDER_ARBITRARY) {
        if (!follow_host_list(selection, tasks, node_of_rank, error))
            return false;
    } else if (!distribute_tasks(selection, tasks, node_of_rank, notes, error)) {
        return false;
    }
    return distribute_gpus(selection, error);
}
