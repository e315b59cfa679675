/* Answers STEP_INSPECT, for --ranks, --backtrace and debuggers. What the server knows is noted on
 * the loop. What /proc and the tools know is added on a thread, since either can take long. */
#include "pmix_server/step/plugin.h"

#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/step/plugins/inspect/stacks.h"
#include "pmix_server/step/plugins/mpi.h"
#include "pmix_server/step/worker.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* CPU time comes in ticks of 10 ms. */
enum { SAMPLE_MICROSECONDS = 400000 };

struct inspection_job {
    struct worker_job job;
    SLIST_ENTRY(inspection_job) link; /* while it waits for the tasks to start */
    struct server *server;
    enum inspection_kind kind;
    uint64_t call;
    size_t rank_count;
    struct rank_report *ranks;
    struct sample before, sample;
    struct stack_request *requests;
    struct stack_collection *stacks;
    char **texts; /* by local rank; may be NULL */
};

static struct {
    struct worker *worker;
    SLIST_HEAD(, inspection_job) waiting;
    size_t settled_tasks; /* they have started, or ended without */
    bool *is_settled;     /* by local rank */
} inspect;

static enum rank_state state_of(const struct process_entry *process)
{
    switch (process->state) {
    case 'R':
        return RANK_RUNNING;
    case 'D':
        return RANK_IN_DISK_WAIT;
    case 'T':
    case 't':
        return RANK_STOPPED;
    case 'Z':
    case 'X':
        return RANK_ENDED;
    default:
        return RANK_SLEEPING;
    }
}

/* Puts each rank's program in place of the task's own process. */
static void find_programs(struct inspection_job *job)
{
    sample_read(&job->sample);
    for (size_t i = 0; i < job->rank_count; i++) {
        struct rank_report *report = &job->ranks[i];
        const struct rank_sample *rank = &job->sample.ranks[i];
        if (report->pid && rank->family.count > 0) {
            const struct process_entry *program = family_program(&rank->family);
            report->pid = (uint32_t)program->pid;
            report->state = state_of(program);
            report->rss_kib = rank->rss_kib;
            job->texts[i] = xstrdup(program->name);
        } else if (report->pid) {
            report->pid = 0;
            report->state = RANK_ENDED;
        }
    }
}

static void measure_ranks(struct inspection_job *job)
{
    sample_read(&job->before);
    usleep(SAMPLE_MICROSECONDS);
    find_programs(job);
    const double elapsed = job->sample.time - job->before.time;
    for (size_t i = 0; i < job->rank_count; i++) {
        const double used = job->sample.ranks[i].cpu_seconds - job->before.ranks[i].cpu_seconds;
        job->ranks[i].cpu_percent = (uint32_t)(100 * MAX(used, 0) / elapsed);
    }
}

static void prepare_stacks(struct inspection_job *job)
{
    find_programs(job);
    job->requests = xcalloc(job->rank_count, sizeof *job->requests);
    for (size_t i = 0; i < job->rank_count; i++)
        job->requests[i].pid = job->ranks[i].state == RANK_ENDED ? 0 : (pid_t)job->ranks[i].pid;
    job->stacks = stacks_prepare(job->requests, job->rank_count,
                                 &job->server->launch.programs[0].environment);
}

static void name_executables(struct inspection_job *job)
{
    for (size_t i = 0; i < job->rank_count; i++) {
        char link[PATH_MAX], path[PATH_MAX];
        snprintf(link, sizeof link, "/proc/%u/exe", job->ranks[i].pid);
        const ssize_t length = readlink(link, path, sizeof path);
        job->texts[i] = xstrndup(path, (size_t)MAX(length, 0));
    }
}

static void inspect_ranks(void *context)
{
    struct inspection_job *job = context;
    if (job->kind == INSPECT_RANKS)
        measure_ranks(job);
    else if (job->kind == INSPECT_STACKS)
        prepare_stacks(job);
    else if (job->kind == INSPECT_PIDS)
        name_executables(job);
}

static void answer(void *context)
{
    struct inspection_job *job = context;
    const char *previous = "";
    for (size_t i = 0; i < job->rank_count; i++) {
        const char *text = job->texts[i] ? job->texts[i] : "";
        job->ranks[i].same_text = i > 0 && strcmp(text, previous) == 0;
        job->ranks[i].text = job->ranks[i].same_text ? "" : text;
        previous = text;
    }
    const struct node_inspection report = {
        .node = "", .rank_count = job->rank_count, .ranks = job->ranks};
    server_send(job->server, &(struct message){NODE_INSPECTED, job->call, .inspected = report});

    for (size_t i = 0; i < job->rank_count; i++)
        free(job->texts[i]);
    sample_free(&job->before);
    sample_free(&job->sample);
    free(job->texts);
    free(job->ranks);
    free(job);
}

static void on_stacks(void *context)
{
    struct inspection_job *job = context;
    for (size_t i = 0; i < job->rank_count; i++) {
        free(job->texts[i]);
        job->texts[i] = job->requests[i].text;
        job->ranks[i].has_problem = job->requests[i].failed;
    }
    free(job->requests);
    answer(job);
}

static void on_inspected(void *context)
{
    struct inspection_job *job = context;
    if (job->stacks)
        stacks_collect(job->stacks, job->server->loop, on_stacks, job);
    else
        answer(job);
}

static struct rank_report report_of(const struct task *task)
{
    struct rank_report report = {.rank = task->rank, .phase = mpi_phase_of(task)};
    if (task->state < TASK_RUNNING) {
        report.state = RANK_STARTING;
    } else if (task_is_alive(task)) {
        report.state = RANK_RUNNING;
        report.pid = (uint32_t)task->pid;
    } else {
        report.state = RANK_ENDED;
    }
    return report;
}

static void begin(struct inspection_job *job)
{
    const struct server *server = job->server;
    job->rank_count = server->layout.task_count;
    job->ranks = xcalloc(job->rank_count, sizeof *job->ranks);
    job->texts = xcalloc(job->rank_count, sizeof *job->texts);
    for (size_t i = 0; i < job->rank_count; i++)
        job->ranks[i] = report_of(&server->tasks[i]);

    /* These two never wait for a process, and every step of some length asks for the first. */
    if (job->kind == INSPECT_PIDS || job->kind == INSPECT_PHASES) {
        inspect_ranks(job);
        answer(job);
        return;
    }
    sample_begin(&job->before, server);
    sample_begin(&job->sample, server);
    if (!inspect.worker)
        inspect.worker = worker_create(server->loop);
    job->job = (struct worker_job){.run = inspect_ranks, .done = on_inspected, .context = job};
    worker_add(inspect.worker, &job->job);
}

static bool take_message(struct server *server, const struct message *message)
{
    if (message->type != STEP_INSPECT)
        return false;
    struct inspection_job *job = xcalloc(1, sizeof *job);
    *job = (struct inspection_job){
        .server = server, .kind = message->inspection.kind, .call = message->call};
    if (job->kind == INSPECT_PIDS && inspect.settled_tasks < server->layout.task_count)
        SLIST_INSERT_HEAD(&inspect.waiting, job, link);
    else
        begin(job);
    return true;
}

static void settle(struct task *task)
{
    const size_t task_count = task->server->layout.task_count;
    if (!inspect.is_settled)
        inspect.is_settled = xcalloc(task_count, sizeof *inspect.is_settled);
    inspect.settled_tasks += !inspect.is_settled[task->local_rank];
    inspect.is_settled[task->local_rank] = true;

    while (inspect.settled_tasks == task_count && !SLIST_EMPTY(&inspect.waiting)) {
        struct inspection_job *job = SLIST_FIRST(&inspect.waiting);
        SLIST_REMOVE_HEAD(&inspect.waiting, link);
        begin(job);
    }
}

static void task_ended(struct task *task, const struct rusage *usage, struct task_end *end)
{
    (void)usage, (void)end;
    settle(task);
}

static bool forget(struct server *server)
{
    (void)server;
    free(inspect.is_settled);
    inspect.is_settled = NULL;
    inspect.settled_tasks = 0;
    return !inspect.worker && SLIST_EMPTY(&inspect.waiting);
}

const struct plugin inspect_plugin = {
    .name = "inspect",
    .task_started = settle,
    .task_ended = task_ended,
    .take_message = take_message,
    .forget = forget,
};
