/* --enforce-mem: ends the step when its processes on this node use more memory than it claimed
 * here. Without root there is no cgroup for a step, so a thread polls.
 *
 * The sum of the processes' RSS is cheap, and never too low. But it counts a shared page once for
 * each process, and the pages of files, which the kernel can take back. So a sum above the limit
 * only prompts an exact count from PSS, which walks every page table. What that count showed RSS
 * to overstate is allowed for afterwards, so the next one comes when RSS has grown by what was
 * left, or as a routine: shared pages can turn private with no change in RSS.
 *
 * A process that forks or exits during a count can make it too high, so two in a row must agree. */
#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/family.h"
#include "pmix_server/proctree.h"
#include "pmix_server/step/plugin.h"
#include "pmix_server/step/worker.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

static const double SHORTEST_PERIOD = 0.25;
static const double PAUSE_BEFORE_RECOUNT = 0.05;
/* Each kind of count waits so many times what it cost, which keeps both under 1% of a core. */
static const double RSS_REST = 250;
static const double PSS_REST = 400;
enum { KIB_A_MIB = 1024 };

struct watched_task {
    pid_t pid; /* 0 while it has no process */
    uint64_t used_kib;
};

/* All but the first three belong to the worker while it polls. */
static struct {
    struct server *server;
    struct worker *worker;
    ev_timer timer;

    struct worker_job job;
    struct watched_task *tasks;
    uint64_t limit_kib, used_kib;
    uint64_t overstated_kib;
    unsigned breaches; /* exact counts in a row that were above the limit */
    double period, next_routine_count;
} watch;

static double thread_cpu_seconds(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

static uint64_t value_after(const char *text, const char *key)
{
    const char *line = strstr(text, key);
    return line ? strtoull(line + strlen(key), NULL, 10) : 0;
}

static uint64_t share_of(const struct process *process)
{
    char text[2048];
    /* A process that has made itself undumpable does not show its pages. */
    if (!read_kernel_file(text, sizeof text, "/proc/%d/smaps_rollup", process->pid))
        return kill(process->pid, 0) == 0 && process->state != 'Z' ? process->rss_kib : 0;
    /* Linux before 5.3 does not tell the pages of files apart. */
    return value_after(text, "\nPss:") - value_after(text, "\nPss_File:");
}

static void count_exactly(const struct family *family)
{
    const size_t task_count = watch.server->layout.task_count;
    watch.used_kib = 0;
    for (size_t i = 0; i < task_count; i++)
        watch.tasks[i].used_kib = 0;

    for (size_t member = 0; member < family->count; member++) {
        const struct process *process = &family->members[member];
        const uint64_t share = share_of(process);
        watch.used_kib += share;
        for (size_t i = 0; i < task_count; i++)
            if (watch.tasks[i].pid == process->session)
                watch.tasks[i].used_kib += share;
    }
}

/* This process adopts what the tasks leave behind. Those of a step of Slurm's are not below it. */
static void find_processes(struct family *family)
{
    family_add(family, getpid());
    if (family->count > 0)
        family->members[0] = family->members[--family->count];
    for (size_t i = 0; i < watch.server->layout.task_count; i++)
        if (watch.tasks[i].pid && !family_has(family, watch.tasks[i].pid))
            family_add(family, watch.tasks[i].pid);
}

static void poll_memory(void *context)
{
    (void)context;
    const double began = thread_cpu_seconds();
    struct family family = {0};
    find_processes(&family);
    const uint64_t rss_kib = family_rss_kib(&family);
    const double summed = thread_cpu_seconds();
    watch.period = MAX(SHORTEST_PERIOD, (summed - began) * RSS_REST);

    const bool has_grown = rss_kib > watch.limit_kib + watch.overstated_kib;
    const bool is_routine = monotonic_seconds() >= watch.next_routine_count;
    if (rss_kib <= watch.limit_kib) {
        watch.breaches = 0;
        watch.overstated_kib = 0;
    } else if (has_grown || is_routine || watch.breaches > 0) {
        count_exactly(&family);
        watch.breaches = watch.used_kib > watch.limit_kib ? watch.breaches + 1 : 0;
        watch.overstated_kib = rss_kib - MIN(watch.used_kib, rss_kib);
        watch.next_routine_count = monotonic_seconds() + (thread_cpu_seconds() - summed) * PSS_REST;
    }
    family_free(&family);
}

static void end_step(struct server *server)
{
    size_t largest = 0;
    for (size_t i = 0; i < server->layout.task_count; i++)
        if (watch.tasks[i].used_kib > watch.tasks[largest].used_kib)
            largest = i;
    struct error error;
    fail(&error,
         "out of memory: the step used %" PRIu64 " MiB and may use %" PRIu64
         " MiB here (--enforce-mem); rank %u had the most, %" PRIu64
         " MiB; ask for more with --mem",
         (watch.used_kib + KIB_A_MIB - 1) / KIB_A_MIB, watch.limit_kib / KIB_A_MIB,
         server->tasks[largest].rank, watch.tasks[largest].used_kib / KIB_A_MIB);
    server_fault(server, &error);
}

static void on_polled(void *context)
{
    (void)context;
    struct server *server = watch.server;
    if (server->state > SERVER_CLEARING || server->ending == ENDING_FORCED)
        return;
    if (watch.breaches > 1) {
        end_step(server);
        return;
    }
    ev_timer_set(&watch.timer, watch.breaches > 0 ? PAUSE_BEFORE_RECOUNT : watch.period, 0);
    ev_timer_start(server->loop, &watch.timer);
}

static void on_poll_due(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)timer, (void)events;
    const struct server *server = watch.server;
    for (size_t i = 0; i < server->layout.task_count; i++)
        watch.tasks[i].pid = task_is_alive(&server->tasks[i]) ? server->tasks[i].pid : 0;
    worker_add(watch.worker, &watch.job);
}

static bool is_wanted(const struct server *server)
{
    return plugin_option(&server->launch, "enforce-mem") != NULL;
}

static bool prepare(struct server *server, struct error *error)
{
    (void)error;
    if (server->layout.step_memory_mib == 0) {
        server_note(server, "--enforce-mem has no limit to enforce, because the step claimed no "
                            "memory; give --mem or --mem-per-cpu");
        return true;
    }
    watch.server = server;
    watch.worker = worker_create(server->loop);
    watch.job = (struct worker_job){.run = poll_memory, .done = on_polled};
    watch.tasks = xcalloc(server->layout.task_count, sizeof *watch.tasks);
    watch.limit_kib = server->layout.step_memory_mib * KIB_A_MIB;
    ev_timer_init(&watch.timer, on_poll_due, SHORTEST_PERIOD, 0);
    ev_timer_start(server->loop, &watch.timer);
    return true;
}

const struct plugin memory_limit_plugin = {
    .name = "memory limit",
    .is_wanted = is_wanted,
    .prepare = prepare,
};
