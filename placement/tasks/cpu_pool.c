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
    uint16_t first, end; /* among the machine's CPUs, not all of which are in the pool */
    uint16_t number;     /* the kernel's, of the first */
    uint16_t weight;     /* what it counts for */
    uint16_t turn;       /* of its core's */
    uint16_t group, socket;
    bool taken;
};
_Static_assert(MAX_CPUS <= UINT16_MAX, "a unit counts CPUs in 16 bits");

struct pool_group {
    size_t size, left;
    size_t first_free; /* none of its units before this one is */
};

struct cpu_pool {
    const struct machine *machine;
    hwloc_const_bitmap_t cpus;
    struct flat_cpuset flat_cpus;
    size_t tasks_per_socket;
    size_t unit_count, group_count, socket_count;
    struct pool_unit *units;
    struct pool_unit **unit_at; /* for each of the machine's CPUs, the unit that begins with it */
    struct pool_group *groups;
    size_t *socket_tasks;
    size_t first_free; /* no unit before it is */
    size_t next_group;

    hwloc_const_bitmap_t last_region; /* of pool_take_in */
    struct flat_cpuset flat_region;
    size_t first_free_in_region;
    const struct nearest_cpus *last_nearest; /* of pool_take_near */
    size_t first_free_nearest;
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
    struct pool_unit next = {0}, *unit = NULL;
    for (uint16_t i = 0, thread = 0; i < pool->machine->cpu_count; i++) {
        const struct machine_cpu *cpu = &pool->machine->cpus[i];
        if (!flat_cpuset_has(&pool->flat_cpus, cpu->number))
            continue;
        thread = last && last->core == cpu->core ? thread + 1 : 0;
        if (last && thread == 0) {
            next.group += cpu_place(cpu, shape->groups) != cpu_place(last, shape->groups);
            next.socket += cpu_place(cpu, shape->sockets) != cpu_place(last, shape->sockets);
        }
        last = cpu;
        if (thread == 0 || shape->granularity == UNIT_THREAD) {
            unit = &pool->units[pool->unit_count++];
            *unit = next;
            unit->first = i;
            unit->number = (uint16_t)cpu->number;
            unit->turn = shape->run ? (uint16_t)(thread / shape->run) : 0;
        }
        unit->end = i + 1;
        unit->weight = shape->granularity == UNIT_CORE ? 1 : unit->weight + 1;
    }
    pool->group_count = last ? (size_t)next.group + 1 : 0;
    pool->socket_count = last ? (size_t)next.socket + 1 : 0;
}

struct cpu_pool *pool_create(const struct machine *machine, hwloc_const_bitmap_t cpus,
                             const struct cpu_pool_shape *shape)
{
    struct cpu_pool *pool = xcalloc(1, sizeof *pool);
    pool->machine = machine;
    pool->cpus = cpus;
    flat_cpuset_fill(&pool->flat_cpus, cpus, machine->number_limit);
    pool->tasks_per_socket = shape->tasks_per_socket ? shape->tasks_per_socket : SIZE_MAX;
    pool->units = xreallocarray(NULL, bitmap_size(cpus), sizeof *pool->units);
    pool->unit_at = xcalloc(machine->cpu_count, sizeof(struct pool_unit *));
    make_units(pool, shape);
    if (shape->granularity == UNIT_THREAD && shape->run)
        qsort(pool->units, pool->unit_count, sizeof *pool->units, compare_turns);
    pool->groups = xcalloc(pool->group_count, sizeof *pool->groups);
    pool->socket_tasks = xcalloc(pool->socket_count, sizeof *pool->socket_tasks);
    for (size_t i = 0; i < pool->unit_count; i++) {
        struct pool_group *group = &pool->groups[pool->units[i].group];
        group->size += pool->units[i].weight;
        group->left = group->size;
        pool->unit_at[pool->units[i].first] = &pool->units[i];
    }
    return pool;
}

void pool_destroy(struct cpu_pool *pool)
{
    free(pool->unit_at);
    free(pool->units);
    free(pool->groups);
    free(pool->socket_tasks);
    free(pool);
}

void pool_refill(struct cpu_pool *pool, hwloc_const_bitmap_t region, hwloc_const_bitmap_t cpus)
{
    for (size_t i = 0; i < pool->unit_count; i++) {
        struct pool_unit *unit = &pool->units[i];
        if (unit->taken && hwloc_bitmap_isset(region, unit->number) &&
            !hwloc_bitmap_isset(cpus, unit->number)) {
            unit->taken = false;
            pool->groups[unit->group].left += unit->weight;
            pool->groups[unit->group].first_free = 0;
            pool->first_free = MIN(pool->first_free, i);
        }
    }
    pool->first_free_in_region = 0;
    pool->first_free_nearest = 0;
    /* The limit on sockets outlasts a refill, for as long as it can be kept at all. */
    for (size_t i = 0; i < pool->socket_count; i++)
        if (pool->socket_tasks[i] < pool->tasks_per_socket)
            return;
    pool->tasks_per_socket = SIZE_MAX;
}

size_t pool_size(const struct cpu_pool *pool, hwloc_const_bitmap_t region)
{
    struct flat_cpuset flat;
    flat_cpuset_fill(&flat, region ? region : pool->cpus, pool->machine->number_limit);
    size_t size = 0;
    for (size_t i = 0; i < pool->unit_count; i++)
        if (flat_cpuset_has(&flat, pool->units[i].number))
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
    if (pool->tasks_per_socket != SIZE_MAX && hwloc_bitmap_iszero(cpus))
        pool->socket_tasks[unit->socket]++;
    /* Backwards, since a bitmap grows to its highest member. */
    for (size_t i = unit->end; i-- > unit->first;)
        if (flat_cpuset_has(&pool->flat_cpus, pool->machine->cpus[i].number))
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
    if (region != pool->last_region) {
        pool->last_region = region;
        flat_cpuset_fill(&pool->flat_region, region, pool->machine->number_limit);
        *first = pool->first_free;
    }
    while (*first < pool->unit_count &&
           (pool->units[*first].taken ||
            !flat_cpuset_has(&pool->flat_region, pool->units[*first].number)))
        ++*first;
    for (size_t i = *first; amount && i < pool->unit_count; i++) {
        struct pool_unit *unit = &pool->units[i];
        if (can_take(pool, unit, cpus) && flat_cpuset_has(&pool->flat_region, unit->number))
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

size_t pool_take_near(struct cpu_pool *pool, const struct nearest_cpus *nearest, size_t amount,
                      hwloc_bitmap_t cpus)
{
    if (nearest != pool->last_nearest) {
        pool->last_nearest = nearest;
        pool->first_free_nearest = 0;
    }
    /* Once a task has a CPU, full sockets are open to it, so each search starts anew. */
    for (size_t i = pool->first_free_nearest; amount && i < nearest->count;) {
        struct pool_unit *unit = pool->unit_at[nearest->indexes[i]];
        if (unit && can_take(pool, unit, cpus)) {
            amount = take(pool, unit, amount, cpus);
            i = pool->first_free_nearest;
        } else if (i++ == pool->first_free_nearest && (!unit || unit->taken)) {
            pool->first_free_nearest = i;
        }
    }
    return amount;
}
