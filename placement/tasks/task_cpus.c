/* Stage 6: the step's CPUs on one node, and each task's own. This file decides what each task may
 * draw from, and how much; round.c hands it out. */
#include "placement/tasks/node_assignment.h"

#include "common/memory.h"
#include "placement/model/bitmap.h"
#include "placement/report/phrase.h"
#include "placement/report/refusal.h"
#include "placement/tasks/cpu_assign.h"

/* Deals the tasks inside `region`, if it is large enough. */
static bool deal_within(const struct round *round, hwloc_const_bitmap_t region)
{
    struct round trial = *round;
    trial.supply = bitmap_copy(region);
    hwloc_bitmap_and(trial.supply, trial.supply, round->supply);
    const size_t amount = round->counts_cores
                              ? machine_count_cores(round->seating->machine, trial.supply)
                              : bitmap_size(trial.supply);
    const bool dealt =
        amount >= round->task_count * round->size && round_play_as_asked(&trial, false);
    hwloc_bitmap_free(trial.supply);
    return dealt;
}

/* Tasks draw from the homes of their own GPUs, or else of the step's. */
static void seat_near_gpus(struct round *round)
{
    const struct seating *seating = round->seating;
    hwloc_bitmap_t *regions = bitmaps_create(round->task_count);
    for (size_t task = 0; task < round->task_count; task++)
        join_homes(round->homes, seating->own_gpus ? seating->own_gpus[task] : seating->step_gpus,
                   regions[task]);
    if (seating->own_gpus || !deal_within(round, regions[0])) {
        round->regions = regions;
        round_play(round);
        round->regions = NULL;
    }
    bitmaps_destroy(regions, round->task_count);
    /* Tasks that stray can leave free only sockets that are at their limit. */
    if (round->shared && round->per_socket)
        round_play(round);
}

/* --cpus-per-gpu: each GPU draws its CPUs as a task would. Returns them by GPU. */
static hwloc_bitmap_t *give_gpus_their_cpus(struct round *round, size_t size)
{
    const struct seating *seating = round->seating;
    const size_t count = bitmap_size(seating->step_gpus);
    hwloc_bitmap_t *portions = bitmaps_create(seating->homes.count);
    struct round trial = *round;
    trial.task_count = count;
    trial.size = size;
    trial.cpus = xcalloc(count, sizeof(hwloc_bitmap_t));
    trial.regions = xcalloc(count, sizeof(hwloc_bitmap_t));
    trial.per_socket = 0;
    size_t i = 0;
    for (EACH_MEMBER(gpu, seating->step_gpus)) {
        trial.cpus[i] = portions[gpu];
        trial.regions[i++] = seating->homes.cpus[gpu];
    }
    round_play(&trial);
    hwloc_bitmap_zero(round->supply);
    join_homes(portions, seating->step_gpus, round->supply);
    free(trial.cpus);
    free(trial.regions);
    return portions;
}

static void seat_tasks(struct round *round)
{
    const struct seating *seating = round->seating;
    const size_t gpus = bitmap_size(seating->step_gpus);
    const bool has_some_gpus = gpus && gpus < seating->machine->gpu_count;
    const bool is_alone = !round->size && round->task_count == 1;
    if (is_alone && !round->confined)
        hwloc_bitmap_copy(round->cpus[0], round->supply);
    else if (!round->confined && (seating->own_gpus || (has_some_gpus && round->size)))
        seat_near_gpus(round);
    else
        round_play(round);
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

static void draw_cpus(struct seating *seating, size_t cpus_per_gpu, size_t per_socket)
{
    const struct terms *terms = seating->terms;
    struct round round = {
        .seating = seating,
        .task_count = seating->task_count,
        .cpus = seating->own_cpus,
        .supply = bitmap_copy(seating->room->open.usable_cpus),
        .size = task_size(terms),
        .counts_cores = terms->of[SET_CORES_PER_TASK] != NULL,
        .per_socket = seating->regions ? 0 : per_socket,
        .regions = seating->regions,
        .confined = seating->regions != NULL,
        .homes = seating->homes.cpus,
    };
    if (terms->of[SET_NTASKS_PER_CORE] && !cpus_per_gpu && round_deals_threads(&round))
        limit_threads(seating->machine, terms->number[SET_NTASKS_PER_CORE] * round.size,
                      round.supply);
    hwloc_bitmap_t *portions = NULL;
    if (cpus_per_gpu && !round.confined) {
        round.homes = portions = give_gpus_their_cpus(&round, cpus_per_gpu);
        round.size = 0;
        hwloc_bitmap_copy(seating->step_cpus, round.supply);
    } else if (cpus_per_gpu) {
        round.size = MAX(cpus_per_gpu * bitmap_size(seating->step_gpus) / round.task_count, 1);
    }
    seat_tasks(&round);
    seating->oversubscribed = round.shared;
    seating->split_cores = round.split_cores && round.size;
    bitmaps_destroy(portions, seating->homes.count);
    hwloc_bitmap_free(round.supply);
}

/* The CPUs that come with the GPUs may lie in too few sockets for the tasks. */
static bool draw_within_socket_limit(struct seating *seating, size_t cpus_per_gpu,
                                     struct error *error)
{
    const struct terms *terms = seating->terms;
    const struct value *limit = terms->of[SET_NTASKS_PER_SOCKET];
    draw_cpus(seating, cpus_per_gpu, terms->number[SET_NTASKS_PER_SOCKET]);
    if (!limit || !seating->oversubscribed || terms->overcommit || seating->regions)
        return true;
    if (is_typed(limit))
        return fail(error, "%s cannot be kept for %s with %s on %s. Try a higher limit",
                    limit->label, counted(seating->task_count, "task").text,
                    terms_size(terms) ? terms_size(terms)->label : "these GPUs",
                    seating->room->node->name);
    say_once(seating->notes, limit->label, "it cannot be kept on %s", seating->room->node->name);
    draw_cpus(seating, cpus_per_gpu, 0);
    return true;
}

/* The capacity of a node was worked out before it had its part of --gpus. */
static bool check_cpus_per_gpu(const struct seating *seating, size_t each, struct error *error)
{
    const struct terms *terms = seating->terms;
    const struct room *room = seating->room;
    const size_t tasks = seating->task_count, gpus = bitmap_size(seating->step_gpus);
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
    const size_t tasks = seating->task_count, gpus = bitmap_size(seating->step_gpus);
    size_t cpus_per_gpu = room_cpus_per_gpu(terms, room, tasks, gpus);
    if (cpus_per_gpu && !check_cpus_per_gpu(seating, cpus_per_gpu, error))
        return false;
    if (cpus_per_gpu && !terms->overcommit) /* a default that shrank still seats every task */
        cpus_per_gpu = MAX(cpus_per_gpu, (tasks + gpus - 1) / gpus);

    if (terms->cpu_method == BIND_LISTED)
        for (size_t task = 0; task < tasks; task++)
            hwloc_bitmap_copy(seating->own_cpus[task], seating->regions[task]);
    else if (!draw_within_socket_limit(seating, cpus_per_gpu, error))
        return false;

    for (size_t task = 0; task < tasks; task++)
        hwloc_bitmap_or(seating->step_cpus, seating->step_cpus, seating->own_cpus[task]);
    if (terms->narrowed)
        machine_add_siblings(seating->machine, seating->step_cpus);
    else
        hwloc_bitmap_copy(seating->step_cpus, room->own.usable_cpus);
    hwloc_bitmap_and(seating->step_cpus, seating->step_cpus, room->own.usable_cpus);
    return true;
}
