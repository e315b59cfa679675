/* Stage 6: the step's CPUs on one node, and each task's own. Tasks get whole cores if there are
 * enough, then threads, and only then do they share. */
#include "placement/seating.h"

#include "common/memory.h"
#include "placement/pool.h"
#include "placement/refusal.h"
#include "placement/set.h"
#include "placement/words.h"

/* One go at handing CPUs to tasks. */
struct round {
    const struct seating *seating;
    size_t task_count;
    hwloc_bitmap_t *cpus;  /* the result, for each task */
    hwloc_bitmap_t supply; /* what they come out of */
    size_t size;           /* of a task; 0 for an even share */
    bool counts_cores;

    hwloc_bitmap_t *regions;     /* where each task wants to be, or NULL */
    bool confined;               /* it can be nowhere else */
    const hwloc_bitmap_t *homes; /* for each GPU */

    struct pool *pool;
    bool may_share, shared;
};

static enum order socket_order(const struct terms *terms)
{
    if (terms->cpu_method == BIND_RANK)
        return ORDER_BLOCK;
    return terms->distribution.sockets ? terms->distribution.sockets : ORDER_CYCLIC;
}

/* Where `order` and the pool have nothing more, it starts again. */
static bool refill(struct round *round)
{
    if (round->may_share) {
        pool_refill(round->pool);
        round->shared = true;
    }
    return round->may_share;
}

static bool deal(struct round *round, enum order order, size_t amount, hwloc_bitmap_t cpus)
{
    const size_t missing = pool_deal(round->pool, order, amount, cpus);
    if (missing && !refill(round))
        return false;
    if (missing)
        pool_deal(round->pool, order, missing, cpus);
    return true;
}

static bool deal_tasks(struct round *round, size_t size)
{
    for (size_t task = 0; task < round->task_count; task++)
        if (!deal(round, socket_order(round->seating->terms), size, round->cpus[task]))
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
    const size_t groups = pool_group_count(pool), share = pool_size(pool, NULL) / round->task_count;
    const size_t limit = round->seating->terms->number[SET_NTASKS_PER_SOCKET];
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
        if (socket_order(round->seating->terms) == ORDER_CYCLIC)
            group = (group + 1) % groups;
    }
    free(seated);
}

static bool share_evenly(struct round *round)
{
    const size_t whole = pool_size(round->pool, NULL), tasks = round->task_count;
    const enum order order = socket_order(round->seating->terms);
    if (tasks > whole)
        return deal_tasks(round, 1);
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

static void join_homes(const hwloc_bitmap_t *homes, hwloc_const_bitmap_t gpus, hwloc_bitmap_t cpus)
{
    for (EACH_MEMBER(gpu, gpus))
        hwloc_bitmap_or(cpus, cpus, homes[gpu]);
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
        hwloc_bitmap_t chosen = set_create(), held = set_create();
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

static size_t sum_of(const size_t amounts[], size_t count)
{
    size_t sum = 0;
    for (size_t i = 0; i < count; i++)
        sum += amounts[i];
    return sum;
}

static bool draw_from_regions(struct round *round)
{
    const size_t tasks = round->task_count;
    size_t *missing = xcalloc(tasks, sizeof *missing);
    for (size_t task = 0; round->size && task < tasks; task++)
        missing[task] =
            MIN(round->size, pool_size(round->pool, round->confined ? round->regions[task] : NULL));
    if (!round->size)
        share_homes(round, missing);
    bool served = serve(round, missing);
    for (size_t before = SIZE_MAX; !served && sum_of(missing, tasks) < before && refill(round);) {
        before = sum_of(missing, tasks);
        served = serve(round, missing);
    }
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
        .tasks_per_socket = round->cpus == round->seating->own_cpus && !round->confined
                                ? terms->number[SET_NTASKS_PER_SOCKET]
                                : 0,
    };
    for (size_t task = 0; task < round->task_count; task++)
        hwloc_bitmap_zero(round->cpus[task]);
    round->may_share = may_share;
    round->pool = pool_create(round->seating->machine, round->supply, &shape);
    const bool seated = round->regions ? draw_from_regions(round)
                        : round->size
                            ? deal_tasks(round, MIN(round->size, pool_size(round->pool, NULL)))
                            : share_evenly(round);
    pool_destroy(round->pool);
    return seated;
}

static bool deals_threads(const struct round *round)
{
    const struct terms *terms = round->seating->terms;
    const size_t core = round->seating->room->widest_core;
    if (!round->size || round->counts_cores ||
        (terms->of[SET_NTASKS_PER_CORE] && round->size > core))
        return false;
    return terms->cpu_method == BIND_THREADS || terms->cpu_method == BIND_RANK ||
           terms->distribution.cores == ORDER_FCYCLIC;
}

/* Fails only if `may_share` is false and the supply is too small. */
static bool play(struct round *round, bool may_share)
{
    const enum order cores = round->seating->terms->distribution.cores;
    const size_t size = MAX(round->size, 1);
    if (round->counts_cores)
        return try_grain(round, GRAIN_CORES, 0, may_share);
    if (deals_threads(round))
        return try_grain(round, GRAIN_THREADS,
                         cores == ORDER_FCYCLIC  ? 1
                         : cores == ORDER_CYCLIC ? size
                                                 : 0,
                         may_share);
    if (try_grain(round, round->size ? GRAIN_ROUND_TO_CORES : GRAIN_CORES, 0, false))
        return true;
    /* Cores have run out. Unless threads do too, every core gets a task before any gets two. */
    const bool is_full = round->task_count * size >= set_size(round->supply);
    return try_grain(round, GRAIN_THREADS, is_full || !round->size ? 0 : size, may_share);
}

/* Narrows the supply to what `count` stand-ins of `size` cores each would take of it. */
static void narrow_supply(struct round *round, size_t count, size_t size, hwloc_bitmap_t *regions)
{
    struct round trial = *round;
    trial.task_count = count;
    trial.cpus = sets_create(count);
    trial.size = size;
    trial.counts_cores = true;
    trial.regions = regions;
    play(&trial, true);
    hwloc_bitmap_zero(round->supply);
    for (size_t i = 0; i < count; i++)
        hwloc_bitmap_or(round->supply, round->supply, trial.cpus[i]);
    sets_destroy(trial.cpus, count);
}

/* Tasks with no GPU of their own, in a step that has only some of the node's GPUs, stay near. */
static void keep_near_step_gpus(struct round *round)
{
    const struct seating *seating = round->seating;
    const size_t core = seating->room->widest_core;
    const size_t cores_each = round->counts_cores ? round->size : (round->size + core - 1) / core;
    hwloc_bitmap_t homes = set_create(), held = set_create();
    join_homes(round->homes, seating->step_gpus, homes);
    hwloc_bitmap_and(held, homes, round->supply);
    const size_t cores = machine_count_cores(seating->machine, held);
    narrow_supply(round, 1, MAX(cores, round->task_count * cores_each), &homes);
    hwloc_bitmap_free(homes);
    hwloc_bitmap_free(held);
}

static void seat_tasks_without_regions(struct round *round)
{
    const struct seating *seating = round->seating;
    const struct terms *terms = seating->terms;
    if (round->size && !terms->of[SET_NTASKS_PER_SOCKET]) {
        const size_t gpus = set_size(seating->step_gpus);
        hwloc_bitmap_t whole = set_copy(round->supply);
        if (gpus && gpus < seating->machine->gpu_count)
            keep_near_step_gpus(round);
        /* As in srun, a narrowed step takes no more cores than its threads fill. */
        const size_t per_core = seating->room->widest_core / round->size;
        if (terms->narrowed && deals_threads(round) && per_core > 1 &&
            terms->distribution.cores <= ORDER_BLOCK && !terms->of[SET_NTASKS_PER_CORE])
            narrow_supply(round, (round->task_count + per_core - 1) / per_core, 1, NULL);
        const bool seated = set_size(round->supply) >= round->size && play(round, false);
        hwloc_bitmap_copy(round->supply, whole);
        hwloc_bitmap_free(whole);
        if (seated)
            return;
    }
    play(round, true);
}

/* --cpus-per-gpu: each GPU draws its CPUs as a task would. Returns them by GPU. */
static hwloc_bitmap_t *give_gpus_their_cpus(struct round *round, size_t size)
{
    const struct seating *seating = round->seating;
    const size_t count = set_size(seating->step_gpus);
    hwloc_bitmap_t *portions = sets_create(seating->homes.count);
    struct round trial = *round;
    trial.task_count = count;
    trial.size = size;
    trial.cpus = xcalloc(count, sizeof(hwloc_bitmap_t));
    trial.regions = xcalloc(count, sizeof(hwloc_bitmap_t));
    trial.confined = false;
    size_t i = 0;
    for (EACH_MEMBER(gpu, seating->step_gpus)) {
        trial.cpus[i] = portions[gpu];
        trial.regions[i++] = seating->homes.cpus[gpu];
    }
    play(&trial, true);
    hwloc_bitmap_zero(round->supply);
    join_homes(portions, seating->step_gpus, round->supply);
    free(trial.cpus);
    free(trial.regions);
    return portions;
}

static void seat_tasks(struct round *round)
{
    const struct seating *seating = round->seating;
    if (round->confined) {
        play(round, true);
    } else if (!round->size && round->task_count == 1) {
        hwloc_bitmap_copy(round->cpus[0], round->supply);
    } else if (seating->own_gpus) {
        round->regions = sets_create(round->task_count);
        for (size_t task = 0; task < round->task_count; task++)
            join_homes(round->homes, seating->own_gpus[task], round->regions[task]);
        play(round, true);
        sets_destroy(round->regions, round->task_count);
    } else {
        seat_tasks_without_regions(round);
    }
}

static size_t task_size(const struct terms *terms)
{
    if (terms->of[SET_CORES_PER_TASK])
        return terms->number[SET_CORES_PER_TASK];
    if (terms->of[SET_CPUS_PER_TASK])
        return terms->number[SET_CPUS_PER_TASK];
    const bool is_unbound = terms->cpu_method == BIND_UNSET || terms->cpu_method == BIND_NONE;
    return is_unbound && !terms->narrowed ? 0 : 1;
}

static void draw_cpus(struct seating *seating, size_t cpus_per_gpu)
{
    const struct terms *terms = seating->terms;
    struct round round = {
        .seating = seating,
        .task_count = seating->task_count,
        .cpus = seating->own_cpus,
        .supply = set_copy(seating->room->open.usable_cpus),
        .size = task_size(terms),
        .counts_cores = terms->of[SET_CORES_PER_TASK] != NULL,
        .regions = seating->regions,
        .confined = seating->regions != NULL,
        .homes = seating->homes.cpus,
    };
    if (terms->of[SET_NTASKS_PER_CORE] && !cpus_per_gpu && deals_threads(&round))
        limit_threads(seating->machine, terms->number[SET_NTASKS_PER_CORE] * round.size,
                      round.supply);
    hwloc_bitmap_t *portions = NULL;
    if (cpus_per_gpu && !round.confined) {
        round.homes = portions = give_gpus_their_cpus(&round, cpus_per_gpu);
        round.size = 0;
        hwloc_bitmap_copy(seating->step_cpus, round.supply);
    } else if (cpus_per_gpu) {
        round.size = MAX(cpus_per_gpu * set_size(seating->step_gpus) / round.task_count, 1);
    }
    seat_tasks(&round);
    seating->oversubscribed = round.shared;
    sets_destroy(portions, seating->homes.count);
    hwloc_bitmap_free(round.supply);
}

/* The capacity of a node was worked out before it had its part of --gpus. */
static bool check_cpus_per_gpu(const struct seating *seating, size_t each, struct error *error)
{
    const struct terms *terms = seating->terms;
    const struct room *room = seating->room;
    const size_t tasks = seating->task_count, gpus = set_size(seating->step_gpus);
    const struct value *asked = terms->of[SET_CPUS_PER_GPU];
    const bool may_share = terms->overcommit && room->open.threads == room->own.threads;
    if (!may_share && room_cpus_needed(terms, room, tasks, gpus) > room->open.threads)
        return fail_limit(error, terms, room, LIMIT_CPUS, tasks, gpus);
    if (!terms->overcommit && is_typed(asked) && tasks > each * gpus)
        return fail_limit(error, terms, room, LIMIT_CPUS_PER_GPU, tasks, gpus);
    if (each != asked->number)
        say_once(seating->notes, asked->label,
                 "using %zu on %s, where the job holds %s for %s and %s", each, room->node->name,
                 cores_and_threads(seating->machine, room->own.all.cpus).text,
                 counted(gpus, "GPU").text, counted(tasks, "task").text);
    return true;
}

bool choose_cpus(struct seating *seating, struct error *error)
{
    const struct terms *terms = seating->terms;
    const struct room *room = seating->room;
    const size_t tasks = seating->task_count, gpus = set_size(seating->step_gpus);
    size_t cpus_per_gpu = room_cpus_per_gpu(terms, room, tasks, gpus);
    if (cpus_per_gpu && !check_cpus_per_gpu(seating, cpus_per_gpu, error))
        return false;
    if (cpus_per_gpu && !terms->overcommit) /* a default that shrank still seats every task */
        cpus_per_gpu = MAX(cpus_per_gpu, (tasks + gpus - 1) / gpus);

    if (terms->cpu_method == BIND_LISTED)
        for (size_t task = 0; task < tasks; task++)
            hwloc_bitmap_copy(seating->own_cpus[task], seating->regions[task]);
    else
        draw_cpus(seating, cpus_per_gpu);

    for (size_t task = 0; task < tasks; task++)
        hwloc_bitmap_or(seating->step_cpus, seating->step_cpus, seating->own_cpus[task]);
    if (terms->narrowed)
        machine_add_siblings(seating->machine, seating->step_cpus);
    else
        hwloc_bitmap_copy(seating->step_cpus, room->own.usable_cpus);
    hwloc_bitmap_and(seating->step_cpus, seating->step_cpus, room->own.usable_cpus);
    return true;
}
