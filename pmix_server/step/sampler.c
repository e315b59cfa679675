/* After each sample the sampler rests for a multiple of what that cost, so its share of a core is
 * bounded however many processes there are. Exact counts of memory have a budget of their own, and
 * are made only if the cheap floor and ceiling are far apart.
 *
 * Under a limit, an exact count also comes at once when the ceiling has grown by what was left at
 * the last count. Routine counts catch shared pages that turn private, which moves no ceiling. */
#include "pmix_server/step/sampler.h"

#include "common/process.h"
#include "pmix_server/step/worker.h"

#include <string.h>
#include <time.h>

struct pace {
    double shortest_period, longest_period; /* the period grows with the step's age */
    double rest, exact_rest;
};

/* Together under 0.15% of a core, and under 0.7%. */
static const struct pace USUAL_PACE = {1, 10, 1000, 2500};
static const struct pace LIMIT_PACE = {0.25, 0.25, 250, 400};
static const double AGE_IN_PERIODS = 8;
enum { NEGLIGIBLE_PERCENT = 3 };

/* One thread serves all of a process's steps. */
static struct worker *worker;

static struct {
    struct server *server;
    void (*take)(struct server *server, const struct sample *sample);
    ev_timer timer;
    double started;
    uint64_t limit_kib;
    bool is_sampling;

    /* These belong to the worker while it samples. */
    struct worker_job job;
    struct sample sample;
    double cost, next_exact_count;
    uint64_t overstated_kib;              /* by the ceiling, at the last exact count */
    uint64_t doubt_kib, beyond_floor_kib; /* likewise: ceiling and true figure, less the floor */
} sampler;

static const struct pace *pace(void)
{
    return sampler.limit_kib > 0 ? &LIMIT_PACE : &USUAL_PACE;
}

static double thread_cpu_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static bool needs_exact_count(const struct sample *sample)
{
    if (sampler.limit_kib > 0 && (sample->least_kib > sampler.limit_kib ||
                                  sample->most_kib > sampler.limit_kib + sampler.overstated_kib))
        return true;
    const uint64_t doubt_kib = sample->most_kib - sample->least_kib;
    return 100 * doubt_kib > NEGLIGIBLE_PERCENT * sample->least_kib &&
           sample->time >= sampler.next_exact_count;
}

/* What lay above the floor is taken to shrink with the doubt, but not to grow with it. */
static uint64_t estimate_memory(const struct sample *sample)
{
    const uint64_t doubt_kib = sample->most_kib - sample->least_kib;
    const double kept =
        doubt_kib < sampler.doubt_kib ? (double)doubt_kib / (double)sampler.doubt_kib : 1;
    return sample->least_kib + (uint64_t)(kept * (double)sampler.beyond_floor_kib);
}

static void take_sample(void *context)
{
    struct sample *sample = context;
    const double began = thread_cpu_seconds();
    sample_read(sample);
    const double read = thread_cpu_seconds();
    sampler.cost = read - began;
    sampler.overstated_kib = MIN(sampler.overstated_kib, sample->most_kib - sample->least_kib);
    if (!needs_exact_count(sample)) {
        sample->likely_kib = estimate_memory(sample);
        return;
    }
    const uint64_t floor_kib = sample->least_kib;
    sample_count_exactly(sample);
    sample->likely_kib = MAX(sample->least_kib, floor_kib);
    sampler.doubt_kib = sample->most_kib - floor_kib;
    sampler.beyond_floor_kib = sample->likely_kib - floor_kib;
    sampler.overstated_kib = sample->most_kib - sample->least_kib;
    sampler.next_exact_count = sample->time + (thread_cpu_seconds() - read) * pace()->exact_rest;
}

static void schedule_sample(void)
{
    const double by_age = (monotonic_seconds() - sampler.started) / AGE_IN_PERIODS;
    const double period = MAX(pace()->shortest_period, MIN(by_age, pace()->longest_period));
    ev_timer_set(&sampler.timer, MAX(period, sampler.cost * pace()->rest), 0);
    ev_timer_start(sampler.server->loop, &sampler.timer);
}

static void on_sampled(void *context)
{
    struct sample *sample = context;
    sampler.is_sampling = false;
    if (sampler.server->state <= SERVER_CLEARING) {
        sampler.take(sampler.server, sample);
        schedule_sample();
    }
    sample_free(sample);
}

static void on_sample_due(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)timer, (void)events;
    if (!worker)
        worker = worker_create(loop);
    sample_begin(&sampler.sample, sampler.server);
    sampler.is_sampling = true;
    sampler.job =
        (struct worker_job){.run = take_sample, .done = on_sampled, .context = &sampler.sample};
    worker_add(worker, &sampler.job);
}

void sampler_start(struct server *server,
                   void (*take)(struct server *server, const struct sample *sample))
{
    sampler.server = server;
    sampler.take = take;
    sampler.started = monotonic_seconds();
    ev_init(&sampler.timer, on_sample_due);
    schedule_sample();
}

void sampler_watch_limit(uint64_t kib)
{
    sampler.limit_kib = kib;
}

bool sampler_stop(void)
{
    if (sampler.server)
        ev_timer_stop(sampler.server->loop, &sampler.timer);
    if (sampler.is_sampling)
        return false;
    memset(&sampler, 0, sizeof sampler);
    return true;
}
