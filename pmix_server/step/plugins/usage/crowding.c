/* A thread that wants a CPU either runs or waits for one, and the kernel keeps both times. Their
 * growth, over the time between two samples, is a rank's demand: the mean number of its threads
 * that wanted to run. Sleeping threads add nothing, however many there are, and a thread that has
 * ended takes its time away, which can only hide a finding.
 *
 * Ranks with the same CPUs are judged together, since one may use what the others leave. A rank of
 * one thread is never crowded: if it waits, the user has asked for --overcommit or --overlap. */
#include "pmix_server/step/plugins/usage/crowding.h"

#include <stdlib.h>

/* A pool of threads as large as the rank's CPUs, with a few helpers beside it, stays below this. */
static const double TOO_MANY_A_CPU = 1.75;
static const double LEAST_WAIT_A_RUN = 0.5;
/* A rank must have been crowded for so long, less twice the time that it was not since. */
static const double SECONDS_TO_BE_SURE = 40;
/* Or, at the end, for so long and for so much of its life. */
static const double SECONDS_AT_END = 6, SHARE_AT_END = 0.7;

struct watched_rank {
    size_t group; /* the first rank that has the same CPUs */
    uint32_t sharers, planned_cpus;
    double run_seconds, wait_seconds; /* in the last sample */
    double demand, group_demand;      /* since the sample before */
    bool waits;

    double seconds_alive, seconds_crowded, thread_seconds, streak;
    bool was_sure;
    struct crowding last;
};

struct crowding_watch {
    double time;
    size_t count;
    struct watched_rank ranks[];
};

uint32_t count_sharers(const struct layout *layout, size_t local_rank)
{
    uint32_t count = 0;
    for (size_t i = 0; i < layout->task_count; i++)
        count +=
            (uint32_t)hwloc_bitmap_isequal(layout->slots[i].cpus, layout->slots[local_rank].cpus);
    return count;
}

struct crowding_watch *crowding_watch_create(const struct layout *layout, double started)
{
    struct crowding_watch *watch =
        xcalloc(1, sizeof *watch + layout->task_count * sizeof *watch->ranks);
    watch->time = started;
    watch->count = layout->task_count;
    for (size_t i = 0; i < watch->count; i++) {
        struct watched_rank *rank = &watch->ranks[i];
        while (!hwloc_bitmap_isequal(layout->slots[rank->group].cpus, layout->slots[i].cpus))
            rank->group++;
        rank->sharers = count_sharers(layout, i);
        rank->planned_cpus = (uint32_t)hwloc_bitmap_weight(layout->slots[i].cpus);
    }
    return watch;
}

void crowding_watch_destroy(struct crowding_watch *watch)
{
    free(watch);
}

static uint32_t count_busy_processes(const struct family *family)
{
    static const double BUSY_SHARE = 0.1;
    double most = 0;
    for (size_t i = 0; i < family->count; i++)
        most = MAX(most, family->members[i].cpu_seconds);
    uint32_t count = 0;
    for (size_t i = 0; i < family->count; i++)
        count += family->members[i].cpu_seconds > BUSY_SHARE * most;
    return count;
}

static bool is_crowded(const struct crowding_watch *watch, struct watched_rank *rank,
                       const struct rank_sample *sample)
{
    const uint32_t usable = sample->usable_cpus;
    if (!rank->waits || usable == 0)
        return false;
    const bool is_narrowed = usable < rank->planned_cpus;
    const uint32_t own_cpus = is_narrowed ? usable : MAX(usable / rank->sharers, 1);
    const double rivals = is_narrowed ? rank->demand : watch->ranks[rank->group].group_demand;
    if (rank->demand < TOO_MANY_A_CPU * own_cpus || rivals < TOO_MANY_A_CPU * usable)
        return false;
    rank->last.cpus = own_cpus;
    rank->last.planned_cpus = is_narrowed ? rank->planned_cpus : 0;
    const uint32_t processes = count_busy_processes(&sample->family);
    rank->last.has_processes = processes > 1 && 2 * processes > rank->demand;
    return true;
}

double crowding_watch_take(struct crowding_watch *watch, const struct sample *sample)
{
    const double seconds = sample->time - watch->time;
    watch->time = sample->time;
    double demand = 0;
    for (size_t i = 0; i < watch->count; i++) {
        struct watched_rank *rank = &watch->ranks[i];
        const double run = MAX(sample->ranks[i].run_seconds - rank->run_seconds, 0);
        const double wait = MAX(sample->ranks[i].wait_seconds - rank->wait_seconds, 0);
        rank->run_seconds = sample->ranks[i].run_seconds;
        rank->wait_seconds = sample->ranks[i].wait_seconds;
        rank->demand = (run + wait) / seconds;
        rank->waits = wait >= LEAST_WAIT_A_RUN * run;
        rank->group_demand = 0;
        watch->ranks[rank->group].group_demand += rank->demand;
        demand += rank->demand;
    }

    for (size_t i = 0; i < watch->count; i++) {
        struct watched_rank *rank = &watch->ranks[i];
        if (sample->ranks[i].family.count == 0)
            continue;
        rank->seconds_alive += seconds;
        if (is_crowded(watch, rank, &sample->ranks[i])) {
            rank->seconds_crowded += seconds;
            rank->thread_seconds += rank->demand * seconds;
            rank->streak += seconds;
        } else {
            rank->streak = MAX(rank->streak - 2 * seconds, 0);
        }
        rank->was_sure |= rank->streak >= SECONDS_TO_BE_SURE;
    }
    return demand;
}

bool crowding_watch_judge(const struct crowding_watch *watch, size_t local_rank, bool is_at_end,
                          struct crowding *found)
{
    const struct watched_rank *rank = &watch->ranks[local_rank];
    const bool was_mostly = rank->seconds_crowded >= SECONDS_AT_END &&
                            rank->seconds_crowded >= SHARE_AT_END * rank->seconds_alive;
    if (!rank->was_sure && !(is_at_end && was_mostly))
        return false;
    *found = rank->last;
    found->least_threads = found->most_threads =
        (uint32_t)(rank->thread_seconds / rank->seconds_crowded + 0.5);
    return true;
}
