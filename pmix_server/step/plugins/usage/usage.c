/* Tells the hub what the tasks use, for the step's record and for notes on what it wastes.
 *
 * The kernel tells a process's CPU time and peak for free when it is reaped, and that is all a
 * short step has. A longer one is sampled, and reports at fixed ages. All nodes started together,
 * so their reports meet in the agents, which add them up. */
#include "common/environment.h"
#include "common/process.h"
#include "placement/model/bitmap.h"
#include "pmix_server/gpu_monitor.h"
#include "pmix_server/step/plugin.h"
#include "pmix_server/step/plugins/usage/crowding.h"

#include <stdlib.h>
#include <string.h>

/* Reports come at twice the age of the last, and then at every multiple of this. */
enum { REPORT_PERIOD = 30 };
/* A report that is later than this shows that the job was suspended. */
enum { LATE_SECONDS = 10 };
/* The node's memory may be near its limit when it has grown by this, which is then told at once. */
enum { NEWSWORTHY_PERCENT = 2 };
/* An idle GPU may have shown a blip when a library first opened it. */
static const double IDLE_GPU_PERCENT = 0.2;
enum { GPU_READINGS_TO_BE_SURE = 20 };

/* Neither has all: a sample misses what was reaped, and reaping misses what still lives. */
struct rank_time {
    uint64_t reaped_microseconds, sampled_microseconds;
};

static struct {
    struct server *server;
    double started;
    struct rank_time *ranks;
    uint64_t told_microseconds;
    struct step_usage peaks;
    uint64_t told_job_kib;
    uint64_t file_kib; /* the most that a rank's largest process had */

    /* From the first sample on. */
    struct crowding_watch *crowding;
    ev_timer report;
    unsigned report_age;
    bool was_stopped; /* by a user or by Slurm, and so not idle by its own fault */
    double sampled_at, demand, thread_seconds;
    struct gpu_reading *gpus_at_start, *gpus_as_told; /* by the GPUs' numbers */
} usage;

static bool prepare(struct server *server, struct error *error)
{
    (void)error;
    usage.server = server;
    usage.started = usage.sampled_at = monotonic_seconds();
    usage.ranks = xcalloc(server->layout.task_count, sizeof *usage.ranks);
    return true;
}

static uint32_t count_cores(const struct machine *machine, hwloc_const_bitmap_t cpus)
{
    hwloc_bitmap_t cores = bitmap_create();
    for (EACH_MEMBER(number, cpus)) {
        const struct machine_cpu *cpu = machine_cpu_numbered(machine, number);
        if (cpu)
            hwloc_bitmap_set(cores, cpu->core);
    }
    const uint32_t count = (uint32_t)bitmap_size(cores);
    hwloc_bitmap_free(cores);
    return count;
}

static void task_environment(const struct task *task, struct variables *environment)
{
    const struct server *server = task->server;
    const uint32_t cores = count_cores(server->host->machine, task->slot->cpus);
    variable_set_number(environment, "PXRUN_TASK_CORES",
                        MAX(cores / count_sharers(&server->layout, task->local_rank), 1));
}

static uint64_t microseconds_of(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000 + (uint64_t)time.tv_usec;
}

static void take_reaped(struct task *task, const struct rusage *used)
{
    usage.ranks[task->local_rank].reaped_microseconds +=
        microseconds_of(used->ru_utime) + microseconds_of(used->ru_stime);
    extreme_raise(&usage.peaks.max_rss, (struct extreme){(uint64_t)used->ru_maxrss, task->rank});
}

static void task_ended(struct task *task, const struct rusage *used, struct task_end *end)
{
    (void)end;
    take_reaped(task, used);
}

static uint64_t cpu_microseconds_of(size_t local_rank)
{
    const struct rank_time *time = &usage.ranks[local_rank];
    return MAX(time->reaped_microseconds, time->sampled_microseconds);
}

static void add_gpus(struct step_usage *report)
{
    const struct server *server = usage.server;
    for (EACH_MEMBER(gpu, server->layout.step_gpus)) {
        const struct gpu_reading now = gpu_monitor_read(server->host, (unsigned)gpu);
        report->gpu_readings += now.count - usage.gpus_as_told[gpu].count;
        report->gpu_percent_sum += now.percent_sum - usage.gpus_as_told[gpu].percent_sum;
        usage.gpus_as_told[gpu] = now;
    }
}

static void add_idleness(struct idleness *idleness)
{
    const struct server *server = usage.server;
    const double cpu_seconds = MAX((double)usage.told_microseconds / 1e6, usage.thread_seconds);
    /* A step that has just got going is not idle. */
    const double busy_cores = MAX(cpu_seconds / (usage.sampled_at - usage.started), usage.demand);
    idleness->node_count = 1;
    idleness->cores = count_cores(server->host->machine, server->layout.step_cpus);
    idleness->busy_millicores = MIN((uint64_t)(1000 * busy_cores), 1000 * idleness->cores);

    for (EACH_MEMBER(gpu, server->layout.step_gpus)) {
        const struct gpu_reading now = gpu_monitor_read(server->host, (unsigned)gpu);
        const uint64_t count = now.count - usage.gpus_at_start[gpu].count;
        const uint64_t sum = now.percent_sum - usage.gpus_at_start[gpu].percent_sum;
        if (!now.is_fresh || count < GPU_READINGS_TO_BE_SURE)
            continue;
        const bool is_idle = now.percent == 0 && (double)sum < IDLE_GPU_PERCENT * (double)count;
        idleness_add_gpu(idleness, server->agent_number, (uint32_t)gpu, is_idle);
    }
}

static void add_rank(struct step_usage *report, const struct task *task, bool is_last)
{
    const struct extreme time = {cpu_microseconds_of(task->local_rank), task->rank};
    struct step_usage one = {
        .cpu_microseconds = time.value, .ranks_done = is_last, .min_cpu = time, .max_cpu = time};
    const bool is_at_end = is_last && monotonic_seconds() - usage.started >= CROWDING_AT_END_AGE;
    struct span rank = {task->rank, task->rank};
    if (usage.crowding &&
        crowding_watch_judge(usage.crowding, task->local_rank, is_at_end, &one.crowding))
        one.crowding.ranks = (struct spans){1, &rank};
    step_usage_add(report, &one);
}

enum occasion { AT_ANY_TIME, AT_IDLENESS_AGE, AT_END };

static void send_report(enum occasion occasion)
{
    struct server *server = usage.server;
    struct step_usage report = usage.peaks;
    for (size_t i = 0; i < server->layout.task_count; i++)
        add_rank(&report, &server->tasks[i], occasion == AT_END);
    const uint64_t total_microseconds = report.cpu_microseconds;
    report.cpu_microseconds -= usage.told_microseconds;
    usage.told_microseconds = total_microseconds;
    usage.told_job_kib = report.max_of_job.value;

    /* A process may have had its peak between two samples. */
    if (report.max_node_kib > 0 && report.max_rss.value > usage.file_kib)
        report.max_node_kib = MAX(report.max_node_kib, report.max_rss.value - usage.file_kib);
    if (usage.crowding)
        add_gpus(&report);
    if (occasion == AT_IDLENESS_AGE)
        add_idleness(&report.idleness);
    server_send(server, &(struct message){NODE_USAGE, .usage = report});
    step_usage_free(&report);
}

static void schedule_report(void)
{
    const double age = monotonic_seconds() - usage.started;
    do {
        const unsigned next_multiple = (usage.report_age / REPORT_PERIOD + 1) * REPORT_PERIOD;
        usage.report_age = MIN(2 * usage.report_age, next_multiple);
    } while (usage.report_age < age);
    ev_timer_set(&usage.report, usage.report_age - age, 0);
    ev_timer_start(usage.server->loop, &usage.report);
}

static void on_report_due(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)timer, (void)events;
    usage.was_stopped |= monotonic_seconds() - usage.started > usage.report_age + LATE_SECONDS;
    const bool is_judged = usage.report_age == IDLENESS_AGE && !usage.was_stopped;
    send_report(is_judged ? AT_IDLENESS_AGE : AT_ANY_TIME);
    schedule_report();
}

static void begin_sampling(struct server *server)
{
    const size_t gpu_count = server->host->machine->gpu_count;
    usage.crowding = crowding_watch_create(&server->layout, usage.started);
    usage.gpus_at_start = xcalloc(gpu_count + 1, sizeof *usage.gpus_at_start);
    usage.gpus_as_told = xcalloc(gpu_count + 1, sizeof *usage.gpus_as_told);
    for (EACH_MEMBER(gpu, server->layout.step_gpus))
        usage.gpus_at_start[gpu] = usage.gpus_as_told[gpu] =
            gpu_monitor_read(server->host, (unsigned)gpu);
    usage.report_age = 1;
    ev_init(&usage.report, on_report_due);
    schedule_report();
}

static void take_rank(const struct task *task, const struct rank_sample *rank)
{
    struct rank_time *time = &usage.ranks[task->local_rank];
    time->sampled_microseconds =
        MAX(time->sampled_microseconds, (uint64_t)(1e6 * rank->cpu_seconds));
    extreme_raise(&usage.peaks.max_rss, (struct extreme){rank->max_rss_kib, task->rank});
    usage.file_kib = MAX(usage.file_kib, rank->file_kib);
    usage.was_stopped |= rank->family.count > 0 && rank->family.members[0].state == 'T';
}

static void take_sample(struct server *server, const struct sample *sample)
{
    if (!usage.crowding)
        begin_sampling(server);
    for (size_t i = 0; i < sample->rank_count; i++)
        take_rank(&server->tasks[i], &sample->ranks[i]);
    usage.demand = crowding_watch_take(usage.crowding, sample);
    usage.thread_seconds += usage.demand * (sample->time - usage.sampled_at);
    usage.sampled_at = sample->time;

    if (!hwloc_bitmap_iszero(server->layout.step_gpus))
        gpu_monitor_want(server->host, environment_get(&server->launch.programs[0].environment,
                                                       "LD_LIBRARY_PATH"));
    struct step_usage *peaks = &usage.peaks;
    for (EACH_MEMBER(gpu, server->layout.step_gpus)) {
        const struct gpu_reading now = gpu_monitor_read(server->host, (unsigned)gpu);
        if (now.count > usage.gpus_at_start[gpu].count)
            peaks->max_gpu_kib = MAX(peaks->max_gpu_kib, now.used_kib);
    }
    peaks->max_node_kib = MAX(peaks->max_node_kib, sample->likely_kib);
    const uint64_t job_kib =
        host_add_up_memory(server->host, sample->likely_kib, peaks->max_of_job.value);
    extreme_raise(&peaks->max_of_job, (struct extreme){job_kib, server->agent_number});
    if (100 * job_kib > (100 + NEWSWORTHY_PERCENT) * usage.told_job_kib)
        send_report(AT_ANY_TIME);
}

static void finish(struct server *server)
{
    if (usage.crowding) {
        ev_timer_stop(server->loop, &usage.report);
        host_add_up_memory(server->host, 0, UINT64_MAX);
    }
    send_report(AT_END);
}

static bool forget(struct server *server)
{
    (void)server;
    crowding_watch_destroy(usage.crowding);
    free(usage.gpus_at_start);
    free(usage.gpus_as_told);
    free(usage.ranks);
    memset(&usage, 0, sizeof usage);
    return true;
}

const struct plugin usage_plugin = {
    .name = "usage",
    .prepare = prepare,
    .task_environment = task_environment,
    .task_ended = task_ended,
    .stray_ended = take_reaped,
    .take_sample = take_sample,
    .finish = finish,
    .forget = forget,
};
