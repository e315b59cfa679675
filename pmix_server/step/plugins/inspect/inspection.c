/* Answers STEP_INSPECT, for --ranks, --backtrace and debuggers. What the server knows is noted on
 * the loop. What /proc and the tools know is added on a thread, since either can take long. */
#include "pmix_server/step/plugin.h"

#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/gpu_monitor.h"
#include "pmix_server/step/plugins/inspect/stacks.h"
#include "pmix_server/step/plugins/mpi.h"
#include "pmix_server/step/worker.h"

#include <fcntl.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

/* CPU time comes in ticks of 10 ms. */
enum { SAMPLE_MICROSECONDS = 400000 };
enum { MAX_WORKERS = 32 }; /* of one rank, whose stacks are taken */

struct inspection_job {
    struct worker_job job;
    SLIST_ENTRY(inspection_job) link; /* while it waits for the tasks to start */
    struct server *server;
    enum inspection_kind kind;
    uint64_t call;
    size_t rank_count;
    struct rank_report *ranks;
    struct sample before, sample;
    size_t request_count;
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

/* Output to a file of the rank's own does not pass through the server. The kernel's cached time is
 * enough, and a file server that hangs is not asked. */
static void look_at_output_files(struct rank_report *report)
{
    for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++) {
        char path[PATH_MAX];
        struct statx file;
        snprintf(path, sizeof path, "/proc/%u/fd/%d", report->pid, fd);
        if (statx(AT_FDCWD, path, AT_STATX_DONT_SYNC, STATX_TYPE | STATX_MTIME, &file) == 0 &&
            S_ISREG(file.stx_mode))
            report->silent_seconds =
                (uint32_t)MIN(report->silent_seconds, MAX(time(NULL) - file.stx_mtime.tv_sec, 0));
    }
}

/* A rank that polls is runnable for a moment now and then, which should not set it apart. */
static bool has_only_just_woken(const struct rank_report *report, const struct rank_sample *before)
{
    enum { NEGLIGIBLE_PERCENT = 3 };
    return report->state == RANK_RUNNING && report->cpu_percent <= NEGLIGIBLE_PERCENT &&
           before->family.count > 0 && state_of(family_program(&before->family)) == RANK_SLEEPING;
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
        job->ranks[i].cpu_milliseconds = (uint64_t)(1000 * job->sample.ranks[i].cpu_seconds);
        if (has_only_just_woken(&job->ranks[i], &job->before.ranks[i]))
            job->ranks[i].state = RANK_SLEEPING;
        look_at_output_files(&job->ranks[i]);
    }
}

static void request_stack(struct inspection_job *job, size_t local_rank, pid_t pid)
{
    job->requests = xreallocarray(job->requests, job->request_count + 1, sizeof *job->requests);
    job->requests[job->request_count++] =
        (struct stack_request){.pid = pid, .local_rank = local_rank};
}

static void request_stacks_of(struct inspection_job *job, size_t local_rank)
{
    const struct family *family = &job->sample.ranks[local_rank].family;
    const pid_t program = (pid_t)job->ranks[local_rank].pid;
    bool needs_program = true;
    for (size_t i = 0, workers = 0; i < family->count && workers < MAX_WORKERS; i++) {
        const struct process_entry *member = &family->members[i];
        if (!family_is_worker(family, i))
            continue;
        request_stack(job, local_rank, member->pid);
        needs_program &= member->pid != program;
        workers++;
    }
    if (needs_program)
        request_stack(job, local_rank, program);
}

static void prepare_stacks(struct inspection_job *job)
{
    find_programs(job);
    for (size_t i = 0; i < job->rank_count; i++)
        if (job->ranks[i].pid && job->ranks[i].state != RANK_ENDED)
            request_stacks_of(job, i);
    job->stacks = stacks_prepare(job->requests, job->request_count,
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

static int order_by_text(const void *left, const void *right)
{
    const struct rank_report *a = left, *b = right;
    return strcmp(a->text, b->text);
}

/* Equal texts travel once. */
static void send_reports(const struct inspection_job *job, struct rank_report reports[],
                         size_t count)
{
    if (count > 0)
        qsort(reports, count, sizeof *reports, order_by_text);
    for (size_t i = count; i-- > 1;) {
        reports[i].same_text = strcmp(reports[i].text, reports[i - 1].text) == 0;
        if (reports[i].same_text)
            reports[i].text = "";
    }
    const struct node_inspection report = {.node = "", .rank_count = count, .ranks = reports};
    server_send(job->server, &(struct message){NODE_INSPECTED, job->call, .inspected = report});
}

static void destroy_job(struct inspection_job *job)
{
    for (size_t i = 0; i < job->request_count; i++) {
        thread_stacks_free(&job->requests[i].threads);
        free(job->requests[i].problem);
    }
    free(job->requests);
    for (size_t i = 0; i < job->rank_count; i++)
        free(job->texts[i]);
    sample_free(&job->before);
    sample_free(&job->sample);
    free(job->texts);
    free(job->ranks);
    free(job);
}

static void answer(struct inspection_job *job)
{
    for (size_t i = 0; i < job->rank_count; i++)
        job->ranks[i].text = job->texts[i] ? job->texts[i] : "";
    send_reports(job, job->ranks, job->rank_count);
    destroy_job(job);
}

static bool is_repeated(const struct stack_request *request, size_t index)
{
    const struct thread_stack *threads = request->threads.items;
    for (size_t i = 0; i < request->threads.count; i++)
        if ((i < index || threads[i].thread == request->pid) &&
            strcmp(threads[i].frames, threads[index].frames) == 0)
            return true;
    return false;
}

static void append_stacks(struct buffer *reports, struct rank_report report,
                          const struct stack_request *request)
{
    report.pid = (uint32_t)request->pid;
    if (request->threads.count == 0) {
        report.has_problem = true;
        report.text = request->problem;
        buffer_append(reports, &report, sizeof report);
    }
    for (size_t i = 0; i < request->threads.count; i++) {
        report.is_further_thread = request->threads.items[i].thread != request->pid;
        report.text = request->threads.items[i].frames;
        if (!report.is_further_thread || !is_repeated(request, i))
            buffer_append(reports, &report, sizeof report);
    }
}

static void on_stacks(void *context)
{
    struct inspection_job *job = context;
    struct buffer reports = {0};
    for (size_t i = 0; i < job->rank_count; i++) {
        job->ranks[i].text = "";
        if (!job->ranks[i].pid || job->ranks[i].state == RANK_ENDED)
            buffer_append(&reports, &job->ranks[i], sizeof job->ranks[i]);
    }
    for (size_t i = 0; i < job->request_count; i++)
        append_stacks(&reports, job->ranks[job->requests[i].local_rank], &job->requests[i]);
    send_reports(job, (struct rank_report *)(void *)reports.data,
                 reports.length / sizeof(struct rank_report));
    buffer_free(&reports);
    destroy_job(job);
}

static void on_inspected(void *context)
{
    struct inspection_job *job = context;
    if (job->stacks)
        stacks_collect(job->stacks, job->server->loop, on_stacks, job);
    else
        answer(job);
}

static void add_gpu_load(const struct task *task, struct rank_report *report)
{
    const struct slot *slot = task->slot;
    uint32_t sum = 0;
    for (size_t i = 0; i < slot->gpu_count; i++) {
        const struct gpu_reading reading = gpu_monitor_read(task->server->host, slot->gpus[i]);
        if (!reading.is_fresh)
            return;
        sum += reading.percent;
    }
    report->has_gpu_load = slot->gpu_count > 0;
    report->gpu_percent = sum / (uint32_t)MAX(slot->gpu_count, 1);
}

static struct rank_report report_of(const struct task *task)
{
    struct rank_report report = {
        .rank = task->rank, .phase = mpi_phase_of(task), .protocol = mpi_protocol_of(task)};
    if (task->state < TASK_RUNNING) {
        report.state = RANK_STARTING;
    } else if (task_is_alive(task)) {
        report.state = RANK_RUNNING;
        report.pid = (uint32_t)task->pid;
        report.silent_seconds = (uint32_t)(monotonic_seconds() - task->last_output);
        add_gpu_load(task, &report);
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
