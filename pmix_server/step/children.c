#include "pmix_server/step/children.h"

#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/cleanup.h"
#include "pmix_server/pmi/pmi.h"
#include "pmix_server/step/calls.h"
#include "pmix_server/step/environment.h"
#include "pmix_server/step/exec.h"
#include "pmix_server/step/input.h"
#include "pmix_server/step/output.h"
#include "pmix_server/step/strays.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

/* Clean ends are reported together, so that a node of many tasks sends few messages. */
static const double REPORT_DELAY = 0.05;
/* Slurm signals the processes of a step one by one: how long its last one may take. */
static const double SIGNAL_DELAY = 0.2;
static const double SIGNAL_MEMORY = 1.0;

struct children {
    struct server *server;
    ev_io signals;
    bool started;
    struct strays *strays;
    size_t alive;
    struct variables *environments; /* by part */
    struct exec_failure *failures;  /* by local rank; shared with the forks */
    ev_io all_executed;

    struct buffer unreported_ends;
    ev_timer report;

    double seen_at[NSIG]; /* when Slurm last sent a signal to this process, and so to the tasks */
    unsigned owed[NSIG];
    ev_timer settle;
};

void children_signal(struct children *children, int number)
{
    const struct server *server = children->server;
    strays_take_signal(children->strays, number);
    if (number == SIGKILL && children->alive > 0)
        kill_descendants(NULL, NULL);
    for (size_t i = 0; server->tasks && i < server->layout.task_count; i++) {
        const struct task *task = &server->tasks[i];
        const bool meant =
            task->state == TASK_RUNNING || (task->state == TASK_IN_EPILOG && number == SIGKILL);
        /* A fork that has not yet made its session has no group, and no children either. */
        if (meant && kill(-task->pid, number) < 0)
            kill(task->pid, number);
    }
}

static void on_signals_settled(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct children *children = timer->data;
    for (int number = 1; number < NSIG; number++)
        for (; children->owed[number] > 0; children->owed[number]--)
            if (monotonic_seconds() - children->seen_at[number] > SIGNAL_MEMORY)
                children_signal(children, number);
}

void children_signal_unless_seen(struct children *children, int number)
{
    children->owed[number]++;
    if (!ev_is_active(&children->settle)) {
        ev_timer_set(&children->settle, SIGNAL_DELAY, 0);
        ev_timer_start(children->server->loop, &children->settle);
    }
}

static void report_ends(struct children *children)
{
    ev_timer_stop(children->server->loop, &children->report);
    calls_flush(children->server->calls);
    if (children->unreported_ends.length > 0)
        server_send(children->server, NODE_ENDS, &children->unreported_ends);
}

static void on_report_due(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    report_ends(timer->data);
}

static void record_end(struct children *children, const struct task *task, int wait_status)
{
    const struct task_end end = {task->rank, wait_status, task->mpi,
                                 children->server->killing && !is_crash(wait_status),
                                 children->failures[task->local_rank].text};
    task_end_pack(&children->unreported_ends, &end);
    if (wait_status != 0 && !end.killed_by_pxrun) {
        report_ends(children);
    } else if (!ev_is_active(&children->report)) {
        ev_timer_set(&children->report, REPORT_DELAY, 0);
        ev_timer_start(children->server->loop, &children->report);
    }
}

/* vfork takes half the time. The child then works on this process's heap, which is safe while
 * there is no other thread: libpmix starts after the tasks do. A prolog would hold up the rest. */
static pid_t fork_and_exec(const struct exec_order *order, enum task_state state)
{
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    const bool may_share = state == TASK_RUNNING && !order->task->server->launch.task_prolog;
    char **const own_environment = environ;
    const pid_t pid = may_share ? vfork() : fork();
    if (pid == 0 && state == TASK_RUNNING)
        exec_task(order);
    if (pid == 0)
        exec_epilog(order);
    environ = own_environment;
    return pid;
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
}

static bool fork_task(struct children *children, struct task *task, enum task_state state,
                      const struct task_descriptors *descriptors)
{
    const struct exec_order order = {task, getpid(), descriptors,
                                     &children->environments[task->slot->part],
                                     &children->failures[task->local_rank]};
    const pid_t pid = fork_and_exec(&order, state);
    if (pid > 0) {
        task->pid = pid;
        task->state = state;
        children->alive++;
    }
    return pid > 0;
}

static void task_reaped(struct children *children, struct task *task, int wait_status)
{
    static const struct task_descriptors none = {{-1, -1, -1}, -1};
    struct server *server = children->server;
    const bool was_epilog = task->state == TASK_IN_EPILOG;
    task->state = TASK_ENDED;
    children->alive--;
    if (was_epilog) {
        if (wait_status != 0)
            server_note(server, "--task-epilog=%s failed with status %d",
                        server->launch.task_epilog, shell_status(wait_status));
        return;
    }
    input_detach(server->input, task);
    pmi_read_last_words(server->pmi, task);
    record_end(children, task, wait_status);
    if (server->launch.task_epilog && server->agent &&
        !fork_task(children, task, TASK_IN_EPILOG, &none))
        server_note(server, "cannot start --task-epilog=%s", server->launch.task_epilog);
}

static void reap(struct children *children)
{
    struct server *server = children->server;
    int wait_status;
    pid_t pid;
    while ((pid = waitpid(-1, &wait_status, WNOHANG)) > 0)
        for (size_t i = 0; i < server->layout.task_count; i++)
            if (server->tasks[i].pid == pid && server->tasks[i].state != TASK_ENDED)
                task_reaped(children, &server->tasks[i], wait_status);
    if (children->alive > 0)
        return;
    if (ev_is_active(&children->all_executed))
        ev_invoke(server->loop, &children->all_executed, EV_READ);
    report_ends(children);
    strays_take_count(children->strays, pid == 0);
    server_consider_finishing(server);
}

static void on_signal(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop, (void)events;
    struct children *children = watcher->data;
    for (int number; (number = signals_next(watcher->fd));) {
        if (number == SIGCHLD)
            reap(children);
        else
            children->seen_at[number] = monotonic_seconds();
    }
}

struct children *children_create(struct server *server)
{
    sigset_t all;
    sigfillset(&all);
    const int fd = signals_open(&all);
    if (fd < 0)
        return NULL;
    struct children *children = xcalloc(1, sizeof *children);
    children->server = server;
    children->strays = strays_create(server);
    ev_io_init(&children->signals, on_signal, fd, EV_READ);
    ev_init(&children->report, on_report_due);
    ev_init(&children->settle, on_signals_settled);
    children->signals.data = children->report.data = children->settle.data = children;
    ev_io_start(server->loop, &children->signals);
    return children;
}

/* Every fork holds the other end until its exec succeeds or it exits. */
static void on_all_executed(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)events;
    struct children *children = watcher->data;
    ev_io_stop(loop, watcher);
    close(watcher->fd);
    for (size_t i = 0; i < children->server->layout.task_count; i++)
        if (*children->failures[i].text)
            return;
    server_send(children->server, NODE_STARTED, NULL);
}

static bool connect_task(struct task *task, struct task_descriptors *descriptors,
                         struct error *error)
{
    const struct server *server = task->server;
    return output_attach(server->output, task, descriptors, error) &&
           input_attach(server->input, task, descriptors, error) &&
           (!server->pmi || pmi_attach(server->pmi, task, &descriptors->pmi, error));
}

static bool prepare(struct children *children, int *exec_witness, struct error *error)
{
    struct server *server = children->server;
    children->failures = mmap(NULL, server->layout.task_count * sizeof *children->failures,
                              PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    int ends[2];
    if (children->failures == MAP_FAILED ||
        (server->launch.report_start && pipe2(ends, O_CLOEXEC) < 0))
        return fail_errno(error, "cannot prepare the tasks");
    if (server->launch.report_start) {
        *exec_witness = ends[1];
        ev_io_init(&children->all_executed, on_all_executed, ends[0], EV_READ);
        children->all_executed.data = children;
        ev_io_start(server->loop, &children->all_executed);
    }
    children->environments = xcalloc(server->launch.program_count, sizeof *children->environments);
    for (size_t part = 0; part < server->launch.program_count; part++) {
        environment_of_part(server, part, &children->environments[part]);
        exec_provide_tmpdir(server, &children->environments[part]);
    }
    return exec_check(server, error);
}

bool children_start(struct children *children, struct error *error)
{
    struct server *server = children->server;
    const size_t count = server->layout.task_count;
    children->started = true;
    int exec_witness = -1;
    bool going = prepare(children, &exec_witness, error);
    struct task_descriptors *descriptors = xcalloc(count, sizeof *descriptors);
    for (size_t i = 0; i < count; i++) {
        descriptors[i] = (struct task_descriptors){{-1, -1, -1}, -1};
        going = going && connect_task(&server->tasks[i], &descriptors[i], error);
    }
    for (size_t i = 0; i < count; i++) {
        struct task *task = &server->tasks[i];
        if (going && !fork_task(children, task, TASK_RUNNING, &descriptors[i]))
            going = fail_errno(error, "cannot start rank %u (see ulimit -u)", task->rank);
        for (size_t k = 0; k < LENGTH_OF(descriptors[i].standard); k++)
            close_once(&descriptors[i].standard[k]);
        close_once(&descriptors[i].pmi);
    }
    free(descriptors);
    close_once(&exec_witness);
    return going;
}

bool children_clear_away(struct children *children)
{
    return (children->started || children->server->killing) && children->alive == 0 &&
           strays_clear_away(children->strays);
}
