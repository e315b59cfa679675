/* The step's CPUs on one node, and each task's own. This file decides what each task may draw from,
 * and how much; cpu_assign.c hands it out. */
#include "placement/tasks/node_assignment.h"

#include "common/memory.h"
#include "placement/model/bitmap.h"
#include "placement/model/divide.h"
#include "placement/report/phrase.h"
#include "placement/report/refusal.h"
#include "placement/tasks/cpu_assign.h"
#include "placement/tasks/slot_sets.h"

/* Keeps the tasks inside `region`, if it is large enough. */
static bool assign_within(const struct cpu_assigner *assigner, hwloc_const_bitmap_t region)
{
    struct cpu_assigner trial = *assigner;
    trial.supply = bitmap_copy(region);
    hwloc_bitmap_and(trial.supply, trial.supply, assigner->supply);
    size_t amount = bitmap_size(trial.supply);
    if (assigner->counts_cores)
        amount = machine_count_cores(assigner->assignment->machine, trial.supply);
    const bool assigned =
        amount >= assigner->task_count * assigner->size && assign_cpus_as_asked(&trial, false);
    hwloc_bitmap_free(trial.supply);
    return assigned;
}

/* Tasks draw from the local CPUs of their own GPUs, or else of the step's. */
static void assign_near_gpus(struct cpu_assigner *assigner)
{
    const struct node_assignment *assignment = assigner->assignment;
    hwloc_bitmap_t *regions = xcalloc(assigner->task_count, sizeof(hwloc_bitmap_t));
    hwloc_bitmap_t local = bitmap_create();
    for (size_t task = 0; task < assigner->task_count; task++) {
        if (has_gpus_of_previous_task(assignment, task)) {
            regions[task] = regions[task - 1];
            continue;
        }
        hwloc_bitmap_zero(local);
        add_cpus_of_gpus(assigner->gpu_cpus, gpus_of_task(assignment, task), local);
        regions[task] = slot_sets_bitmap(assignment->sets, local);
    }
    hwloc_bitmap_free(local);
    if (assignment->own_gpus || !assign_within(assigner, regions[0])) {
        assigner->regions = regions;
        assign_cpus(assigner);
        assigner->regions = NULL;
    }
    free(regions);
    /* Tasks that stray can leave free only sockets that are at their limit. */
    if (assigner->shared && assigner->per_socket)
        assign_cpus(assigner);
}

/* --cpus-per-gpu: each GPU draws its CPUs as a task would. Returns them by GPU. */
static hwloc_bitmap_t *give_gpus_their_cpus(struct cpu_assigner *assigner, size_t size)
{
    const struct node_assignment *assignment = assigner->assignment;
    const size_t count = bitmap_size(assignment->step_gpus);
    hwloc_bitmap_t *portions = bitmaps_create(assignment->machine->gpu_locality.count);
    struct cpu_assigner trial = *assigner;
    trial.task_count = count;
    trial.size = size;
    trial.cpus = xcalloc(count, sizeof(hwloc_bitmap_t));
    trial.regions = xcalloc(count, sizeof(hwloc_bitmap_t));
    trial.per_socket = 0;
    size_t i = 0;
    for (EACH_MEMBER(gpu, assignment->step_gpus)) {
        trial.cpus[i] = portions[gpu];
        trial.regions[i++] = assignment->machine->gpu_locality.cpus[gpu];
    }
    assign_cpus(&trial);
    hwloc_bitmap_zero(assigner->supply);
    add_cpus_of_gpus(portions, assignment->step_gpus, assigner->supply);
    free(trial.cpus);
    free(trial.regions);
    return portions;
}

/* Even shares of fast and slow cores together would differ in speed. So where there is one of each
 * kind for every task, each kind is shared by itself. */
static bool share_each_kind_of_core(const struct cpu_assigner *assigner)
{
    const struct machine *machine = assigner->assignment->machine;
    const size_t tasks = assigner->task_count;
    struct cpu_assigner fast = *assigner, slow = *assigner;
    slow.supply = bitmap_create();
    machine_list_slow_cpus(machine, slow.supply);
    hwloc_bitmap_and(slow.supply, slow.supply, assigner->supply);
    fast.supply = bitmap_copy(assigner->supply);
    hwloc_bitmap_andnot(fast.supply, fast.supply, slow.supply);

    const bool is_possible = !hwloc_bitmap_iszero(slow.supply) &&
                             machine_count_cores(machine, slow.supply) >= tasks &&
                             machine_count_cores(machine, fast.supply) >= tasks;
    if (is_possible) {
        slow.cpus = bitmaps_create(tasks);
        assign_cpus(&fast);
        assign_cpus(&slow);
        for (size_t task = 0; task < tasks; task++)
            hwloc_bitmap_or(assigner->cpus[task], assigner->cpus[task], slow.cpus[task]);
        bitmaps_destroy(slow.cpus, tasks);
    }
    hwloc_bitmap_free(fast.supply);
    hwloc_bitmap_free(slow.supply);
    return is_possible;
}

static void assign_to_tasks(struct cpu_assigner *assigner)
{
    const struct node_assignment *assignment = assigner->assignment;
    const size_t gpus = bitmap_size(assignment->step_gpus);
    const bool has_some_gpus = gpus && gpus < assignment->machine->gpu_count;
    const bool is_alone = !assigner->size && assigner->task_count == 1;
    if (is_alone && !assigner->confined)
        hwloc_bitmap_copy(assigner->cpus[0], assigner->supply);
    else if (!assigner->confined && (assignment->own_gpus || (has_some_gpus && assigner->size)))
        assign_near_gpus(assigner);
    else if (assigner->size || assigner->per_socket || !share_each_kind_of_core(assigner))
        assign_cpus(assigner);
}

static size_t task_size(const struct effective_options *options)
{
    if (options->value[SET_CORES_PER_TASK])
        return options->number[SET_CORES_PER_TASK];
    if (options->value[SET_CPUS_PER_TASK])
        return options->number[SET_CPUS_PER_TASK];
    const bool is_unbound = options->cpu_method == BIND_UNSET || options->cpu_method == BIND_NONE;
    return is_unbound && !options->narrowed ? 0 : 1;
}

static void assign_from_supply(struct node_assignment *assignment, size_t cpus_per_gpu,
                               size_t per_socket)
{
    const struct effective_options *options = assignment->options;
    struct cpu_assigner assigner = {
        .assignment = assignment,
        .task_count = assignment->task_count,
        .cpus = assignment->own_cpus,
        .supply = bitmap_copy(assignment->capacity->idle.usable_cpus),
        .size = task_size(options),
        .counts_cores = options->value[SET_CORES_PER_TASK] != NULL,
        .per_socket = assignment->regions ? 0 : per_socket,
        .regions = assignment->regions,
        .confined = assignment->regions != NULL,
        .gpu_cpus = assignment->machine->gpu_locality.cpus,
    };
    if (options->value[SET_NTASKS_PER_CORE] && !cpus_per_gpu && assigns_threads(&assigner))
        machine_limit_threads(assignment->machine,
                              options->number[SET_NTASKS_PER_CORE] * assigner.size,
                              assigner.supply);
    hwloc_bitmap_t *portions = NULL;
    if (cpus_per_gpu && !assigner.confined) {
        assigner.gpu_cpus = portions = give_gpus_their_cpus(&assigner, cpus_per_gpu);
        assigner.size = 0;
        hwloc_bitmap_copy(assignment->step_cpus, assigner.supply);
    } else if (cpus_per_gpu) {
        assigner.size =
            MAX(cpus_per_gpu * bitmap_size(assignment->step_gpus) / assigner.task_count, 1);
    }
    assign_to_tasks(&assigner);
    assignment->oversubscribed = assigner.shared;
    assignment->split_cores = assigner.split_cores && assigner.size;
    bitmaps_destroy(portions, assignment->machine->gpu_locality.count);
    hwloc_bitmap_free(assigner.supply);
}

/* The CPUs that come with the GPUs may lie in too few sockets for the tasks. */
static bool assign_within_socket_limit(struct node_assignment *assignment, size_t cpus_per_gpu,
                                       struct error *error)
{
    const struct effective_options *options = assignment->options;
    const struct setting_value *limit = options->value[SET_NTASKS_PER_SOCKET];
    assign_from_supply(assignment, cpus_per_gpu, options->number[SET_NTASKS_PER_SOCKET]);
    if (!limit || !assignment->oversubscribed || options->overcommit || assignment->regions)
        return true;
    if (is_explicit(limit))
        return fail(error, "%s cannot be kept for %s with %s on %s. Try a higher limit",
                    limit->label, counted(assignment->task_count, "task").text,
                    effective_size(options) ? effective_size(options)->label : "these GPUs",
                    assignment->node->name);
    say_once(assignment->notes, limit->label, "it cannot be kept on %s", assignment->node->name);
    assign_from_supply(assignment, cpus_per_gpu, 0);
    return true;
}

/* The capacity of a node was worked out before it had its part of --gpus. */
static bool check_cpus_per_gpu(const struct node_assignment *assignment, size_t each,
                               struct error *error)
{
    const struct effective_options *options = assignment->options;
    const struct node_capacity *capacity = assignment->capacity;
    const size_t tasks = assignment->task_count, gpus = bitmap_size(assignment->step_gpus);
    const struct setting_value *asked = options->value[SET_CPUS_PER_GPU];
    const bool may_share = options->overcommit && capacity->idle.threads == capacity->own.threads;
    if (!may_share && cpus_needed(options, capacity, tasks, gpus) > capacity->idle.threads)
        return fail_limit(error, options, assignment->node, capacity, LIMIT_CPUS, tasks, gpus);
    if (!options->overcommit && is_explicit(asked) && tasks > each * gpus)
        return fail_limit(error, options, assignment->node, capacity, LIMIT_CPUS_PER_GPU, tasks,
                          gpus);
    if (each != asked->number)
        say_once(assignment->notes, asked->label,
                 "using %zu on %s, where the job holds %s for %s and %s", each,
                 assignment->node->name,
                 cores_and_threads(assignment->machine, capacity->own.all.cpus).text,
                 counted(gpus, "GPU").text, counted(tasks, "task").text);
    return true;
}

bool choose_cpus(struct node_assignment *assignment, struct error *error)
{
    const struct effective_options *options = assignment->options;
    const struct node_capacity *capacity = assignment->capacity;
    const size_t tasks = assignment->task_count, gpus = bitmap_size(assignment->step_gpus);
    size_t cpus_per_gpu = cpus_for_each_gpu(options, capacity, tasks, gpus);
    if (cpus_per_gpu && !check_cpus_per_gpu(assignment, cpus_per_gpu, error))
        return false;
    /* A default that shrank still has a CPU for each task. */
    if (cpus_per_gpu && !options->overcommit)
        cpus_per_gpu = MAX(cpus_per_gpu, divide_up(tasks, gpus));

    if (options->cpu_method == BIND_LISTED)
        for (size_t task = 0; task < tasks; task++)
            hwloc_bitmap_copy(assignment->own_cpus[task], assignment->regions[task]);
    else if (!assign_within_socket_limit(assignment, cpus_per_gpu, error))
        return false;

    if (!options->narrowed) {
        hwloc_bitmap_copy(assignment->step_cpus, capacity->own.usable_cpus);
        return true;
    }
    for (size_t task = 0; task < tasks; task++)
        hwloc_bitmap_or(assignment->step_cpus, assignment->step_cpus, assignment->own_cpus[task]);
    machine_add_siblings(assignment->machine, assignment->step_cpus);
    hwloc_bitmap_and(assignment->step_cpus, assignment->step_cpus, capacity->own.usable_cpus);
    return true;
}
