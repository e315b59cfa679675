#include "placement/nodes/capacity.h"

#include "common/limits.h"
#include "common/memory.h"
#include "placement/model/bitmap.h"

#include <strings.h>

unsigned cpu_place(const struct machine_cpu *cpu, enum level level)
{
    return level == LEVEL_L3 ? cpu->l3 : level == LEVEL_NUMA ? cpu->numa : cpu->package;
}

/* A GPU whose type nobody reported passes for any: Slurm gave it to the job. */
bool gpu_is_of_type(const struct machine_gpu *gpu, const char *type)
{
    return !type || !gpu->type || strcasecmp(gpu->type, type) == 0;
}

void limit_threads(const struct machine *machine, size_t threads, hwloc_bitmap_t cpus)
{
    for (size_t i = 0, seen = 0; threads < MAX_CPUS && i < machine->cpu_count; i++) {
        const struct machine_cpu *cpu = &machine->cpus[i];
        if (i > 0 && cpu->core != cpu[-1].core)
            seen = 0;
        if (hwloc_bitmap_isset(cpus, cpu->number) && ++seen > threads)
            hwloc_bitmap_clr(cpus, cpu->number);
    }
}

static bool is_wanted_gpu(const struct terms *terms, const struct machine_gpu *gpu)
{
    for (size_t i = 0; terms->gpu_types && i < terms->gpu_types->gpus.count; i++)
        if (gpu_is_of_type(gpu, terms->gpu_types->gpus.types[i].name))
            return !terms->without_gpus;
    return !terms->gpu_types && !terms->without_gpus;
}

static void take_stock(struct stock *stock, const struct terms *terms, const struct room *room,
                       const struct resources *free, bool shares_cpus)
{
    const struct machine *machine = room->node->machine;
    struct resources *all = &stock->all;
    resources_init(all);
    resources_copy(all, &room->node->held);
    if (free) {
        hwloc_bitmap_and(all->cpus, all->cpus, free->cpus);
        hwloc_bitmap_and(all->gpus, all->gpus, free->gpus);
        all->memory_mib = MIN(all->memory_mib, free->memory_mib);
    }
    if (room->earlier) {
        const struct resources *taken = &room->earlier->claim;
        if (!shares_cpus)
            hwloc_bitmap_andnot(all->cpus, all->cpus, taken->cpus);
        hwloc_bitmap_andnot(all->gpus, all->gpus, taken->gpus);
        all->memory_mib -= MIN(all->memory_mib, taken->memory_mib);
    }
    for (EACH_MEMBER(gpu, all->gpus))
        if (!is_wanted_gpu(terms, &machine->gpus[gpu]))
            hwloc_bitmap_clr(all->gpus, (unsigned)gpu);
    stock->usable_cpus = bitmap_copy(all->cpus);
    limit_threads(machine, terms->threads_per_core, stock->usable_cpus);
    stock->cores = machine_count_cores(machine, all->cpus);
    stock->threads = bitmap_size(stock->usable_cpus);
    stock->gpus = bitmap_size(all->gpus);
}

static size_t divide_up(size_t dividend, size_t divisor)
{
    return (dividend + divisor - 1) / divisor;
}

static size_t cpus_per_task(const struct terms *terms, const struct room *room)
{
    if (terms->of[SET_CORES_PER_TASK])
        return terms->number[SET_CORES_PER_TASK] * room->widest_core;
    return MAX(terms->number[SET_CPUS_PER_TASK], 1);
}

static void measure_cores(struct room *room)
{
    const struct machine *machine = room->node->machine;
    room->widest_core = 1;
    for (size_t i = 0, threads = 0; i < machine->cpu_count; i++) {
        const struct machine_cpu *cpu = &machine->cpus[i];
        if (i > 0 && cpu->core != cpu[-1].core)
            threads = 0;
        threads += hwloc_bitmap_isset(room->own.usable_cpus, cpu->number) != 0;
        room->widest_core = MAX(room->widest_core, threads);
    }
}

static void measure_sockets(struct room *room, const struct terms *terms)
{
    const struct machine *machine = room->node->machine;
    const size_t per_socket = terms->number[SET_NTASKS_PER_SOCKET];
    for (size_t i = 0; i < machine->cpu_count;) {
        const unsigned socket = cpu_place(&machine->cpus[i], terms->socket);
        size_t own = 0, open = 0;
        for (; i < machine->cpu_count && cpu_place(&machine->cpus[i], terms->socket) == socket;
             i++) {
            own += hwloc_bitmap_isset(room->own.usable_cpus, machine->cpus[i].number) != 0;
            open += hwloc_bitmap_isset(room->open.usable_cpus, machine->cpus[i].number) != 0;
        }
        const size_t fitting =
            terms->overcommit ? per_socket : MAX(open / cpus_per_task(terms, room), 1);
        room->socket_count += own > 0;
        room->socket_capacity += open ? MIN(per_socket, fitting) : 0;
    }
}

/* Under --ntasks-per-core. A core of which the job has too few threads takes fewer tasks. */
static size_t core_capacity(const struct terms *terms, const struct room *room)
{
    const size_t per_core = terms->number[SET_NTASKS_PER_CORE], size = cpus_per_task(terms, room);
    size_t capacity = room->open.cores * per_core;
    if (!terms->overcommit && size <= room->widest_core) {
        hwloc_bitmap_t cpus = bitmap_copy(room->open.usable_cpus);
        limit_threads(room->node->machine, per_core * size, cpus);
        capacity = MIN(capacity, bitmap_size(cpus) / size);
        hwloc_bitmap_free(cpus);
    }
    return capacity;
}

size_t room_gpus_offered(const struct terms *terms, const struct room *room)
{
    const struct value *count = terms_gpu_count(terms);
    if (!count || count->key == SET_GPUS)
        return room->own.gpus;
    const size_t gpus = count->number * (count->key == SET_GPUS_PER_NODE ? 1 : room->socket_count);
    return is_typed(count) ? gpus : MIN(gpus, room->own.gpus);
}

/* What --gpus-per-task or --ntasks-per-gpu needs; 0 without them. */
static size_t gpus_for_tasks(const struct terms *terms, size_t tasks)
{
    if (terms->of[SET_NTASKS_PER_GPU])
        return divide_up(tasks, terms->number[SET_NTASKS_PER_GPU]);
    return tasks * terms->number[SET_GPUS_PER_TASK];
}

size_t room_gpus_needed(const struct terms *terms, const struct room *room, size_t tasks,
                        size_t quota)
{
    const struct value *count = terms_gpu_count(terms);
    const size_t for_tasks = gpus_for_tasks(terms, tasks);
    size_t offered = room_gpus_offered(terms, room);
    if (count && count->key == SET_GPUS)
        offered = quota ? quota : MAX(for_tasks, is_typed(count) || offered);
    if (is_typed(count))
        return offered;
    if (for_tasks)
        return for_tasks;
    const struct gpu_binding binding = terms_gpu_binding(terms);
    switch (binding.method) {
    case BIND_PER_TASK:
        return MIN(offered, tasks * binding.number);
    case BIND_SINGLE:
        return MIN(offered, divide_up(tasks, binding.number));
    case BIND_LISTED: /* the list may name more */
        return MIN(offered, 1);
    default:
        return offered;
    }
}

size_t room_cpus_per_gpu(const struct terms *terms, const struct room *room, size_t tasks,
                         size_t gpus)
{
    const size_t asked = terms->number[SET_CPUS_PER_GPU];
    if (!asked || !gpus)
        return 0;
    if (is_typed(terms->of[SET_CPUS_PER_GPU]))
        return asked;
    const size_t enough = MAX(asked, divide_up(tasks, gpus));
    return MAX(MIN(enough, room->own.threads / gpus), 1);
}

size_t room_cpus_needed(const struct terms *terms, const struct room *room, size_t tasks,
                        size_t gpus)
{
    const size_t for_gpus = gpus * room_cpus_per_gpu(terms, room, tasks, gpus);
    if (for_gpus && !is_typed(terms->of[SET_CPUS_PER_GPU]))
        return MAX(MIN(for_gpus, room->own.threads), tasks);
    return MAX(for_gpus, tasks * cpus_per_task(terms, room));
}

size_t room_cores_needed(const struct terms *terms, const struct room *room, size_t tasks)
{
    return tasks * divide_up(cpus_per_task(terms, room), room->widest_core);
}

uint64_t room_memory_asked(const struct terms *terms, const struct room *room, size_t tasks,
                           size_t gpus)
{
    const struct value *memory = terms_memory(terms);
    if (!memory || memory->key == SET_MEM)
        return memory ? memory->number : 0;
    if (memory->key == SET_MEM_PER_GPU)
        return memory->number * MIN(gpus, MAX_GPUS);
    const size_t cpus = terms->narrowed ? room_cpus_needed(terms, room, tasks, gpus) : MAX_CPUS;
    return memory->number * MIN(cpus, room->own.threads);
}

uint64_t room_memory_needed(const struct terms *terms, const struct room *room, size_t tasks,
                            size_t gpus)
{
    const uint64_t asked = room_memory_asked(terms, room, tasks, gpus);
    const bool stands = is_typed(terms_memory(terms)) && room->node->held.memory_mib;
    return stands ? asked : MIN(asked, room->own.all.memory_mib);
}

static bool cpus_suffice(const struct terms *terms, const struct room *room, size_t tasks,
                         size_t gpus, bool overcommit)
{
    const bool all_open = room->open.threads == room->own.threads;
    if (room->open.threads == 0 || (!terms->narrowed && !all_open))
        return false;
    if (overcommit && all_open)
        return true;
    /* Tasks share a core when the job has no more, but not because another step is running. */
    const bool whole_cores = terms->of[SET_CORES_PER_TASK] ||
                             terms->number[SET_NTASKS_PER_CORE] == 1 || terms->keeps_whole_cores ||
                             (!all_open && terms->cpu_method != BIND_THREADS);
    if (whole_cores && room_cores_needed(terms, room, tasks) > room->open.cores)
        return false;
    return terms->of[SET_CORES_PER_TASK] ||
           room_cpus_needed(terms, room, tasks, gpus) <= room->open.threads;
}

static bool needs_some_gpu(const struct terms *terms)
{
    const struct gpu_binding binding = terms_gpu_binding(terms);
    return terms_typed(terms, SET_CPUS_PER_GPU) || terms_typed(terms, SET_MEM_PER_GPU) ||
           (binding.method == BIND_LISTED && is_typed(binding.cause));
}

static enum limit limit_at(const struct terms *terms, const struct room *room, size_t tasks,
                           bool overcommit)
{
    if (terms->of[SET_NTASKS_PER_NODE] && tasks > terms->number[SET_NTASKS_PER_NODE])
        return LIMIT_PER_NODE;
    const size_t gpus = room_gpus_needed(terms, room, tasks, 0);
    const struct stock *supply = terms_claim_gpus(terms) ? &room->open : &room->own;
    if (MAX(gpus, needs_some_gpu(terms)) > supply->gpus)
        return LIMIT_GPUS;
    if (gpus_for_tasks(terms, tasks) > gpus)
        return LIMIT_COUNTED_GPUS;
    if (!cpus_suffice(terms, room, tasks, gpus, overcommit))
        return LIMIT_CPUS;
    if (terms->of[SET_NTASKS_PER_SOCKET] && tasks > room->socket_capacity)
        return LIMIT_PER_SOCKET;
    if (terms->of[SET_NTASKS_PER_CORE] && tasks > room->core_capacity)
        return LIMIT_PER_CORE;
    const size_t most_gpus = gpus_for_tasks(terms, tasks) ? gpus : room_gpus_offered(terms, room);
    if (!overcommit && terms_typed(terms, SET_CPUS_PER_GPU) &&
        tasks > most_gpus * terms->number[SET_CPUS_PER_GPU])
        return LIMIT_CPUS_PER_GPU;
    if (room_memory_needed(terms, room, tasks, gpus) > room->open.all.memory_mib)
        return LIMIT_MEMORY;
    return tasks > MAX_TASKS_PER_NODE ? LIMIT_BUILT_IN : LIMIT_NONE;
}

static size_t capacity_of(const struct terms *terms, const struct room *room, bool overcommit)
{
    size_t fits = 0;
    size_t too_many = (overcommit ? MAX_TASKS_PER_NODE : room->open.threads) + 1;
    while (fits + 1 < too_many) {
        const size_t middle = (fits + too_many) / 2;
        *(limit_at(terms, room, middle, overcommit) ? &too_many : &fits) = middle;
    }
    return fits;
}

struct room *room_create(const struct terms *terms, const struct node *node,
                         const struct resources *free, const struct layout *earlier)
{
    struct room *room = xcalloc(1, sizeof *room);
    *room = (struct room){.node = node, .earlier = earlier};
    const bool shares_cpus = terms->overcommit && earlier &&
                             hwloc_bitmap_isincluded(node->held.cpus, earlier->claim.cpus);
    take_stock(&room->own, terms, room, NULL, shares_cpus);
    take_stock(&room->open, terms, room, free, shares_cpus);
    measure_cores(room);
    if (terms->of[SET_NTASKS_PER_SOCKET] || terms->of[SET_GPUS_PER_SOCKET])
        measure_sockets(room, terms);
    if (terms->of[SET_NTASKS_PER_CORE])
        room->core_capacity = core_capacity(terms, room);
    room->unshared_capacity = capacity_of(terms, room, false);
    room->capacity = terms->overcommit ? capacity_of(terms, room, true) : room->unshared_capacity;
    room->limit = limit_at(terms, room, room->capacity + 1, terms->overcommit);
    return room;
}

void room_destroy(struct room *room)
{
    resources_free(&room->own.all);
    resources_free(&room->open.all);
    hwloc_bitmap_free(room->own.usable_cpus);
    hwloc_bitmap_free(room->open.usable_cpus);
    free(room);
}

const struct value *limit_cause(const struct terms *terms, enum limit limit)
{
    const struct value *for_tasks = terms_gpus_for_tasks(terms);
    const struct value *count = terms_gpu_count(terms);
    switch (limit) {
    case LIMIT_PER_NODE:
        return terms->of[SET_NTASKS_PER_NODE];
    case LIMIT_PER_SOCKET:
        return terms->of[SET_NTASKS_PER_SOCKET];
    case LIMIT_PER_CORE:
        return terms->of[SET_NTASKS_PER_CORE];
    case LIMIT_GPUS:
        if (is_typed(count) && !(count->key == SET_GPUS && for_tasks))
            return count;
        if (for_tasks)
            return for_tasks;
        if (terms_typed(terms, SET_CPUS_PER_GPU))
            return terms->of[SET_CPUS_PER_GPU];
        return terms->of[terms_typed(terms, SET_MEM_PER_GPU) ? SET_MEM_PER_GPU : SET_GPU_BIND];
    case LIMIT_COUNTED_GPUS:
        return for_tasks;
    case LIMIT_CPUS:
        /* Under a limit of one task a core, tasks of one thread run out of cores first. */
        if (terms->number[SET_NTASKS_PER_CORE] == 1 && terms->number[SET_CPUS_PER_TASK] <= 1 &&
            !terms->of[SET_CORES_PER_TASK] && !terms->of[SET_CPUS_PER_GPU])
            return terms->of[SET_NTASKS_PER_CORE];
        return terms_size(terms);
    case LIMIT_CPUS_PER_GPU:
        return terms_size(terms);
    case LIMIT_MEMORY:
        return terms_memory(terms);
    default:
        return NULL;
    }
}
