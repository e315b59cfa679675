/* What the tasks used, for the step's record. The kernel tells that for free when a process is
 * reaped, with the children that it had reaped itself. A program whose wrapper script died before
 * it is reaped as a stray, after the task's end was reported, so strays have a message of their
 * own. */
#include "pmix_server/step/plugin.h"

static struct stray_usage strays;

static uint64_t microseconds_of(struct timeval time)
{
    return (uint64_t)time.tv_sec * 1000000 + (uint64_t)time.tv_usec;
}

static uint64_t cpu_microseconds_of(const struct rusage *usage)
{
    return microseconds_of(usage->ru_utime) + microseconds_of(usage->ru_stime);
}

static void task_ended(struct task *task, const struct rusage *usage, struct task_end *end)
{
    (void)task;
    end->cpu_microseconds = cpu_microseconds_of(usage);
    end->max_rss_kib = (uint64_t)usage->ru_maxrss;
}

static void stray_ended(struct task *task, const struct rusage *usage)
{
    strays.cpu_microseconds += cpu_microseconds_of(usage);
    if ((uint64_t)usage->ru_maxrss > strays.max_rss_kib) {
        strays.max_rss_kib = (uint64_t)usage->ru_maxrss;
        strays.max_rss_rank = task->rank;
    }
}

static void finish(struct server *server)
{
    if (strays.max_rss_kib > 0)
        server_send(server, &(struct message){NODE_STRAY_USAGE, .stray_usage = strays});
}

static bool forget(struct server *server)
{
    (void)server;
    strays = (struct stray_usage){0};
    return true;
}

const struct plugin usage_plugin = {
    .name = "usage",
    .task_ended = task_ended,
    .stray_ended = stray_ended,
    .finish = finish,
    .forget = forget,
};
