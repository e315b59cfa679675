/* The pool is an array of units in the order in which they are to go: the machine's, or where the
 * third level of -m asks for it, one turn of every core before the next turn of any. Each way of
 * taking looks for the first free unit that suits it.
 *
 * Tasks that follow each other mostly have the same region, that of their GPU. So the pool keeps
 * what it found out about the last one. */
#include "placement/tasks/cpu_pool.h"

#include "common/memory.h"
#include "placement/model/bitmap.h"

struct pool_unit {
    size_t first, end; /* among the machine's CPUs, not all of which are in the pool */
    size_t weight;     /* what it counts for */
    size_t turn;       /* of its core's */
    size_t group, socket;
    bool taken;
    enum cpu_distance distance; /* from the pool's near_region; DISTANCE_COUNT if it is forbidden */
    size_t cost;                /* decides between equally near units */
};

struct pool_group {
    size_t size, left;
    size_t first_free; /* none of its units before this one is */
};

struct cpu_pool {
    const struct machine *machine;
    hwloc_const_bitmap_t cpus;
    size_t tasks_per_socket;
    size_t unit_count, group_count, socket_count;
    struct pool_unit *units;
    struct pool_group *groups;
    size_t *socket_tasks;
    size_t first_free; /* no unit before it is */
    size_t next_group;

    hwloc_bitmap_t last_region; /* of pool_take_in */
    size_t first_free_in_region;
    hwloc_bitmap_t near_region; /* of pool_take_near; empty if no unit's distance is known */
    hwloc_const_bitmap_t forbidden, spared;
};

static int compare_turns(const void *left, const void *right)
{
    const struct pool_unit *a = left, *b = right;
    if (a->turn != b->turn)
        return a->turn < b->turn ? -1 : 1;
    return (a->first > b->first) - (a->first < b->first);
}

static void make_units(struct cpu_pool *pool, const struct cpu_pool_shape *shape)
{
    const struct machine_cpu *last = NULL;
    for (size_t i = 0, thread = 0; i < pool->machine->cpu_count; i++) {
        const struct machine_cpu *cpu = &pool->machine->cpus[i];
        if (!hwloc_bitmap_isset(pool->cpus, cpu->number))
            continue;
        thread = last && last->core == cpu->core ? thread + 1 : 0;
        if (!last || cpu_place(cpu, shape->groups) != cpu_place(last, shape->groups))
            pool->group_count++;
        if (!last || cpu_place(cpu, shape->sockets) != cpu_place(last, shape->sockets))
            pool->socket_count++;
        last = cpu;
        if (thread == 0 || shape->granularity == UNIT_THREAD)
            pool->units[pool->unit_count++] = (struct pool_unit){
                .first = i,
                .turn = shape->run ? thread / shape->run : 0,
                .group = pool->group_count - 1,
                .socket = pool->socket_count - 1,
            };
        struct pool_unit *unit = &pool->units[pool->unit_count - 1];
        unit->end = i + 1;
        unit->weight = shape->granularity == UNIT_CORE ? 1 : unit->weight + 1;
    }
}

struct cpu_pool *pool_create(const struct machine *machine, hwloc_const_bitmap_t cpus,
                             const struct cpu_pool_shape *shape)
{
    struct cpu_pool *pool = xcalloc(1, sizeof *pool);
    *pool = (struct cpu_pool){
        .machine = machine,
        .cpus = cpus,
        .last_region = bitmap_create(),
        .near_region = bitmap_create(),
        .tasks_per_socket = shape->tasks_per_socket ? shape->tasks_per_socket : SIZE_MAX,
        .units = xreallocarray(NULL, bitmap_size(cpus), sizeof *pool->units),
    };
    make_units(pool, shape);
    if (shape->granularity == UNIT_THREAD && shape->run)
        qsort(pool->units, pool->unit_count, sizeof *pool->units, compare_turns);
    pool->groups = xcalloc(pool->group_count, sizeof *pool->groups);
    pool->socket_tasks = xcalloc(pool->socket_count, sizeof *pool->socket_tasks);
    for (size_t i = 0; i < pool->unit_count; i++) {
        struct pool_group *group = &pool->groups[pool->units[i].group];
        group->size += pool->units[i].weight;
        group->left = group->size;
    }
    return pool;
}

void pool_destroy(struct cpu_pool *pool)
{
    hwloc_bitmap_free(pool->last_region);
    hwloc_bitmap_free(pool->near_region);
    free(pool->units);
    free(pool->groups);
    free(pool->socket_tasks);
    free(pool);
}

static bool is_in(const struct cpu_pool *pool, const struct pool_unit *unit,
                  hwloc_const_bitmap_t region)
{
    return hwloc_bitmap_isset(region, pool->machine->cpus[unit->first].number);
}

void pool_refill(struct cpu_pool *pool, hwloc_const_bitmap_t region, hwloc_const_bitmap_t cpus)
{
    for (size_t i = 0; i < pool->unit_count; i++) {
        struct pool_unit *unit = &pool->units[i];
        if (unit->taken && is_in(pool, unit, region) && !is_in(pool, unit, cpus)) {
            unit->taken = false;
            pool->groups[unit->group].left += unit->weight;
            pool->groups[unit->group].first_free = 0;
            pool->first_free = MIN(pool->first_free, i);
        }
    }
    pool->first_free_in_region = 0;
    hwloc_bitmap_zero(pool->near_region);
    /* The limit on sockets outlasts a refill, for as long as it can be kept at all. */
    for (size_t i = 0; i < pool->socket_count; i++)
        if (pool->socket_tasks[i] < pool->tasks_per_socket)
            return;
    pool->tasks_per_socket = SIZE_MAX;
}

size_t pool_size(const struct cpu_pool *pool, hwloc_const_bitmap_t region)
{
    size_t size = 0;
    for (size_t i = 0; i < pool->unit_count; i++)
        if (!region || is_in(pool, &pool->units[i], region))
            size += pool->units[i].weight;
    return size;
}

size_t pool_group_count(const struct cpu_pool *pool)
{
    return pool->group_count;
}

size_t pool_group_size(const struct cpu_pool *pool, size_t group)
{
    return pool->groups[group].size;
}

/* A task counts against the socket of its first CPU. */
static bool can_take(const struct cpu_pool *pool, const struct pool_unit *unit,
                     hwloc_const_bitmap_t cpus)
{
    return !unit->taken && (pool->socket_tasks[unit->socket] < pool->tasks_per_socket ||
                            !hwloc_bitmap_iszero(cpus));
}

static size_t take(struct cpu_pool *pool, struct pool_unit *unit, size_t amount,
                   hwloc_bitmap_t cpus)
{
    if (hwloc_bitmap_iszero(cpus))
        pool->socket_tasks[unit->socket]++;
    for (size_t i = unit->first; i < unit->end; i++)
        if (hwloc_bitmap_isset(pool->cpus, pool->machine->cpus[i].number))
            hwloc_bitmap_set(cpus, pool->machine->cpus[i].number);
    unit->taken = true;
    pool->groups[unit->group].left -= unit->weight;
    while (pool->first_free < pool->unit_count && pool->units[pool->first_free].taken)
        pool->first_free++;
    return amount - MIN(amount, unit->weight);
}

size_t pool_take_in(struct cpu_pool *pool, hwloc_const_bitmap_t region, size_t amount,
                    hwloc_bitmap_t cpus)
{
    size_t *first = &pool->first_free_in_region;
    if (!hwloc_bitmap_isequal(region, pool->last_region)) {
        hwloc_bitmap_copy(pool->last_region, region);
        *first = pool->first_free;
    }
    while (*first < pool->unit_count &&
           (pool->units[*first].taken || !is_in(pool, &pool->units[*first], region)))
        ++*first;
    for (size_t i = *first; amount && i < pool->unit_count; i++) {
        struct pool_unit *unit = &pool->units[i];
        if (can_take(pool, unit, cpus) && is_in(pool, unit, region))
            amount = take(pool, unit, amount, cpus);
    }
    return amount;
}

static struct pool_unit *next_of_group(struct cpu_pool *pool, size_t group,
                                       hwloc_const_bitmap_t cpus)
{
    if (pool->groups[group].left == 0)
        return NULL;
    size_t *first = &pool->groups[group].first_free;
    while (pool->units[*first].group != group || pool->units[*first].taken)
        ++*first;
    for (size_t i = *first; i < pool->unit_count; i++)
        if (pool->units[i].group == group && can_take(pool, &pool->units[i], cpus))
            return &pool->units[i];
    return NULL;
}

size_t pool_take_of_group(struct cpu_pool *pool, size_t group, size_t amount, hwloc_bitmap_t cpus)
{
    for (struct pool_unit *unit; amount && (unit = next_of_group(pool, group, cpus));)
        amount = take(pool, unit, amount, cpus);
    return amount;
}

/* The first unit of the next group that has `wanted` left, or NULL. */
static struct pool_unit *next_in_cycle(struct cpu_pool *pool, size_t wanted,
                                       hwloc_const_bitmap_t cpus)
{
    for (size_t i = 0; i < pool->group_count; i++) {
        const size_t group = (pool->next_group + i) % pool->group_count;
        if (pool->groups[group].left < wanted)
            continue;
        struct pool_unit *unit = next_of_group(pool, group, cpus);
        if (unit) {
            pool->next_group = group + 1;
            return unit;
        }
    }
    return NULL;
}

size_t pool_take_in_order(struct cpu_pool *pool, enum distribution_order order, size_t amount,
                          hwloc_bitmap_t cpus)
{
    if (order == ORDER_BLOCK)
        return pool_take_in(pool, pool->cpus, amount, cpus);
    if (order == ORDER_CYCLIC) { /* a task stays within one socket if any has enough */
        const struct pool_unit *unit = next_in_cycle(pool, amount, cpus);
        if (unit)
            amount = pool_take_of_group(pool, unit->group, amount, cpus);
    }
    while (amount > 0) {
        struct pool_unit *unit = next_in_cycle(pool, 1, cpus);
        if (!unit)
            break;
        if (order == ORDER_FCYCLIC)
            amount = take(pool, unit, amount, cpus);
        else
            amount = pool_take_of_group(pool, unit->group, amount, cpus);
    }
    return amount;
}

/* Between equally near units, those after the region come first, then those before it backwards,
 * so that a task's CPUs stay in one run. */
static size_t detour(const struct cpu_pool *pool, const struct pool_unit *unit, size_t start)
{
    if (unit->first >= start)
        return unit->first - start;
    return pool->machine->cpu_count + start - unit->first;
}

/* Gives each free unit its distance and cost. */
static void measure_from(struct cpu_pool *pool, hwloc_const_bitmap_t region,
                         hwloc_const_bitmap_t forbidden, hwloc_const_bitmap_t spared)
{
    const struct machine *machine = pool->machine;
    hwloc_bitmap_copy(pool->near_region, region);
    pool->forbidden = forbidden;
    pool->spared = spared;
    size_t start = 0;
    while (start < machine->cpu_count && !hwloc_bitmap_isset(region, machine->cpus[start].number))
        start++;
    hwloc_bitmap_t *within = bitmaps_create(DISTANCE_COUNT);
    machine_find_surroundings(machine, region, within);
    for (size_t i = pool->first_free; i < pool->unit_count; i++) {
        struct pool_unit *unit = &pool->units[i];
        unit->distance = DISTANCE_COUNT;
        if (unit->taken || (forbidden && is_in(pool, unit, forbidden)))
            continue;
        unit->distance = FAR_AWAY;
        while (unit->distance > INSIDE && is_in(pool, unit, within[unit->distance - 1]))
            unit->distance--;
        unit->cost = detour(pool, unit, start);
        if (is_in(pool, unit, spared))
            unit->cost += 2 * machine->cpu_count; /* more than any detour */
    }
    bitmaps_destroy(within, DISTANCE_COUNT);
}

static bool is_nearer(const struct pool_unit *unit, const struct pool_unit *other)
{
    if (unit->distance != other->distance)
        return unit->distance < other->distance;
    return unit->cost < other->cost;
}

size_t pool_take_near(struct cpu_pool *pool, hwloc_const_bitmap_t region,
                      hwloc_const_bitmap_t forbidden, hwloc_const_bitmap_t spared, size_t amount,
                      hwloc_bitmap_t cpus)
{
    if (amount == 0 || pool->first_free == pool->unit_count)
        return amount;
    const bool is_measured = hwloc_bitmap_isequal(region, pool->near_region) &&
                             !hwloc_bitmap_iszero(region) && forbidden == pool->forbidden &&
                             spared == pool->spared;
    if (!is_measured)
        measure_from(pool, region, forbidden, spared);
    while (amount > 0) {
        struct pool_unit *best = NULL;
        for (size_t i = pool->first_free; i < pool->unit_count; i++) {
            struct pool_unit *unit = &pool->units[i];
            if (unit->distance < DISTANCE_COUNT && (!best || is_nearer(unit, best)) &&
                can_take(pool, unit, cpus))
                best = unit;
        }
        if (!best)
            break;
        amount = take(pool, best, amount, cpus);
    }
    return amount;
}
