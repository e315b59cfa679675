#include "placement/tasks/cpu_pool.h"

#include "common/memory.h"
#include "placement/model/bitmap.h"
#include "placement/model/gpu_locality.h"
#include "placement/nodes/capacity.h"

struct unit {
    size_t first, end; /* among the machine's CPUs, not all of which are in the pool */
    size_t weight;     /* what it counts for */
    size_t turn;       /* of its core's */
    size_t group, socket;
    bool taken;
};

struct group {
    size_t size, left;
};

struct pool {
    const struct machine *machine;
    hwloc_const_bitmap_t cpus;
    size_t tasks_per_socket;
    size_t unit_count, group_count, socket_count;
    struct unit *units;
    struct group *groups;
    size_t *socket_tasks;
    size_t first_free; /* no unit before it is */
    size_t next_group;
};

static int compare_turns(const void *left, const void *right)
{
    const struct unit *a = left, *b = right;
    if (a->turn != b->turn)
        return a->turn < b->turn ? -1 : 1;
    return (a->first > b->first) - (a->first < b->first);
}

static void make_units(struct pool *pool, const struct pool_shape *shape)
{
    const struct machine_cpu *last = NULL;
    for (size_t i = 0, thread = 0; i < pool->machine->cpu_count; i++) {
        const struct machine_cpu *cpu = &pool->machine->cpus[i];
        if (!hwloc_bitmap_isset(pool->cpus, cpu->number))
            continue;
        thread = last && last->core == cpu->core ? thread + 1 : 0;
        pool->group_count +=
            !last || cpu_place(cpu, shape->groups) != cpu_place(last, shape->groups);
        pool->socket_count +=
            !last || cpu_place(cpu, shape->sockets) != cpu_place(last, shape->sockets);
        last = cpu;
        if (thread == 0 || shape->grain == GRAIN_THREADS)
            pool->units[pool->unit_count++] = (struct unit){
                .first = i,
                .turn = shape->run ? thread / shape->run : 0,
                .group = pool->group_count - 1,
                .socket = pool->socket_count - 1,
            };
        struct unit *unit = &pool->units[pool->unit_count - 1];
        unit->end = i + 1;
        unit->weight = shape->grain == GRAIN_CORES ? 1 : unit->weight + 1;
    }
}

struct pool *pool_create(const struct machine *machine, hwloc_const_bitmap_t cpus,
                         const struct pool_shape *shape)
{
    struct pool *pool = xcalloc(1, sizeof *pool);
    *pool = (struct pool){
        .machine = machine,
        .cpus = cpus,
        .tasks_per_socket = shape->tasks_per_socket ? shape->tasks_per_socket : SIZE_MAX,
        .units = xreallocarray(NULL, bitmap_size(cpus), sizeof *pool->units),
    };
    make_units(pool, shape);
    if (shape->grain == GRAIN_THREADS && shape->run)
        qsort(pool->units, pool->unit_count, sizeof *pool->units, compare_turns);
    pool->groups = xcalloc(pool->group_count, sizeof *pool->groups);
    pool->socket_tasks = xcalloc(pool->socket_count, sizeof *pool->socket_tasks);
    for (size_t i = 0; i < pool->unit_count; i++) {
        struct group *group = &pool->groups[pool->units[i].group];
        group->left = group->size += pool->units[i].weight;
    }
    return pool;
}

void pool_destroy(struct pool *pool)
{
    free(pool->units);
    free(pool->groups);
    free(pool->socket_tasks);
    free(pool);
}

static bool is_in(const struct pool *pool, const struct unit *unit, hwloc_const_bitmap_t region)
{
    return hwloc_bitmap_isset(region, pool->machine->cpus[unit->first].number);
}

void pool_refill(struct pool *pool, hwloc_const_bitmap_t region, hwloc_const_bitmap_t cpus)
{
    for (size_t i = 0; i < pool->unit_count; i++) {
        struct unit *unit = &pool->units[i];
        if (unit->taken && is_in(pool, unit, region) && !is_in(pool, unit, cpus)) {
            unit->taken = false;
            pool->groups[unit->group].left += unit->weight;
            pool->first_free = MIN(pool->first_free, i);
        }
    }
    /* The limit on sockets outlasts a refill, for as long as it can be kept at all. */
    for (size_t i = 0; i < pool->socket_count; i++)
        if (pool->socket_tasks[i] < pool->tasks_per_socket)
            return;
    pool->tasks_per_socket = SIZE_MAX;
}

size_t pool_size(const struct pool *pool, hwloc_const_bitmap_t region)
{
    size_t size = 0;
    for (size_t i = 0; i < pool->unit_count; i++)
        if (!region || is_in(pool, &pool->units[i], region))
            size += pool->units[i].weight;
    return size;
}

size_t pool_group_count(const struct pool *pool)
{
    return pool->group_count;
}

size_t pool_group_size(const struct pool *pool, size_t group)
{
    return pool->groups[group].size;
}

/* A task counts against the socket of its first CPU. */
static bool can_take(const struct pool *pool, const struct unit *unit, hwloc_const_bitmap_t cpus)
{
    return !unit->taken && (pool->socket_tasks[unit->socket] < pool->tasks_per_socket ||
                            !hwloc_bitmap_iszero(cpus));
}

static size_t take(struct pool *pool, struct unit *unit, size_t amount, hwloc_bitmap_t cpus)
{
    pool->socket_tasks[unit->socket] += hwloc_bitmap_iszero(cpus) != 0;
    for (size_t i = unit->first; i < unit->end; i++)
        if (hwloc_bitmap_isset(pool->cpus, pool->machine->cpus[i].number))
            hwloc_bitmap_set(cpus, pool->machine->cpus[i].number);
    unit->taken = true;
    pool->groups[unit->group].left -= unit->weight;
    while (pool->first_free < pool->unit_count && pool->units[pool->first_free].taken)
        pool->first_free++;
    return amount - MIN(amount, unit->weight);
}

size_t pool_take_in(struct pool *pool, hwloc_const_bitmap_t region, size_t amount,
                    hwloc_bitmap_t cpus)
{
    for (size_t i = pool->first_free; amount && i < pool->unit_count; i++) {
        struct unit *unit = &pool->units[i];
        if (can_take(pool, unit, cpus) && is_in(pool, unit, region))
            amount = take(pool, unit, amount, cpus);
    }
    return amount;
}

static struct unit *next_of_group(struct pool *pool, size_t group, hwloc_const_bitmap_t cpus)
{
    for (size_t i = pool->first_free; pool->groups[group].left && i < pool->unit_count; i++)
        if (pool->units[i].group == group && can_take(pool, &pool->units[i], cpus))
            return &pool->units[i];
    return NULL;
}

size_t pool_take_of_group(struct pool *pool, size_t group, size_t amount, hwloc_bitmap_t cpus)
{
    for (struct unit *unit; amount && (unit = next_of_group(pool, group, cpus));)
        amount = take(pool, unit, amount, cpus);
    return amount;
}

/* The first unit of the next group that has `wanted` left, or NULL. */
static struct unit *next_in_cycle(struct pool *pool, size_t wanted, hwloc_const_bitmap_t cpus)
{
    for (size_t i = 0; i < pool->group_count; i++) {
        const size_t group = (pool->next_group + i) % pool->group_count;
        struct unit *unit =
            pool->groups[group].left >= wanted ? next_of_group(pool, group, cpus) : NULL;
        if (unit) {
            pool->next_group = group + 1;
            return unit;
        }
    }
    return NULL;
}

size_t pool_deal(struct pool *pool, enum order order, size_t amount, hwloc_bitmap_t cpus)
{
    if (order == ORDER_BLOCK)
        return pool_take_in(pool, pool->cpus, amount, cpus);
    /* A task stays within one socket if any has room for it. */
    struct unit *unit = order == ORDER_FCYCLIC ? NULL : next_in_cycle(pool, amount, cpus);
    while (amount && (unit || (unit = next_in_cycle(pool, 1, cpus)))) {
        amount = order == ORDER_FCYCLIC ? take(pool, unit, amount, cpus)
                                        : pool_take_of_group(pool, unit->group, amount, cpus);
        unit = NULL;
    }
    return amount;
}

/* Between equally near units, those after the region come first, then those before it backwards,
 * so that a task's CPUs stay in one run. */
static size_t detour(const struct pool *pool, const struct unit *unit, size_t start)
{
    return unit->first >= start ? unit->first - start
                                : pool->machine->cpu_count + start - unit->first;
}

size_t pool_take_near(struct pool *pool, hwloc_const_bitmap_t region,
                      hwloc_const_bitmap_t forbidden, hwloc_const_bitmap_t spared, size_t amount,
                      hwloc_bitmap_t cpus)
{
    if (amount == 0 || pool->first_free == pool->unit_count)
        return amount;
    const struct machine *machine = pool->machine;
    size_t start = 0;
    while (start < machine->cpu_count && !hwloc_bitmap_isset(region, machine->cpus[start].number))
        start++;
    hwloc_bitmap_t *within = bitmaps_create(DISTANCE_COUNT);
    find_surroundings(machine, region, within);
    for (enum distance distance = INSIDE; amount && distance < DISTANCE_COUNT;) {
        struct unit *best = NULL;
        size_t lowest = SIZE_MAX;
        for (size_t i = pool->first_free; i < pool->unit_count; i++) {
            struct unit *unit = &pool->units[i];
            if (!can_take(pool, unit, cpus) || !is_in(pool, unit, within[distance]) ||
                (forbidden && is_in(pool, unit, forbidden)))
                continue;
            const size_t cost = (is_in(pool, unit, spared) ? 2 * machine->cpu_count : 0) +
                                detour(pool, unit, start);
            if (cost < lowest) {
                lowest = cost;
                best = unit;
            }
        }
        if (best)
            amount = take(pool, best, amount, cpus);
        else
            distance++;
    }
    bitmaps_destroy(within, DISTANCE_COUNT);
    return amount;
}
