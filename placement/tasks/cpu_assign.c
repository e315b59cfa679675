#include "placement/tasks/cpu_assign.h"

#include "common/memory.h"
#include "placement/model/bitmap.h"
#include "placement/tasks/cpu_pool.h"

static enum order socket_order(const struct round *round)
{
    const struct terms *terms = round->seating->terms;
    /* As in srun, a narrowed step that fits into the threads of one core takes no second. */
    const bool fits_one_core = terms->narrowed && round_deals_threads(round) &&
                               !terms->of[SET_NTASKS_PER_CORE] &&
                               round->task_count * round->size <= round->seating->room->widest_core;
    if (terms->cpu_method == BIND_RANK || fits_one_core)
        return ORDER_BLOCK;
    return terms->distribution.sockets ? terms->distribution.sockets : ORDER_CYCLIC;
}

static bool deal(struct round *round, enum order order, size_t amount, hwloc_bitmap_t cpus)
{
    const size_t missing = pool_deal(round->pool, order, amount, cpus);
    if (missing && round->may_share) {
        pool_refill(round->pool, round->supply, cpus);
        pool_deal(round->pool, order, missing, cpus);
        round->shared = true;
    }
    return !missing || round->may_share;
}

static bool deal_tasks(struct round *round, size_t size)
{
    for (size_t task = 0; task < round->task_count; task++)
        if (!deal(round, socket_order(round), size, round->cpus[task]))
            return false;
    return true;
}

/* The size of the `index`th of `count` even slices of `whole`. */
static size_t slice(size_t whole, size_t count, size_t index)
{
    return (index + 1) * whole / count - index * whole / count;
}

/* Gives each socket tasks in proportion to its size. Says whether they can stay inside their
 * sockets and still get even shares. */
static bool apportion(const struct round *round, size_t quotas[])
{
    const struct pool *pool = round->pool;
    const size_t groups = pool_group_count(pool);
    const size_t limit = round->per_socket;
    for (size_t task = 0; task < round->task_count; task++) {
        size_t best = SIZE_MAX;
        for (size_t i = 0; i < groups; i++)
            if (quotas[i] < MIN(pool_group_size(pool, i), limit ? limit : SIZE_MAX) &&
                (best == SIZE_MAX || pool_group_size(pool, i) * (quotas[best] + 1) >
                                         pool_group_size(pool, best) * (quotas[i] + 1)))
                best = i;
        if (best == SIZE_MAX)
            return false;
        quotas[best]++;
    }
    const size_t share = pool_size(pool, NULL) / MAX(round->task_count, 1);
    for (size_t i = 0; i < groups && !limit; i++)
        if (pool_group_size(pool, i) < quotas[i] * share ||
            pool_group_size(pool, i) > quotas[i] * (share + 1))
            return false;
    return true;
}

static void share_within_sockets(struct round *round, const size_t quotas[])
{
    const size_t groups = pool_group_count(round->pool);
    size_t *seated = xcalloc(groups, sizeof *seated);
    for (size_t task = 0, group = 0; task < round->task_count; task++) {
        while (seated[group] == quotas[group])
            group = (group + 1) % groups;
        const size_t amount =
            slice(pool_group_size(round->pool, group), quotas[group], seated[group]++);
        pool_take_of_group(round->pool, group, amount, round->cpus[task]);
        if (socket_order(round) == ORDER_CYCLIC)
            group = (group + 1) % groups;
    }
    free(seated);
}

static bool share_evenly(struct round *round)
{
    const size_t whole = pool_size(round->pool, NULL), tasks = round->task_count;
    const enum order order = socket_order(round);
    if (tasks > whole)
        return false;
    size_t *quotas = xcalloc(pool_group_count(round->pool), sizeof *quotas);
    bool seated = true;
    if (order != ORDER_FCYCLIC && apportion(round, quotas))
        share_within_sockets(round, quotas);
    else
        for (size_t task = 0; seated && task < tasks; task++)
            seated = deal(round, order == ORDER_FCYCLIC ? order : ORDER_BLOCK,
                          slice(whole, tasks, task), round->cpus[task]);
    free(quotas);
    return seated;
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

/* Each home is split among the tasks of its GPU. A task with no home gets a share of the whole. */
static void share_homes(const struct round *round, size_t amounts[])
{
    const struct seating *seating = round->seating;
    const size_t tasks = round->task_count, whole = pool_size(round->pool, NULL);
    for (EACH_MEMBER(gpu, seating->step_gpus)) {
        const size_t home = pool_size(round->pool, round->homes[gpu]);
        size_t users = 0;
        for (size_t task = 0; task < tasks; task++)
            users += hwloc_bitmap_isset(seating->own_gpus[task], (unsigned)gpu) != 0;
        for (size_t task = 0, user = 0; user < users; task++)
            if (hwloc_bitmap_isset(seating->own_gpus[task], (unsigned)gpu))
                amounts[task] += slice(home, users, user++);
    }
    for (size_t task = 0; task < tasks; task++)
        if (amounts[task] == 0)
            amounts[task] = hwloc_bitmap_intersects(round->regions[task], round->supply)
                                ? 1
                                : MAX(whole / tasks, 1);
    trim(amounts, tasks, whole);
}

static size_t take_near(struct round *round, size_t task, hwloc_const_bitmap_t forbidden,
                        hwloc_const_bitmap_t spared, size_t amount)
{
    return pool_take_near(round->pool, round->regions[task], forbidden, spared, amount,
                          round->cpus[task]);
}

/* Every task serves itself from its own region before any strays: first to CPUs that are no
 * chosen GPU's home, then to any. Says whether all have enough. */
static bool serve(struct round *round, size_t missing[])
{
    const struct seating *seating = round->seating;
    for (size_t task = 0; task < round->task_count; task++)
        missing[task] =
            pool_take_in(round->pool, round->regions[task], missing[task], round->cpus[task]);
    if (!round->confined) {
        hwloc_bitmap_t chosen = bitmap_create(), held = bitmap_create();
        join_homes(round->homes, seating->step_gpus, chosen);
        join_homes(round->homes, seating->room->node->held.gpus, held);
        for (size_t task = 0; task < round->task_count; task++)
            missing[task] = take_near(round, task, chosen, held, missing[task]);
        for (size_t task = 0; task < round->task_count; task++)
            missing[task] = take_near(round, task, NULL, held, missing[task]);
        hwloc_bitmap_free(chosen);
        hwloc_bitmap_free(held);
    }
    for (size_t task = 0; task < round->task_count; task++)
        if (missing[task])
            return false;
    return true;
}

/* A task that must share does so in its own region, if that is large enough. */
static void share_region(struct round *round, size_t task, size_t missing)
{
    hwloc_const_bitmap_t region = round->regions[task];
    hwloc_bitmap_t cpus = round->cpus[task];
    missing = pool_take_in(round->pool, region, missing, cpus);
    if (missing) {
        pool_refill(round->pool, region, cpus);
        missing = pool_take_in(round->pool, region, missing, cpus);
    }
    if (missing && !round->confined)
        deal(round, ORDER_BLOCK, missing, cpus);
    round->shared = true;
}

static bool draw_from_regions(struct round *round)
{
    const size_t tasks = round->task_count;
    size_t *missing = xcalloc(tasks, sizeof *missing);
    const size_t whole = pool_size(round->pool, NULL);
    for (size_t task = 0; round->size && task < tasks; task++)
        missing[task] = MIN(round->size,
                            round->confined ? pool_size(round->pool, round->regions[task]) : whole);
    if (!round->size)
        share_homes(round, missing);
    const bool served = serve(round, missing);
    for (size_t task = 0; round->may_share && task < tasks; task++)
        if (missing[task])
            share_region(round, task, missing[task]);
    free(missing);
    return served || round->may_share;
}

static bool try_grain(struct round *round, enum grain grain, size_t run, bool may_share)
{
    const struct terms *terms = round->seating->terms;
    const bool by_domain = terms->cpu_method == BIND_DOMAINS ||
                           (terms->of[SET_HINT] && terms->number[SET_HINT] == HINT_MEMORY_BOUND);
    const struct pool_shape shape = {
        .grain = grain,
        .run = run,
        .groups = by_domain ? LEVEL_NUMA : terms->socket,
        .sockets = terms->socket,
        .tasks_per_socket = round->per_socket,
    };
    for (size_t task = 0; task < round->task_count; task++)
        hwloc_bitmap_zero(round->cpus[task]);
    round->may_share = may_share;
    round->shared = false;
    round->pool = pool_create(round->seating->machine, round->supply, &shape);
    const bool seated = round->regions ? draw_from_regions(round)
                        : round->size
                            ? deal_tasks(round, MIN(round->size, pool_size(round->pool, NULL)))
                            : share_evenly(round);
    pool_destroy(round->pool);
    return seated;
}

bool round_deals_threads(const struct round *round)
{
    const struct terms *terms = round->seating->terms;
    const size_t core = round->seating->room->widest_core;
    if (!round->size || round->counts_cores ||
        (terms->of[SET_NTASKS_PER_CORE] && round->size > core))
        return false;
    return terms->cpu_method == BIND_THREADS || terms->cpu_method == BIND_RANK ||
           terms->distribution.cores == ORDER_FCYCLIC;
}

bool round_play_as_asked(struct round *round, bool may_share)
{
    const enum order cores = round->seating->terms->distribution.cores;
    if (round->counts_cores || !round->size)
        return try_grain(round, GRAIN_CORES, 0, may_share);
    if (!round_deals_threads(round))
        return try_grain(round, GRAIN_ROUND_TO_CORES, 0, may_share);
    const size_t run = cores == ORDER_FCYCLIC ? 1 : cores == ORDER_CYCLIC ? round->size : 0;
    return try_grain(round, GRAIN_THREADS, run, may_share);
}

/* Gives the threads that no task has to the tasks on their cores, in turn. */
static void hand_out_siblings(struct round *round)
{
    hwloc_bitmap_t left = bitmap_copy(round->supply), siblings = bitmap_create();
    for (size_t task = 0; task < round->task_count; task++)
        hwloc_bitmap_andnot(left, left, round->cpus[task]);
    for (size_t before = SIZE_MAX; !hwloc_bitmap_iszero(left) && bitmap_size(left) < before;) {
        before = bitmap_size(left);
        for (size_t task = 0; task < round->task_count; task++) {
            hwloc_bitmap_copy(siblings, round->cpus[task]);
            machine_add_siblings(round->seating->machine, siblings);
            hwloc_bitmap_and(siblings, siblings, left);
            hwloc_bitmap_singlify(siblings);
            hwloc_bitmap_or(round->cpus[task], round->cpus[task], siblings);
            hwloc_bitmap_andnot(left, left, siblings);
        }
    }
    hwloc_bitmap_free(left);
    hwloc_bitmap_free(siblings);
}

void round_play(struct round *round)
{
    if (round_play_as_asked(round, round->counts_cores || round_deals_threads(round)))
        return;
    /* Cores have run out. Unless threads do too, every core gets a task before any gets two. */
    const size_t asked = round->size;
    round->size = MAX(asked, 1);
    const bool is_full = round->task_count * round->size >= bitmap_size(round->supply);
    try_grain(round, GRAIN_THREADS, is_full ? 0 : round->size, true);
    round->size = asked;
    round->split_cores = true;
    if (!asked)
        hand_out_siblings(round);
}
