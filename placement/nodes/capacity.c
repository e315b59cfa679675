/* limit_at says what, if anything, stops so many tasks on a node. What they need only grows with
 * their number, so the most that fit are found by bisection. */
#include "placement/nodes/capacity.h"

#include "common/limits.h"
#include "common/memory.h"
#include "placement/model/bitmap.h"
#include "placement/model/divide.h"

static bool is_wanted_gpu(const struct effective_options *options, const struct machine_gpu *gpu)
{
    if (options->without_gpus)
        return false;
    if (!options->gpu_types)
        return true;
    const struct gpu_types *wanted = &options->gpu_types->gpus;
    for (size_t i = 0; i < wanted->count; i++)
        if (gpu_is_of_type(gpu, wanted->types[i].name))
            return true;
    return false;
}

static void find_usable(struct usable_resources *usable, const struct effective_options *options,
                        const struct node_capacity *capacity, const struct resources *free,
                        bool shares_cpus)
{
    const struct machine *machine = capacity->machine;
    struct resources *all = &usable->all;
    resources_init(all);
    resources_copy(all, capacity->held);
    if (free) {
        hwloc_bitmap_and(all->cpus, all->cpus, free->cpus);
        hwloc_bitmap_and(all->gpus, all->gpus, free->gpus);
        all->memory_mib = MIN(all->memory_mib, free->memory_mib);
    }
    if (capacity->earlier) {
        const struct resources *taken = &capacity->earlier->claim;
        if (!shares_cpus)
            hwloc_bitmap_andnot(all->cpus, all->cpus, taken->cpus);
        hwloc_bitmap_andnot(all->gpus, all->gpus, taken->gpus);
        all->memory_mib -= MIN(all->memory_mib, taken->memory_mib);
    }
    for (EACH_MEMBER(gpu, all->gpus))
        if (!is_wanted_gpu(options, &machine->gpus[gpu]))
            hwloc_bitmap_clr(all->gpus, (unsigned)gpu);
    usable->usable_cpus = bitmap_copy(all->cpus);
    /* Where CPUs are cores, one thread stands for each until tasks are bound. */
    const size_t threads = capacity->cpus_are_cores ? 1 : options->threads_per_core;
    machine_limit_threads(machine, threads, usable->usable_cpus);
    const bool is_all_own =
        usable != &capacity->own && hwloc_bitmap_isequal(all->cpus, capacity->own.all.cpus);
    usable->cores = is_all_own ? capacity->own.cores : machine_count_cores(machine, all->cpus);
    usable->threads = bitmap_size(usable->usable_cpus);
    usable->gpus = bitmap_size(all->gpus);
}

static size_t cpus_per_task(const struct effective_options *options,
                            const struct node_capacity *capacity)
{
    if (options->value[SET_CORES_PER_TASK])
        return options->number[SET_CORES_PER_TASK] * capacity->threads_per_core;
    return MAX(options->number[SET_CPUS_PER_TASK], 1);
}

static void measure_sockets(struct node_capacity *capacity, const struct effective_options *options)
{
    const struct machine *machine = capacity->machine;
    for (size_t i = 0; i < machine->cpu_count;) {
        const unsigned socket = cpu_place(&machine->cpus[i], options->socket);
        size_t own = 0, idle = 0;
        for (; i < machine->cpu_count && cpu_place(&machine->cpus[i], options->socket) == socket;
             i++) {
            own += hwloc_bitmap_isset(capacity->own.usable_cpus, machine->cpus[i].number) != 0;
            idle += hwloc_bitmap_isset(capacity->idle.usable_cpus, machine->cpus[i].number) != 0;
        }
        if (own > 0)
            capacity->socket_count++;
        if (idle == 0)
            continue;
        size_t tasks = options->number[SET_NTASKS_PER_SOCKET];
        if (!options->overcommit) /* a task larger than the socket counts where it begins */
            tasks = MIN(tasks, MAX(idle / cpus_per_task(options, capacity), 1));
        capacity->max_tasks_by_socket += tasks;
    }
}

/* Under --ntasks-per-core. A core of which the job has too few threads takes fewer tasks. */
static size_t max_tasks_by_core(const struct effective_options *options,
                                const struct node_capacity *capacity)
{
    const size_t per_core = options->number[SET_NTASKS_PER_CORE];
    const size_t size = cpus_per_task(options, capacity);
    size_t tasks = capacity->idle.cores * per_core;
    if (!options->overcommit && size <= capacity->threads_per_core) {
        hwloc_bitmap_t cpus = bitmap_copy(capacity->idle.usable_cpus);
        machine_limit_threads(capacity->machine, per_core * size, cpus);
        tasks = MIN(tasks, bitmap_size(cpus) / size);
        hwloc_bitmap_free(cpus);
    }
    return tasks;
}

size_t gpus_offered(const struct effective_options *options, const struct node_capacity *capacity)
{
    const struct setting_value *count = effective_gpu_count(options);
    if (!count || count->key == SET_GPUS)
        return capacity->own.gpus;
    size_t gpus = count->number;
    if (count->key == SET_GPUS_PER_SOCKET)
        gpus *= capacity->socket_count;
    return is_explicit(count) ? gpus : MIN(gpus, capacity->own.gpus);
}

/* What --gpus-per-task or --ntasks-per-gpu needs; 0 without them. */
static size_t gpus_for_tasks(const struct effective_options *options, size_t tasks)
{
    if (options->value[SET_NTASKS_PER_GPU])
        return divide_up(tasks, options->number[SET_NTASKS_PER_GPU]);
    return tasks * options->number[SET_GPUS_PER_TASK];
}

size_t gpus_needed(const struct effective_options *options, const struct node_capacity *capacity,
                   size_t tasks, size_t quota)
{
    const struct setting_value *count = effective_gpu_count(options);
    const size_t for_tasks = gpus_for_tasks(options, tasks);
    size_t offered = gpus_offered(options, capacity);
    if (count && count->key == SET_GPUS) {
        /* Each of the step's nodes has one of a total, if the total is firm or the node has any. */
        const size_t least = is_explicit(count) || offered > 0 ? 1 : 0;
        offered = quota ? quota : MAX(for_tasks, least);
    }
    if (is_explicit(count))
        return offered;
    if (for_tasks)
        return for_tasks;
    const struct gpu_binding binding = effective_gpu_binding(options);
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

size_t cpus_for_each_gpu(const struct effective_options *options,
                         const struct node_capacity *capacity, size_t tasks, size_t gpus)
{
    const size_t asked = options->number[SET_CPUS_PER_GPU];
    if (!asked || !gpus)
        return 0;
    if (is_explicit(options->value[SET_CPUS_PER_GPU]))
        return asked;
    const size_t enough = MAX(asked, divide_up(tasks, gpus));
    return MAX(MIN(enough, capacity->own.threads / gpus), 1);
}

size_t cpus_needed(const struct effective_options *options, const struct node_capacity *capacity,
                   size_t tasks, size_t gpus)
{
    const size_t for_gpus = gpus * cpus_for_each_gpu(options, capacity, tasks, gpus);
    if (for_gpus && !is_explicit(options->value[SET_CPUS_PER_GPU]))
        return MAX(MIN(for_gpus, capacity->own.threads), tasks);
    return MAX(for_gpus, tasks * cpus_per_task(options, capacity));
}

size_t cores_needed(const struct effective_options *options, const struct node_capacity *capacity,
                    size_t tasks)
{
    return tasks * divide_up(cpus_per_task(options, capacity), capacity->threads_per_core);
}

uint64_t memory_asked(const struct effective_options *options, const struct node_capacity *capacity,
                      size_t tasks, size_t gpus)
{
    const struct setting_value *memory = effective_memory(options);
    if (!memory)
        return 0;
    if (memory->key == SET_MEM)
        return memory->number;
    if (memory->key == SET_MEM_PER_GPU)
        return memory->number * MIN(gpus, MAX_GPUS);
    size_t cpus = capacity->own.threads;
    if (options->narrowed)
        cpus = MIN(cpus, cpus_needed(options, capacity, tasks, gpus));
    return memory->number * cpus;
}

uint64_t memory_needed(const struct effective_options *options,
                       const struct node_capacity *capacity, size_t tasks, size_t gpus)
{
    const uint64_t asked = memory_asked(options, capacity, tasks, gpus);
    const bool is_firm = is_explicit(effective_memory(options)) && capacity->held->memory_mib;
    return is_firm ? asked : MIN(asked, capacity->own.all.memory_mib);
}

static bool cpus_suffice(const struct effective_options *options,
                         const struct node_capacity *capacity, size_t tasks, size_t gpus,
                         bool overcommit)
{
    const bool all_idle = capacity->idle.threads == capacity->own.threads;
    if (capacity->idle.threads == 0 || (!options->narrowed && !all_idle))
        return false;
    if (overcommit && all_idle)
        return true;
    /* Tasks share a core when the job has no more, but not because another step is running. */
    const bool whole_cores =
        options->value[SET_CORES_PER_TASK] || options->number[SET_NTASKS_PER_CORE] == 1 ||
        options->needs_whole_cores || (!all_idle && options->cpu_method != BIND_THREADS);
    if (whole_cores && cores_needed(options, capacity, tasks) > capacity->idle.cores)
        return false;
    return options->value[SET_CORES_PER_TASK] ||
           cpus_needed(options, capacity, tasks, gpus) <= capacity->idle.threads;
}

static bool needs_some_gpu(const struct effective_options *options)
{
    const struct gpu_binding binding = effective_gpu_binding(options);
    return explicit_number(options, SET_CPUS_PER_GPU) ||
           explicit_number(options, SET_MEM_PER_GPU) ||
           (binding.method == BIND_LISTED && is_explicit(binding.cause));
}

static enum task_limit limit_at(const struct effective_options *options,
                                const struct node_capacity *capacity, size_t tasks, bool overcommit)
{
    if (options->value[SET_NTASKS_PER_NODE] && tasks > options->number[SET_NTASKS_PER_NODE])
        return LIMIT_PER_NODE;
    const size_t gpus = gpus_needed(options, capacity, tasks, 0);
    const struct usable_resources *supply =
        step_claims_gpus(options) ? &capacity->idle : &capacity->own;
    if (gpus > supply->gpus || (supply->gpus == 0 && needs_some_gpu(options)))
        return LIMIT_GPUS;
    if (gpus_for_tasks(options, tasks) > gpus)
        return LIMIT_COUNTED_GPUS;
    if (!cpus_suffice(options, capacity, tasks, gpus, overcommit))
        return LIMIT_CPUS;
    if (options->value[SET_NTASKS_PER_SOCKET] && tasks > capacity->max_tasks_by_socket)
        return LIMIT_PER_SOCKET;
    if (options->value[SET_NTASKS_PER_CORE] && tasks > capacity->max_tasks_by_core)
        return LIMIT_PER_CORE;
    const size_t most_gpus =
        gpus_for_tasks(options, tasks) ? gpus : gpus_offered(options, capacity);
    if (!overcommit && explicit_number(options, SET_CPUS_PER_GPU) &&
        tasks > most_gpus * options->number[SET_CPUS_PER_GPU])
        return LIMIT_CPUS_PER_GPU;
    if (memory_needed(options, capacity, tasks, gpus) > capacity->idle.all.memory_mib)
        return LIMIT_MEMORY;
    return tasks > MAX_TASKS_PER_NODE ? LIMIT_BUILT_IN : LIMIT_NONE;
}

static size_t most_tasks(const struct effective_options *options,
                         const struct node_capacity *capacity, bool overcommit)
{
    size_t fits = 0;
    size_t too_many = (overcommit ? MAX_TASKS_PER_NODE : capacity->idle.threads) + 1;
    while (fits + 1 < too_many) {
        const size_t middle = (fits + too_many) / 2;
        if (limit_at(options, capacity, middle, overcommit) == LIMIT_NONE)
            fits = middle;
        else
            too_many = middle;
    }
    return fits;
}

struct node_capacity *node_capacity_create(const struct effective_options *options,
                                           const struct node *node, const struct resources *free,
                                           const struct layout *earlier)
{
    struct node_capacity *capacity = xcalloc(1, sizeof *capacity);
    *capacity = (struct node_capacity){.machine = node->machine,
                                       .held = &node->held,
                                       .cpus_are_cores = node->cpus_are_cores,
                                       .earlier = earlier};
    /* Under --overcommit, a program that the earlier ones leave no CPU shares theirs. */
    const bool shares_cpus = options->overcommit && earlier &&
                             hwloc_bitmap_isincluded(node->held.cpus, earlier->claim.cpus);
    find_usable(&capacity->own, options, capacity, NULL, shares_cpus);
    find_usable(&capacity->idle, options, capacity, free, shares_cpus);
    capacity->threads_per_core =
        MAX(machine_most_threads(node->machine, capacity->own.usable_cpus), 1);
    if (options->value[SET_NTASKS_PER_SOCKET] || options->value[SET_GPUS_PER_SOCKET])
        measure_sockets(capacity, options);
    if (options->value[SET_NTASKS_PER_CORE])
        capacity->max_tasks_by_core = max_tasks_by_core(options, capacity);
    capacity->max_tasks_unshared = most_tasks(options, capacity, false);
    capacity->max_tasks = capacity->max_tasks_unshared;
    if (options->overcommit)
        capacity->max_tasks = most_tasks(options, capacity, true);
    capacity->limit = limit_at(options, capacity, capacity->max_tasks + 1, options->overcommit);
    return capacity;
}

void node_capacity_destroy(struct node_capacity *capacity)
{
    resources_free(&capacity->own.all);
    resources_free(&capacity->idle.all);
    hwloc_bitmap_free(capacity->own.usable_cpus);
    hwloc_bitmap_free(capacity->idle.usable_cpus);
    free(capacity);
}

const struct setting_value *limit_cause(const struct effective_options *options,
                                        enum task_limit limit)
{
    const struct setting_value *for_tasks = effective_gpus_for_tasks(options);
    const struct setting_value *count = effective_gpu_count(options);
    switch (limit) {
    case LIMIT_PER_NODE:
        return options->value[SET_NTASKS_PER_NODE];
    case LIMIT_PER_SOCKET:
        return options->value[SET_NTASKS_PER_SOCKET];
    case LIMIT_PER_CORE:
        return options->value[SET_NTASKS_PER_CORE];
    case LIMIT_GPUS:
        if (is_explicit(count) && !(count->key == SET_GPUS && for_tasks))
            return count;
        if (for_tasks)
            return for_tasks;
        if (explicit_number(options, SET_CPUS_PER_GPU))
            return options->value[SET_CPUS_PER_GPU];
        if (explicit_number(options, SET_MEM_PER_GPU))
            return options->value[SET_MEM_PER_GPU];
        return options->value[SET_GPU_BIND];
    case LIMIT_COUNTED_GPUS:
        return for_tasks;
    case LIMIT_CPUS:
        /* Under a limit of one task a core, tasks of one thread run out of cores first. */
        if (options->number[SET_NTASKS_PER_CORE] == 1 && options->number[SET_CPUS_PER_TASK] <= 1 &&
            !options->value[SET_CORES_PER_TASK] && !options->value[SET_CPUS_PER_GPU])
            return options->value[SET_NTASKS_PER_CORE];
        return effective_size(options);
    case LIMIT_CPUS_PER_GPU:
        return effective_size(options);
    case LIMIT_MEMORY:
        return effective_memory(options);
    default:
        return NULL;
    }
}
