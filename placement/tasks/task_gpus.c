/* The step's GPUs on one node, and each task's own. There are three ways:
 *
 *   - a list in --gpu-bind names each task's, and the step has their union;
 *   - --cpu-bind has fixed each task's CPUs, and GPUs are matched to those, nearest first;
 *   - otherwise the step takes the lowest free GPUs that its options allow, and tasks divide them
 * in the order of their local CPUs, so that ranks rise with cores. */
#include "placement/tasks/node_assignment.h"

#include "common/memory.h"
#include "placement/model/bitmap.h"
#include "placement/model/divide.h"
#include "placement/report/phrase.h"
#include "placement/request/srun_quirks.h"

static hwloc_const_bitmap_t supply_of(const struct node_assignment *assignment)
{
    const struct node_capacity *capacity = assignment->capacity;
    return step_claims_gpus(assignment->options) ? capacity->idle.all.gpus : capacity->own.all.gpus;
}

static unsigned socket_of_gpu(const struct node_assignment *assignment, int gpu)
{
    return cpu_place(&assignment->machine->cpus[assignment->machine->gpu_locality.start[gpu]],
                     assignment->options->socket);
}

/* Adds the lowest members of `from` until `set` has `size`, and says whether it does. */
static bool fill(hwloc_bitmap_t set, hwloc_const_bitmap_t from, size_t size)
{
    for (EACH_MEMBER(member, from))
        if (bitmap_size(set) < size)
            hwloc_bitmap_set(set, (unsigned)member);
    return bitmap_size(set) >= size;
}

static bool mixes_types(const struct setting_value *value)
{
    return is_explicit(value) && value->gpus.count > 1;
}

/* Adds to `set` what `value` asks of each type, `times` over, lowest first out of `from`. */
static bool add_by_type(const struct node_assignment *assignment, const struct setting_value *value,
                        size_t times, hwloc_const_bitmap_t from, hwloc_bitmap_t set)
{
    size_t missing = 0;
    for (size_t i = 0; i < value->gpus.count && !missing; i++) {
        missing = value->gpus.types[i].gpus * times;
        for (EACH_MEMBER(gpu, from))
            if (missing && !hwloc_bitmap_isset(set, (unsigned)gpu) &&
                gpu_is_of_type(&assignment->machine->gpus[gpu], value->gpus.types[i].name)) {
                hwloc_bitmap_set(set, (unsigned)gpu);
                missing--;
            }
    }
    return !missing;
}

static void list_gpus_of_socket(const struct node_assignment *assignment, unsigned socket,
                                hwloc_bitmap_t gpus)
{
    hwloc_bitmap_zero(gpus);
    for (EACH_MEMBER(gpu, supply_of(assignment)))
        if (socket_of_gpu(assignment, gpu) == socket)
            hwloc_bitmap_set(gpus, (unsigned)gpu);
}

static bool pick_per_socket(struct node_assignment *assignment, const struct setting_value *value,
                            struct error *error)
{
    const struct machine *machine = assignment->machine;
    hwloc_bitmap_t sockets = bitmap_create(), there = bitmap_create();
    for (size_t i = 0; i < machine->cpu_count; i++)
        if (hwloc_bitmap_isset(assignment->capacity->own.all.cpus, machine->cpus[i].number))
            hwloc_bitmap_set(sockets, cpu_place(&machine->cpus[i], assignment->options->socket));
    bool picked = true;
    for (EACH_MEMBER(socket, sockets)) {
        list_gpus_of_socket(assignment, (unsigned)socket, there);
        if (!add_by_type(assignment, value, 1, there, assignment->step_gpus) &&
            is_explicit(value) && picked)
            picked = fail(error,
                          "%s: in socket %d of %s the job holds CPUs and %s that will do. "
                          "Try --gpus-per-node",
                          value->label, socket, assignment->node->name,
                          counted(bitmap_size(there), "GPU").text);
    }
    hwloc_bitmap_free(sockets);
    hwloc_bitmap_free(there);
    return picked;
}

/* Tasks follow their GPUs, so under --ntasks-per-socket the GPUs must be spread as well. */
static void pick_within_socket_limit(struct node_assignment *assignment, size_t wanted)
{
    assert(assignment->task_count > 0);
    const size_t tasks = assignment->options->number[SET_NTASKS_PER_SOCKET];
    const size_t most = MAX(tasks * wanted / assignment->task_count, 1);
    for (EACH_MEMBER(gpu, supply_of(assignment))) {
        size_t neighbours = 0;
        for (EACH_MEMBER(picked, assignment->step_gpus))
            neighbours += socket_of_gpu(assignment, picked) == socket_of_gpu(assignment, gpu);
        if (neighbours < most && bitmap_size(assignment->step_gpus) < wanted)
            hwloc_bitmap_set(assignment->step_gpus, (unsigned)gpu);
    }
}

/* Whether the options say more about the step's GPUs than how many they are. */
static bool chooses_by_type_or_socket(const struct effective_options *options)
{
    return mixes_types(options->gpu_types) || explicit_number(options, SET_GPUS_PER_SOCKET);
}

static bool pick_step_gpus(struct node_assignment *assignment, size_t wanted, struct error *error)
{
    const struct effective_options *options = assignment->options;
    const struct setting_value *per_socket = options->value[SET_GPUS_PER_SOCKET],
                               *mix = options->gpu_types;
    if (per_socket && wanted == gpus_offered(options, assignment->capacity)) {
        if (!pick_per_socket(assignment, per_socket, error))
            return false;
    } else if (mixes_types(mix)) {
        const size_t times = mix->key == SET_GPUS_PER_TASK ? assignment->task_count : 1;
        if (!add_by_type(assignment, mix, times, supply_of(assignment), assignment->step_gpus))
            return fail(error, "%s: on %s the job holds too few GPUs of one of these types",
                        mix->label, assignment->node->name);
    } else if (options->value[SET_NTASKS_PER_SOCKET]) {
        pick_within_socket_limit(assignment, wanted);
    }
    if (!fill(assignment->step_gpus, supply_of(assignment), wanted))
        return fail(error, "other steps use the GPUs of %s", assignment->node->name);
    return true;
}

/* A list numbers GPUs over the whole node, or else counts the job's own from 0. */
static bool read_list(struct node_assignment *assignment, const struct setting_value *bind,
                      struct error *error)
{
    hwloc_const_bitmap_t held = assignment->node->held.gpus;
    const bool is_relative =
        quirk_gpu_list_is_relative(&bind->binding, assignment->task_count, held);
    for (size_t task = 0; task < assignment->task_count; task++)
        for (EACH_MEMBER(gpu, bind_option_entry(&bind->binding, task))) {
            if (is_relative && (size_t)gpu >= bitmap_size(held))
                return fail(error,
                            "%s does not fit %s, where the job holds GPUs %s. Name only "
                            "those, or count them from 0",
                            bind->label, assignment->node->name, members(held).text);
            hwloc_bitmap_set(assignment->own_gpus[task],
                             is_relative ? bitmap_member(held, (size_t)gpu) : (unsigned)gpu);
        }
    return true;
}

/* A count of GPUs trims the lists, in the order of ranks, but leaves no task without a GPU.
 * Such a task adds one to the step, unless the count is `firm`. */
static void trim_lists(struct node_assignment *assignment, size_t wanted, bool firm)
{
    hwloc_bitmap_t step = assignment->step_gpus;
    for (size_t task = 0; task < assignment->task_count; task++) {
        hwloc_bitmap_t own = assignment->own_gpus[task];
        fill(step, own, wanted);
        if (!hwloc_bitmap_intersects(own, step) && firm)
            hwloc_bitmap_only(own, bitmap_member(step, task % wanted));
        else if (!hwloc_bitmap_intersects(own, step))
            fill(step, own, bitmap_size(step) + 1);
        hwloc_bitmap_and(own, own, step);
    }
}

static bool bind_listed(struct node_assignment *assignment, const struct setting_value *bind,
                        size_t wanted, struct error *error)
{
    const struct effective_options *options = assignment->options;
    const bool firm = is_explicit(effective_gpu_count(options));
    const struct setting_value *count =
        firm ? effective_gpu_count(options) : effective_gpus_for_tasks(options);
    hwloc_bitmap_t step = assignment->step_gpus;
    if (!read_list(assignment, bind, error))
        return false;
    for (size_t task = 0; task < assignment->task_count; task++)
        hwloc_bitmap_or(step, step, assignment->own_gpus[task]);
    const size_t listed = bitmap_size(step);
    if (count && listed > wanted) {
        if (firm && is_explicit(bind))
            return fail_contradiction(error, bind, count);
        hwloc_bitmap_zero(step);
        trim_lists(assignment, wanted, firm);
        if (bitmap_size(step) < listed)
            say_once(assignment->notes, bind->label,
                     "some tasks get fewer GPUs or others, because of %s", count->label);
    }
    if (!hwloc_bitmap_isincluded(step, supply_of(assignment)))
        return fail(error, "%s names GPUs %s of %s, but this program can use only %s", bind->label,
                    members(step).text, assignment->node->name,
                    members(supply_of(assignment)).text);
    fill(step, supply_of(assignment), wanted);
    return true;
}

/* How the tasks divide GPUs among themselves. */
struct gpu_division {
    size_t gpus; /* that some task gets */
    size_t each;
};

static struct gpu_division divide(const struct gpu_binding *binding, size_t tasks, size_t gpus)
{
    assert(tasks > 0);
    switch (binding->method) {
    case BIND_PER_TASK:
        return (struct gpu_division){MIN(gpus, tasks * binding->number),
                                     MIN(gpus, binding->number)};
    case BIND_SINGLE:
        return (struct gpu_division){MIN(gpus, divide_up(tasks, binding->number)), 1};
    case BIND_CLOSEST:
        return (struct gpu_division){gpus, MAX(gpus / tasks, 1)};
    default:
        return (struct gpu_division){MIN(gpus, tasks), 1};
    }
}

/* Where the task's GPUs begin among those that are divided. They form lots of `each`, which tasks
 * share if there are too few. */
static size_t first_gpu_of(const struct node_assignment *assignment,
                           const struct gpu_binding *binding, struct gpu_division division,
                           size_t task)
{
    const size_t tasks = assignment->task_count;
    const size_t lots = division.gpus / division.each;
    assert(lots > 0);
    if (binding->method == BIND_CLOSEST && tasks <= division.gpus)
        return task * division.gpus / tasks;
    const bool round_robin = binding->method == BIND_LOCAL_RANK || tasks <= lots ||
                             assignment->options->distribution.sockets >= ORDER_CYCLIC;
    size_t lot;
    if (round_robin)
        lot = task % lots;
    else if (binding->method == BIND_SINGLE)
        lot = task / binding->number % lots;
    else
        lot = task * lots / tasks;
    return lot * division.each;
}

static void bind_in_order(struct node_assignment *assignment, const struct gpu_binding *binding)
{
    const size_t tasks = assignment->task_count;
    const struct gpu_division division = divide(binding, tasks, bitmap_size(assignment->step_gpus));
    hwloc_bitmap_t divided = bitmap_create();
    fill(divided, assignment->step_gpus,
         binding->method == BIND_LOCAL_RANK ? SIZE_MAX : division.gpus);
    unsigned *order = gpu_locality_sort(&assignment->machine->gpu_locality, divided);
    for (size_t task = 0; task < tasks; task++) {
        const size_t first = first_gpu_of(assignment, binding, division, task);
        size_t end = first + division.each;
        if (binding->method == BIND_CLOSEST && tasks <= division.gpus) /* no GPU is left over */
            end = first_gpu_of(assignment, binding, division, task + 1);
        for (size_t i = first; i < end; i++)
            hwloc_bitmap_set(assignment->own_gpus[task], order[i]);
    }
    free(order);
    hwloc_bitmap_free(divided);
}

static void bind_mix(struct node_assignment *assignment)
{
    hwloc_bitmap_t left = bitmap_copy(assignment->step_gpus);
    for (size_t task = 0; task < assignment->task_count; task++) {
        add_by_type(assignment, assignment->options->gpu_types, 1, left,
                    assignment->own_gpus[task]);
        hwloc_bitmap_andnot(left, left, assignment->own_gpus[task]);
    }
    hwloc_bitmap_free(left);
}

/* GPUs going to tasks whose CPUs are already fixed. */
struct gpu_matching {
    hwloc_bitmap_t candidates, used;
    struct gpu_division division;
    size_t most_tasks;            /* for one GPU */
    size_t *load;                 /* for each GPU */
    hwloc_bitmap_t *surroundings; /* DISTANCE_COUNT for each GPU */
};

static bool can_take_a_task(const struct gpu_matching *matching, int gpu)
{
    if (matching->load[gpu] > 0)
        return matching->load[gpu] < matching->most_tasks;
    return bitmap_size(matching->used) < matching->division.gpus;
}

/* The least loaded GPU that the task can have at this distance, or -1. */
static int best_match(const struct node_assignment *assignment, const struct gpu_matching *matching,
                      size_t task, enum cpu_distance distance)
{
    int best = -1;
    for (EACH_MEMBER(gpu, matching->candidates)) {
        if (!can_take_a_task(matching, gpu) ||
            hwloc_bitmap_isset(assignment->own_gpus[task], (unsigned)gpu))
            continue;
        hwloc_const_bitmap_t within = matching->surroundings[gpu * DISTANCE_COUNT + distance];
        if (!hwloc_bitmap_intersects(within, assignment->regions[task]))
            continue;
        if (best < 0 || matching->load[gpu] < matching->load[best])
            best = gpu;
    }
    return best;
}

static void match_at(struct node_assignment *assignment, struct gpu_matching *matching,
                     enum cpu_distance distance, size_t each)
{
    for (size_t task = 0; task < assignment->task_count; task++)
        while (bitmap_size(assignment->own_gpus[task]) < each) {
            const int gpu = best_match(assignment, matching, task, distance);
            if (gpu < 0)
                break;
            hwloc_bitmap_set(assignment->own_gpus[task], (unsigned)gpu);
            hwloc_bitmap_set(matching->used, (unsigned)gpu);
            matching->load[gpu]++;
        }
}

/* All tasks take what is nearest before any takes what is farther. */
static void follow_cpus(struct node_assignment *assignment, const struct gpu_binding *binding,
                        size_t wanted)
{
    const size_t tasks = assignment->task_count,
                 gpu_count = assignment->machine->gpu_locality.count;
    const bool is_closest = binding->method == BIND_CLOSEST;
    struct gpu_matching matching = {
        .candidates = bitmap_copy(supply_of(assignment)),
        .used = bitmap_create(),
        .division = {.gpus = wanted, .each = 1},
        .most_tasks = SIZE_MAX,
        .load = xcalloc(gpu_count, sizeof(size_t)),
        .surroundings = bitmaps_create(gpu_count * DISTANCE_COUNT),
    };
    if (chooses_by_type_or_socket(assignment->options))
        hwloc_bitmap_copy(matching.candidates, assignment->step_gpus);
    if (!is_closest) {
        matching.division = divide(binding, tasks, wanted);
        matching.most_tasks = divide_up(tasks * matching.division.each, matching.division.gpus);
    }

    for (EACH_MEMBER(gpu, matching.candidates))
        machine_find_surroundings(assignment->machine, assignment->machine->gpu_locality.cpus[gpu],
                                  &matching.surroundings[(size_t)gpu * DISTANCE_COUNT]);
    for (enum cpu_distance distance = INSIDE; distance < DISTANCE_COUNT; distance++)
        match_at(assignment, &matching, distance, matching.division.each);

    matching.most_tasks = SIZE_MAX;
    if (is_closest) /* a wide task is closest to several */
        match_at(assignment, &matching, INSIDE, SIZE_MAX);
    else /* an even load may have left some task short */
        match_at(assignment, &matching, FAR_AWAY, matching.division.each);

    hwloc_bitmap_copy(assignment->step_gpus, matching.used);
    fill(assignment->step_gpus, matching.candidates, wanted);
    hwloc_bitmap_free(matching.candidates);
    hwloc_bitmap_free(matching.used);
    free(matching.load);
    bitmaps_destroy(matching.surroundings, gpu_count * DISTANCE_COUNT);
}

static bool assign_gpus(struct node_assignment *assignment, struct error *error)
{
    const struct effective_options *options = assignment->options;
    const struct gpu_binding binding = effective_gpu_binding(options);
    const size_t wanted =
        gpus_needed(options, assignment->capacity, assignment->task_count, assignment->gpu_quota);
    if (wanted == 0) {
        if (binding.method != BIND_NONE && is_explicit(options->value[SET_GPU_BIND]))
            say_once(assignment->notes, options->value[SET_GPU_BIND]->label,
                     "the step has no GPU on %s to bind to", assignment->node->name);
        return true;
    }
    if (binding.method != BIND_NONE) {
        assignment->own_gpus = xcalloc(assignment->task_count, sizeof(hwloc_bitmap_t));
        for (size_t task = 0; task < assignment->task_count; task++) {
            assignment->own_gpus[task] = assignment->gpu_scratch[task];
            hwloc_bitmap_zero(assignment->own_gpus[task]);
        }
    }
    if (binding.method == BIND_LISTED)
        return bind_listed(assignment, binding.cause, wanted, error);
    if (!pick_step_gpus(assignment, wanted, error))
        return false;
    if (binding.method == BIND_NONE)
        return true;
    if (mixes_types(binding.cause) && binding.cause == options->gpu_types)
        bind_mix(assignment);
    else if (assignment->regions)
        follow_cpus(assignment, &binding, wanted);
    else
        bind_in_order(assignment, &binding);
    return true;
}

bool choose_gpus(struct node_assignment *assignment, struct error *error)
{
    if (!assign_gpus(assignment, error))
        return false;
    hwloc_bitmap_t *own = assignment->own_gpus;
    for (size_t task = 1; own && task < assignment->task_count; task++)
        if (hwloc_bitmap_isequal(own[task], own[task - 1]))
            own[task] = own[task - 1];
    return true;
}
