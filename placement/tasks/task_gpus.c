/* Stage 5: the step's GPUs on one node, and each task's own. */
#include "placement/tasks/node_assignment.h"

#include "common/memory.h"
#include "placement/model/bitmap.h"
#include "placement/report/phrase.h"

static hwloc_const_bitmap_t supply_of(const struct seating *seating)
{
    const struct room *room = seating->room;
    return terms_claim_gpus(seating->terms) ? room->open.all.gpus : room->own.all.gpus;
}

static unsigned socket_of_gpu(const struct seating *seating, int gpu)
{
    return cpu_place(&seating->machine->cpus[seating->homes.start[gpu]], seating->terms->socket);
}

/* Adds the lowest members of `from` until `set` has `size`, and says whether it does. */
static bool fill(hwloc_bitmap_t set, hwloc_const_bitmap_t from, size_t size)
{
    for (EACH_MEMBER(member, from))
        if (bitmap_size(set) < size)
            hwloc_bitmap_set(set, (unsigned)member);
    return bitmap_size(set) >= size;
}

static bool is_mix(const struct value *value)
{
    return is_typed(value) && value->gpus.count > 1;
}

/* Adds to `set` what `value` asks of each type, `times` over, lowest first out of `from`. */
static bool add_by_type(const struct seating *seating, const struct value *value, size_t times,
                        hwloc_const_bitmap_t from, hwloc_bitmap_t set)
{
    size_t missing = 0;
    for (size_t i = 0; i < value->gpus.count && !missing; i++) {
        missing = value->gpus.types[i].gpus * times;
        for (EACH_MEMBER(gpu, from))
            if (missing && !hwloc_bitmap_isset(set, (unsigned)gpu) &&
                gpu_is_of_type(&seating->machine->gpus[gpu], value->gpus.types[i].name)) {
                hwloc_bitmap_set(set, (unsigned)gpu);
                missing--;
            }
    }
    return !missing;
}

static void list_gpus_of_socket(const struct seating *seating, unsigned socket, hwloc_bitmap_t gpus)
{
    hwloc_bitmap_zero(gpus);
    for (EACH_MEMBER(gpu, supply_of(seating)))
        if (socket_of_gpu(seating, gpu) == socket)
            hwloc_bitmap_set(gpus, (unsigned)gpu);
}

static bool pick_per_socket(struct seating *seating, const struct value *value, struct error *error)
{
    const struct machine *machine = seating->machine;
    hwloc_bitmap_t sockets = bitmap_create(), there = bitmap_create();
    for (size_t i = 0; i < machine->cpu_count; i++)
        if (hwloc_bitmap_isset(seating->room->own.all.cpus, machine->cpus[i].number))
            hwloc_bitmap_set(sockets, cpu_place(&machine->cpus[i], seating->terms->socket));
    bool picked = true;
    for (EACH_MEMBER(socket, sockets)) {
        list_gpus_of_socket(seating, (unsigned)socket, there);
        if (!add_by_type(seating, value, 1, there, seating->step_gpus) && is_typed(value) && picked)
            picked = fail(error,
                          "%s: in socket %d of %s the job holds CPUs and %s that will do. "
                          "Try --gpus-per-node",
                          value->label, socket, seating->room->node->name,
                          counted(bitmap_size(there), "GPU").text);
    }
    hwloc_bitmap_free(sockets);
    hwloc_bitmap_free(there);
    return picked;
}

/* Tasks follow their GPUs, so under --ntasks-per-socket the GPUs must be spread as well. */
static void pick_within_socket_limit(struct seating *seating, size_t wanted)
{
    const size_t tasks = seating->terms->number[SET_NTASKS_PER_SOCKET];
    const size_t most = MAX(tasks * wanted / seating->task_count, 1);
    for (EACH_MEMBER(gpu, supply_of(seating))) {
        size_t neighbours = 0;
        for (EACH_MEMBER(picked, seating->step_gpus))
            neighbours += socket_of_gpu(seating, picked) == socket_of_gpu(seating, gpu);
        if (neighbours < most && bitmap_size(seating->step_gpus) < wanted)
            hwloc_bitmap_set(seating->step_gpus, (unsigned)gpu);
    }
}

/* Whether the options say more about the step's GPUs than how many they are. */
static bool is_particular(const struct terms *terms)
{
    return is_mix(terms->gpu_types) || terms_typed(terms, SET_GPUS_PER_SOCKET);
}

static bool pick_step_gpus(struct seating *seating, size_t wanted, struct error *error)
{
    const struct terms *terms = seating->terms;
    const struct value *per_socket = terms->of[SET_GPUS_PER_SOCKET], *mix = terms->gpu_types;
    if (per_socket && wanted == room_gpus_offered(terms, seating->room)) {
        if (!pick_per_socket(seating, per_socket, error))
            return false;
    } else if (is_mix(mix)) {
        const size_t times = mix->key == SET_GPUS_PER_TASK ? seating->task_count : 1;
        if (!add_by_type(seating, mix, times, supply_of(seating), seating->step_gpus))
            return fail(error, "%s: on %s the job holds too few GPUs of one of these types",
                        mix->label, seating->room->node->name);
    } else if (terms->of[SET_NTASKS_PER_SOCKET]) {
        pick_within_socket_limit(seating, wanted);
    }
    return fill(seating->step_gpus, supply_of(seating), wanted) ||
           fail(error, "other steps use the GPUs of %s", seating->room->node->name);
}

/* A list numbers GPUs over the whole node. Where that names one that the job lacks, it counts
 * the job's own from 0, as Slurm does under device cgroups. */
static bool read_list(struct seating *seating, const struct value *bind, struct error *error)
{
    hwloc_const_bitmap_t held = seating->room->node->held.gpus;
    bool as_they_are = true;
    for (size_t task = 0; task < seating->task_count; task++)
        as_they_are &= hwloc_bitmap_isincluded(binding_entry(&bind->binding, task), held) != 0;
    for (size_t task = 0; task < seating->task_count; task++)
        for (EACH_MEMBER(gpu, binding_entry(&bind->binding, task))) {
            if (!as_they_are && (size_t)gpu >= bitmap_size(held))
                return fail(error,
                            "%s does not fit %s, where the job holds GPUs %s. Name only "
                            "those, or count them from 0",
                            bind->label, seating->room->node->name, members(held).text);
            hwloc_bitmap_set(seating->own_gpus[task],
                             as_they_are ? (unsigned)gpu : bitmap_member(held, (size_t)gpu));
        }
    return true;
}

/* A count of GPUs trims the lists, in the order of ranks, but leaves no task without a GPU.
 * Such a task adds one to the step, unless the count is `firm`. */
static void trim_lists(struct seating *seating, size_t wanted, bool firm)
{
    hwloc_bitmap_t step = seating->step_gpus;
    for (size_t task = 0; task < seating->task_count; task++) {
        hwloc_bitmap_t own = seating->own_gpus[task];
        fill(step, own, wanted);
        if (!hwloc_bitmap_intersects(own, step) && firm)
            hwloc_bitmap_only(own, bitmap_member(step, task % wanted));
        else if (!hwloc_bitmap_intersects(own, step))
            fill(step, own, bitmap_size(step) + 1);
        hwloc_bitmap_and(own, own, step);
    }
}

static bool bind_listed(struct seating *seating, const struct value *bind, size_t wanted,
                        struct error *error)
{
    const struct terms *terms = seating->terms;
    const bool firm = is_typed(terms_gpu_count(terms));
    const struct value *count = firm ? terms_gpu_count(terms) : terms_gpus_for_tasks(terms);
    hwloc_bitmap_t step = seating->step_gpus;
    if (!read_list(seating, bind, error))
        return false;
    for (size_t task = 0; task < seating->task_count; task++)
        hwloc_bitmap_or(step, step, seating->own_gpus[task]);
    const size_t listed = bitmap_size(step);
    if (count && listed > wanted) {
        if (firm && is_typed(bind))
            return fail_contradiction(error, bind, count);
        hwloc_bitmap_zero(step);
        trim_lists(seating, wanted, firm);
        if (bitmap_size(step) < listed)
            say_once(seating->notes, bind->label,
                     "some tasks get fewer GPUs or others, because of %s", count->label);
    }
    if (!hwloc_bitmap_isincluded(step, supply_of(seating)))
        return fail(error, "%s names GPUs %s of %s, but this program can use only %s", bind->label,
                    members(step).text, seating->room->node->name,
                    members(supply_of(seating)).text);
    fill(step, supply_of(seating), wanted);
    return true;
}

/* How the tasks divide GPUs among themselves. */
struct division {
    size_t gpus; /* that some task gets */
    size_t each;
};

static struct division divide(const struct gpu_binding *binding, size_t tasks, size_t gpus)
{
    switch (binding->method) {
    case BIND_PER_TASK:
        return (struct division){MIN(gpus, tasks * binding->number), MIN(gpus, binding->number)};
    case BIND_SINGLE:
        return (struct division){MIN(gpus, (tasks + binding->number - 1) / binding->number), 1};
    case BIND_CLOSEST:
        return (struct division){gpus, MAX(gpus / tasks, 1)};
    default:
        return (struct division){MIN(gpus, tasks), 1};
    }
}

/* Where the task's GPUs begin among those that are divided. */
static size_t first_gpu_of(const struct seating *seating, const struct gpu_binding *binding,
                           struct division division, size_t task)
{
    const size_t lots = division.gpus / division.each;
    if (binding->method == BIND_CLOSEST && seating->task_count <= division.gpus)
        return task * division.gpus / seating->task_count;
    if (binding->method == BIND_LOCAL_RANK || seating->task_count <= lots ||
        seating->terms->distribution.sockets >= ORDER_CYCLIC)
        return task % lots * division.each;
    if (binding->method == BIND_SINGLE)
        return task / binding->number % lots;
    return task * lots / seating->task_count * division.each;
}

static void bind_in_order(struct seating *seating, const struct gpu_binding *binding)
{
    const size_t tasks = seating->task_count;
    const struct division division = divide(binding, tasks, bitmap_size(seating->step_gpus));
    hwloc_bitmap_t divided = bitmap_create();
    fill(divided, seating->step_gpus,
         binding->method == BIND_LOCAL_RANK ? SIZE_MAX : division.gpus);
    unsigned *order = homes_sort(&seating->homes, divided);
    for (size_t task = 0; task < tasks; task++) {
        const size_t first = first_gpu_of(seating, binding, division, task);
        const bool takes_rest = binding->method == BIND_CLOSEST && tasks <= division.gpus;
        const size_t end =
            takes_rest ? first_gpu_of(seating, binding, division, task + 1) : first + division.each;
        for (size_t i = first; i < end; i++)
            hwloc_bitmap_set(seating->own_gpus[task], order[i]);
    }
    free(order);
    hwloc_bitmap_free(divided);
}

static void bind_mix(struct seating *seating)
{
    hwloc_bitmap_t left = bitmap_copy(seating->step_gpus);
    for (size_t task = 0; task < seating->task_count; task++) {
        add_by_type(seating, seating->terms->gpu_types, 1, left, seating->own_gpus[task]);
        hwloc_bitmap_andnot(left, left, seating->own_gpus[task]);
    }
    hwloc_bitmap_free(left);
}

/* GPUs going to tasks whose CPUs are already fixed. */
struct matching {
    hwloc_bitmap_t candidates, used;
    struct division division;
    size_t most_tasks;            /* for one GPU */
    size_t *load;                 /* for each GPU */
    hwloc_bitmap_t *surroundings; /* DISTANCE_COUNT for each GPU */
};

/* The least loaded GPU that the task can have at this distance, or -1. */
static int best_match(const struct seating *seating, const struct matching *matching, size_t task,
                      enum distance distance)
{
    int best = -1;
    for (EACH_MEMBER(gpu, matching->candidates)) {
        const size_t load = matching->load[gpu];
        const bool is_open = load ? load < matching->most_tasks
                                  : bitmap_size(matching->used) < matching->division.gpus;
        if (is_open && !hwloc_bitmap_isset(seating->own_gpus[task], (unsigned)gpu) &&
            hwloc_bitmap_intersects(matching->surroundings[gpu * DISTANCE_COUNT + distance],
                                    seating->regions[task]) &&
            (best < 0 || load < matching->load[best]))
            best = gpu;
    }
    return best;
}

static void match_at(struct seating *seating, struct matching *matching, enum distance distance,
                     size_t each)
{
    for (size_t task = 0; task < seating->task_count; task++)
        for (int gpu; bitmap_size(seating->own_gpus[task]) < each &&
                      (gpu = best_match(seating, matching, task, distance)) >= 0;) {
            hwloc_bitmap_set(seating->own_gpus[task], (unsigned)gpu);
            hwloc_bitmap_set(matching->used, (unsigned)gpu);
            matching->load[gpu]++;
        }
}

/* All tasks take what is nearest before any takes what is farther. */
static void follow_cpus(struct seating *seating, const struct gpu_binding *binding, size_t wanted)
{
    const size_t tasks = seating->task_count, gpu_count = seating->homes.count;
    const bool is_closest = binding->method == BIND_CLOSEST;
    struct matching matching = {
        .candidates =
            bitmap_copy(is_particular(seating->terms) ? seating->step_gpus : supply_of(seating)),
        .used = bitmap_create(),
        .division = is_closest ? (struct division){wanted, 1} : divide(binding, tasks, wanted),
        .load = xcalloc(gpu_count, sizeof(size_t)),
        .surroundings = bitmaps_create(gpu_count * DISTANCE_COUNT),
    };
    const struct division division = matching.division;
    matching.most_tasks =
        is_closest ? SIZE_MAX : (tasks * division.each + division.gpus - 1) / division.gpus;
    for (EACH_MEMBER(gpu, matching.candidates))
        find_surroundings(seating->machine, seating->homes.cpus[gpu],
                          &matching.surroundings[(size_t)gpu * DISTANCE_COUNT]);
    for (enum distance distance = INSIDE; distance < DISTANCE_COUNT; distance++)
        match_at(seating, &matching, distance, division.each);
    /* A wide task is closest to several; and an even load may have left some task short. */
    matching.most_tasks = SIZE_MAX;
    match_at(seating, &matching, is_closest ? INSIDE : FAR_AWAY,
             is_closest ? SIZE_MAX : division.each);

    hwloc_bitmap_copy(seating->step_gpus, matching.used);
    fill(seating->step_gpus, matching.candidates, wanted);
    hwloc_bitmap_free(matching.candidates);
    hwloc_bitmap_free(matching.used);
    free(matching.load);
    bitmaps_destroy(matching.surroundings, gpu_count * DISTANCE_COUNT);
}

bool choose_gpus(struct seating *seating, struct error *error)
{
    const struct terms *terms = seating->terms;
    const struct gpu_binding binding = terms_gpu_binding(terms);
    const size_t wanted =
        room_gpus_needed(terms, seating->room, seating->task_count, seating->gpu_quota);
    if (wanted == 0) {
        if (binding.method != BIND_NONE && is_typed(terms->of[SET_GPU_BIND]))
            say_once(seating->notes, terms->of[SET_GPU_BIND]->label,
                     "the step has no GPU on %s to bind to", seating->room->node->name);
        return true;
    }
    homes_init(&seating->homes, seating->machine);
    if (binding.method != BIND_NONE)
        seating->own_gpus = bitmaps_create(seating->task_count);
    if (binding.method == BIND_LISTED)
        return bind_listed(seating, binding.cause, wanted, error);
    if (!pick_step_gpus(seating, wanted, error))
        return false;
    if (binding.method == BIND_NONE)
        return true;
    if (is_mix(binding.cause) && binding.cause == terms->gpu_types)
        bind_mix(seating);
    else if (seating->regions)
        follow_cpus(seating, &binding, wanted);
    else
        bind_in_order(seating, &binding);
    return true;
}
