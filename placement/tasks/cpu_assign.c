/* CPUs are handed out in trials, each of which starts from a fresh pool. The first uses the unit
 * that the options ask for, whole cores as a rule. If those run out, the next uses single threads,
 * and if these run out too, it refills the pool, so that tasks share.
 *
 * A trial goes one of three ways. Tasks that have regions, from a map or from their GPUs, draw from
 * those, and then from what is nearest. Tasks with a size go over the sockets in the order of -m.
 * Tasks with neither split the supply evenly, each within one socket if that comes out even. */
#include "placement/tasks/cpu_assign.h"

#include "common/memory.h"
#include "placement/model/bitmap.h"
#include "placement/request/srun_quirks.h"
#include "placement/tasks/cpu_pool.h"

static enum distribution_order socket_order(const struct cpu_assigner *assigner)
{
    const struct effective_options *options = assigner->assignment->options;
    if (options->cpu_method == BIND_RANK)
        return ORDER_BLOCK;
    if (assigns_threads(assigner) &&
        quirk_step_stays_on_one_core(options, assigner->task_count * assigner->size,
                                     assigner->assignment->capacity->threads_per_core))
        return ORDER_BLOCK;
    if (options->distribution.sockets == ORDER_DEFAULT)
        return ORDER_CYCLIC;
    return options->distribution.sockets;
}

static bool take_or_share(struct cpu_assigner *assigner, enum distribution_order order,
                          size_t amount, hwloc_bitmap_t cpus)
{
    const size_t missing = pool_take_in_order(assigner->pool, order, amount, cpus);
    if (missing && assigner->may_share) {
        pool_refill(assigner->pool, assigner->supply, cpus);
        pool_take_in_order(assigner->pool, order, missing, cpus);
        assigner->shared = true;
    }
    return !missing || assigner->may_share;
}

static bool assign_in_order(struct cpu_assigner *assigner, size_t size)
{
    const enum distribution_order order = socket_order(assigner);
    for (size_t task = 0; task < assigner->task_count; task++)
        if (!take_or_share(assigner, order, size, assigner->cpus[task]))
            return false;
    return true;
}

/* The size of the `index`th of `count` even slices of `whole`. */
static size_t slice(size_t whole, size_t count, size_t index)
{
    return (index + 1) * whole / count - index * whole / count;
}

/* The socket where one more task leaves each of its tasks most, or SIZE_MAX if all are full. */
static size_t least_crowded(const struct cpu_assigner *assigner, const size_t quotas[])
{
    const size_t groups = pool_group_count(assigner->pool);
    size_t best = SIZE_MAX, best_size = 0;
    for (size_t i = 0; i < groups; i++) {
        const size_t size = pool_group_size(assigner->pool, i);
        if (quotas[i] >= size || (assigner->per_socket && quotas[i] >= assigner->per_socket))
            continue;
        if (best == SIZE_MAX || size * (quotas[best] + 1) > best_size * (quotas[i] + 1)) {
            best = i;
            best_size = size;
        }
    }
    return best;
}

/* Gives each socket tasks in proportion to its size. Says whether they can stay inside their
 * sockets and still get even shares. */
static bool apportion(const struct cpu_assigner *assigner, size_t quotas[])
{
    const struct cpu_pool *pool = assigner->pool;
    for (size_t task = 0; task < assigner->task_count; task++) {
        const size_t socket = least_crowded(assigner, quotas);
        if (socket == SIZE_MAX)
            return false;
        quotas[socket]++;
    }
    if (assigner->per_socket) /* the limit comes before even shares */
        return true;
    const size_t share = pool_size(pool, NULL) / MAX(assigner->task_count, 1);
    for (size_t i = 0; i < pool_group_count(pool); i++) {
        const size_t size = pool_group_size(pool, i);
        if (size < quotas[i] * share || size > quotas[i] * (share + 1))
            return false;
    }
    return true;
}

static void share_within_sockets(struct cpu_assigner *assigner, const size_t quotas[])
{
    const size_t groups = pool_group_count(assigner->pool);
    size_t *assigned = xcalloc(groups, sizeof *assigned);
    for (size_t task = 0, group = 0; task < assigner->task_count; task++) {
        while (assigned[group] == quotas[group])
            group = (group + 1) % groups;
        const size_t amount =
            slice(pool_group_size(assigner->pool, group), quotas[group], assigned[group]++);
        pool_take_of_group(assigner->pool, group, amount, assigner->cpus[task]);
        if (socket_order(assigner) == ORDER_CYCLIC)
            group = (group + 1) % groups;
    }
    free(assigned);
}

static bool share_evenly(struct cpu_assigner *assigner)
{
    const size_t whole = pool_size(assigner->pool, NULL), tasks = assigner->task_count;
    const enum distribution_order order = socket_order(assigner);
    if (tasks > whole)
        return false;
    size_t *quotas = xcalloc(pool_group_count(assigner->pool), sizeof *quotas);
    bool assigned = true;
    if (order != ORDER_FCYCLIC && apportion(assigner, quotas))
        share_within_sockets(assigner, quotas);
    else
        for (size_t task = 0; assigned && task < tasks; task++)
            assigned = take_or_share(assigner, order == ORDER_FCYCLIC ? order : ORDER_BLOCK,
                                     slice(whole, tasks, task), assigner->cpus[task]);
    free(quotas);
    return assigned;
}

/* Lowers the largest amounts until together they fit into `whole`, but none below one. */
static void trim(size_t amounts[], size_t count, size_t whole)
{
    for (;;) {
        size_t sum = 0, largest = 0;
        for (size_t i = 0; i < count; i++) {
            sum += amounts[i];
            largest = MAX(largest, amounts[i]);
        }
        if (sum <= whole || largest == 1)
            return;
        for (size_t i = count; i-- > 0 && sum > whole;)
            if (amounts[i] == largest) {
                amounts[i]--;
                sum--;
            }
    }
}

/* The first task after `task` that has other GPUs. */
static size_t end_of_gpu_run(const struct node_assignment *assignment, size_t task)
{
    do
        task++;
    while (task < assignment->task_count && has_gpus_of_previous_task(assignment, task));
    return task;
}

/* A GPU's local CPUs are split among its tasks. A task whose GPUs have none in the supply gets a
 * share of the whole. */
static void share_local_cpus(const struct cpu_assigner *assigner, size_t amounts[])
{
    const struct node_assignment *assignment = assigner->assignment;
    const size_t tasks = assigner->task_count, whole = pool_size(assigner->pool, NULL);
    struct {
        size_t size, users, served;
    } *local = xcalloc(assignment->machine->gpu_count, sizeof *local);
    for (EACH_MEMBER(gpu, assignment->step_gpus))
        local[gpu].size = pool_size(assigner->pool, assigner->gpu_cpus[gpu]);
    for (size_t first = 0, end; first < tasks; first = end) {
        end = end_of_gpu_run(assignment, first);
        for (EACH_MEMBER(gpu, assignment->own_gpus[first]))
            local[gpu].users += end - first;
    }
    for (size_t first = 0, end; first < tasks; first = end) {
        end = end_of_gpu_run(assignment, first);
        for (EACH_MEMBER(gpu, assignment->own_gpus[first]))
            for (size_t task = first; task < end; task++)
                amounts[task] += slice(local[gpu].size, local[gpu].users, local[gpu].served++);
    }
    for (size_t task = 0; task < tasks; task++) {
        if (amounts[task] == 0 &&
            !hwloc_bitmap_intersects(assigner->regions[task], assigner->supply))
            amounts[task] = whole / tasks;
        amounts[task] = MAX(amounts[task], 1);
    }
    free(local);
    trim(amounts, tasks, whole);
}

static void take_near(struct cpu_assigner *assigner, hwloc_const_bitmap_t forbidden,
                      hwloc_const_bitmap_t spared, size_t missing[])
{
    const struct node_assignment *assignment = assigner->assignment;
    hwloc_const_bitmap_t region = NULL;
    const struct nearest_cpus *nearest = NULL;
    for (size_t task = 0; task < assigner->task_count; task++) {
        if (!missing[task])
            continue;
        if (!nearest || region != assigner->regions[task]) {
            region = assigner->regions[task];
            nearest = nearest_cpus_find(assignment->nearest_cpus, assignment->machine, region,
                                        forbidden, spared);
        }
        missing[task] =
            pool_take_near(assigner->pool, nearest, missing[task], assigner->cpus[task]);
    }
}

/* Every task takes from its own region before any goes outside: first to CPUs that are local to no
 * chosen GPU, then to any. Says whether all have enough. */
static bool take_from_regions(struct cpu_assigner *assigner, size_t missing[])
{
    const struct node_assignment *assignment = assigner->assignment;
    for (size_t task = 0; task < assigner->task_count; task++)
        missing[task] = pool_take_in(assigner->pool, assigner->regions[task], missing[task],
                                     assigner->cpus[task]);
    if (!assigner->confined) {
        hwloc_bitmap_t chosen = bitmap_create(), held = bitmap_create();
        add_cpus_of_gpus(assigner->gpu_cpus, assignment->step_gpus, chosen);
        add_cpus_of_gpus(assigner->gpu_cpus, assignment->node->held.gpus, held);
        take_near(assigner, chosen, held, missing);
        hwloc_bitmap_zero(chosen);
        take_near(assigner, chosen, held, missing);
        hwloc_bitmap_free(chosen);
        hwloc_bitmap_free(held);
    }
    for (size_t task = 0; task < assigner->task_count; task++)
        if (missing[task])
            return false;
    return true;
}

/* A task that must share does so in its own region, if that is large enough. */
static void share_region(struct cpu_assigner *assigner, size_t task, size_t missing)
{
    hwloc_const_bitmap_t region = assigner->regions[task];
    hwloc_bitmap_t cpus = assigner->cpus[task];
    missing = pool_take_in(assigner->pool, region, missing, cpus);
    if (missing) {
        pool_refill(assigner->pool, region, cpus);
        missing = pool_take_in(assigner->pool, region, missing, cpus);
    }
    if (missing && !assigner->confined)
        take_or_share(assigner, ORDER_BLOCK, missing, cpus);
    assigner->shared = true;
}

static bool assign_from_regions(struct cpu_assigner *assigner)
{
    const size_t tasks = assigner->task_count;
    size_t *missing = xcalloc(tasks, sizeof *missing);
    const size_t whole = pool_size(assigner->pool, NULL);
    for (size_t task = 0; assigner->size && task < tasks; task++) {
        size_t most = whole;
        if (assigner->confined)
            most = pool_size(assigner->pool, assigner->regions[task]);
        missing[task] = MIN(assigner->size, most);
    }
    if (!assigner->size)
        share_local_cpus(assigner, missing);
    const bool served = take_from_regions(assigner, missing);
    for (size_t task = 0; assigner->may_share && task < tasks; task++)
        if (missing[task])
            share_region(assigner, task, missing[task]);
    free(missing);
    return served || assigner->may_share;
}

static bool assign_units(struct cpu_assigner *assigner, enum granularity granularity, size_t run,
                         bool may_share)
{
    const struct effective_options *options = assigner->assignment->options;
    const bool by_domain =
        options->cpu_method == BIND_DOMAINS ||
        (options->value[SET_HINT] && options->number[SET_HINT] == HINT_MEMORY_BOUND);
    const struct cpu_pool_shape shape = {
        .granularity = granularity,
        .run = run,
        .groups = by_domain ? LEVEL_NUMA : options->socket,
        .sockets = options->socket,
        .tasks_per_socket = assigner->per_socket,
    };
    for (size_t task = 0; task < assigner->task_count; task++)
        hwloc_bitmap_zero(assigner->cpus[task]);
    assigner->may_share = may_share;
    assigner->shared = false;
    assigner->pool = pool_create(assigner->assignment->machine, assigner->supply, &shape);
    bool assigned;
    if (assigner->regions)
        assigned = assign_from_regions(assigner);
    else if (assigner->size)
        assigned = assign_in_order(assigner, MIN(assigner->size, pool_size(assigner->pool, NULL)));
    else
        assigned = share_evenly(assigner);
    pool_destroy(assigner->pool);
    return assigned;
}

bool assigns_threads(const struct cpu_assigner *assigner)
{
    const struct effective_options *options = assigner->assignment->options;
    const size_t core = assigner->assignment->capacity->threads_per_core;
    if (!assigner->size || assigner->counts_cores ||
        (options->value[SET_NTASKS_PER_CORE] && assigner->size > core))
        return false;
    return options->cpu_method == BIND_THREADS || options->cpu_method == BIND_RANK ||
           options->distribution.cores == ORDER_FCYCLIC;
}

bool assign_cpus_as_asked(struct cpu_assigner *assigner, bool may_share)
{
    const enum distribution_order cores = assigner->assignment->options->distribution.cores;
    if (assigner->counts_cores || !assigner->size)
        return assign_units(assigner, UNIT_CORE, 0, may_share);
    if (!assigns_threads(assigner))
        return assign_units(assigner, UNIT_CORE_OF_THREADS, 0, may_share);
    size_t run = 0;
    if (cores == ORDER_FCYCLIC)
        run = 1;
    else if (cores == ORDER_CYCLIC)
        run = assigner->size;
    return assign_units(assigner, UNIT_THREAD, run, may_share);
}

/* Gives the threads that no task has to the tasks on their cores, in turn. */
static void add_unused_siblings(struct cpu_assigner *assigner)
{
    hwloc_bitmap_t left = bitmap_copy(assigner->supply), siblings = bitmap_create();
    for (size_t task = 0; task < assigner->task_count; task++)
        hwloc_bitmap_andnot(left, left, assigner->cpus[task]);
    for (size_t before = SIZE_MAX; !hwloc_bitmap_iszero(left) && bitmap_size(left) < before;) {
        before = bitmap_size(left);
        for (size_t task = 0; task < assigner->task_count; task++) {
            hwloc_bitmap_copy(siblings, assigner->cpus[task]);
            machine_add_siblings(assigner->assignment->machine, siblings);
            hwloc_bitmap_and(siblings, siblings, left);
            hwloc_bitmap_singlify(siblings);
            hwloc_bitmap_or(assigner->cpus[task], assigner->cpus[task], siblings);
            hwloc_bitmap_andnot(left, left, siblings);
        }
    }
    hwloc_bitmap_free(left);
    hwloc_bitmap_free(siblings);
}

void assign_cpus(struct cpu_assigner *assigner)
{
    if (assign_cpus_as_asked(assigner, assigner->counts_cores || assigns_threads(assigner)))
        return;
    /* Cores have run out. Unless threads do too, every core gets a task before any gets two. */
    const size_t asked = assigner->size;
    assigner->size = MAX(asked, 1);
    const bool is_full = assigner->task_count * assigner->size >= bitmap_size(assigner->supply);
    assign_units(assigner, UNIT_THREAD, is_full ? 0 : assigner->size, true);
    assigner->size = asked;
    assigner->split_cores = true;
    if (!asked)
        add_unused_siblings(assigner);
}
