/* A task goes through the states of enum task_state, and skips those that it has no script for:
 *
 *   NEW -> IN_PROLOG -> STARTING -> RUNNING -> IN_EPILOG -> ENDED
 *
 * Its process may die in any of the first three after NEW. The hub hears of that at once, and
 * does not wait for the epilog. */
#include "pmix_server/step/children.h"

#include "common/memory.h"
#include "common/process.h"
#include "common/runner.h"
#include "pmix_server/step/calls.h"
#include "pmix_server/step/hooks.h"
#include "pmix_server/step/task_environment.h"
#include "pmix_server/step/task_output.h"
#include "pmix_server/step/task_scripts.h"
#include "wire/proto/signal_delays.h"

#include <assert.h>
#include <stdlib.h>
#include <sys/ptrace.h>
#include <sys/wait.h>
#include <unistd.h>

/* Clean ends are reported together, so that a node of many tasks sends few messages. */
static const double REPORT_DELAY = 0.05;

struct task_child {
    struct children *children;
    struct task *task;
    struct exec_plan plan;
    struct exec *exec;
    struct task_scripts *scripts; /* while a prolog or epilog runs */
    ev_io executed;               /* while it is TASK_STARTING */
    char *start_failure;
};

struct children {
    struct server *server;
    struct input *input;
    struct strays *strays;
    struct variables *of_parts; /* the tasks' environments share these strings */
    struct task_child *list;    /* by local rank */
    size_t count;
    size_t unfinished; /* tasks that were started and are not TASK_ENDED */
    size_t started;    /* tasks that have reached their program */
    bool any_remain;
    struct task_ends unreported; /* with room for all */
    ev_timer report;
    bool awaits_job_end; /* the report does; see SIGTERM_REPORT_DELAY_MS */
};

static void report_ends(struct children *children)
{
    ev_timer_stop(children->server->loop, &children->report);
    calls_flush(children->server->calls);
    if (children->unreported.count > 0)
        server_send(children->server, &(struct message){NODE_ENDS, .ends = children->unreported});
    children->unreported.count = 0;
    children->awaits_job_end = false;
}

static void on_report_due(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    report_ends(timer->data);
}

struct children *children_create(struct server *server, struct input *input, struct strays *strays)
{
    struct children *children = xcalloc(1, sizeof *children);
    children->server = server;
    children->input = input;
    children->strays = strays;
    ev_init(&children->report, on_report_due);
    children->report.data = children;
    return children;
}

void children_destroy(struct children *children)
{
    assert(children->unfinished == 0 && !ev_is_active(&children->report));
    for (size_t i = 0; i < children->count; i++) {
        exec_plan_free(&children->list[i].plan);
        free(children->list[i].start_failure);
    }
    for (size_t part = 0; children->of_parts && part < children->server->launch.program_count;
         part++)
        variables_free(&children->of_parts[part]);
    free(children->of_parts);
    free(children->list);
    free(children->unreported.ends);
    free(children);
}

static void count_start(struct task_child *child)
{
    struct children *children = child->children;
    hooks_task_started(child->task);
    if (++children->started == children->count && children->server->launch.report_start)
        server_send(children->server, &(struct message){.type = NODE_STARTED});
}

static void take_exec(struct task_child *child)
{
    task_set_state(child->task, TASK_RUNNING);
    /* A task that is held counts once it has stopped. */
    if (!exec_failed(child->exec, &(struct error){0}) && !child->plan.hold)
        count_start(child);
}

static void on_executed(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)events;
    ev_io_stop(loop, watcher);
    close(watcher->fd);
    take_exec(watcher->data);
}

static void end_scripts(struct task_child *child)
{
    scripts_destroy(child->scripts);
    child->scripts = NULL;
    exec_plan_close(&child->plan);
}

static void finish(struct task_child *child)
{
    task_set_state(child->task, TASK_ENDED);
    child->children->unfinished--;
}

static void follow_scripts(struct task_child *child, enum scripts_status status,
                           const struct error *error)
{
    if (status == SCRIPTS_RUNNING)
        return;
    end_scripts(child);
    if (child->task->state == TASK_IN_EPILOG) {
        finish(child);
    } else if (status == SCRIPTS_FAILED) {
        child->start_failure = xstrdup(error->text);
        exec_cancel(child->exec);
    } else {
        environment_provide_tmpdir(child->task->server, &child->task->environment);
        task_set_state(child->task, TASK_STARTING);
        ev_io_init(&child->executed, on_executed, exec_resume(child->exec), EV_READ);
        child->executed.data = child;
        ev_io_start(child->children->server->loop, &child->executed);
    }
}

static void run_scripts(struct task_child *child, enum script_kind kind)
{
    struct error error;
    task_set_state(child->task, kind == SCRIPT_PROLOG ? TASK_IN_PROLOG : TASK_IN_EPILOG);
    child->scripts = scripts_create(&child->plan, kind);
    follow_scripts(child, scripts_start(child->scripts, &error), &error);
}

static bool plan_task(struct task_child *child, const struct variables *shared, struct error *error)
{
    struct task *task = child->task;
    if (task->helper) {
        environment_of_part(task->server, task->slot->part, task, &task->environment);
        hooks_step_environment(task->server, &task->environment);
    } else {
        variables_copy(&task->environment, shared);
    }
    environment_of_task(task, &task->environment);
    hooks_task_environment(task, &task->environment);
    task_command(task, &child->plan.argv);
    child->plan.hold = task->server->launch.hold_tasks;
    return output_attach(task->server->output, task, &child->plan, error) &&
           input_attach(child->children->input, task, &child->plan, error) &&
           hooks_before_exec(task, &child->plan, error);
}

static bool start_task(struct task_child *child, struct error *error)
{
    struct task *task = child->task;
    const bool has_prolog = scripts_exist(task->server, SCRIPT_PROLOG);
    child->exec = has_prolog ? exec_start_paused(&child->plan) : exec_start(&child->plan);
    if (!child->exec)
        return fail_errno(error, "cannot start rank %u (see ulimit -u)", task->rank);
    task->pid = exec_pid(child->exec);
    child->children->unfinished++;
    if (has_prolog) {
        run_scripts(child, SCRIPT_PROLOG);
    } else {
        exec_plan_close(&child->plan);
        take_exec(child);
    }
    return true;
}

bool children_start(struct children *children, struct error *error)
{
    struct server *server = children->server;
    if (!exec_check(server, error))
        return false;
    struct variables *shared = xcalloc(server->launch.program_count, sizeof *shared);
    children->of_parts = shared;
    for (size_t part = 0; part < server->launch.program_count; part++) {
        environment_of_part(server, part, NULL, &shared[part]);
        hooks_step_environment(server, &shared[part]);
        if (!scripts_exist(server, SCRIPT_PROLOG))
            environment_provide_tmpdir(server, &shared[part]);
    }
    children->count = server->layout.task_count;
    children->list = xcalloc(children->count, sizeof *children->list);
    children->unreported.ends = xcalloc(children->count, sizeof *children->unreported.ends);
    bool going = true;
    for (size_t i = 0; i < children->count; i++) {
        struct task_child *child = &children->list[i];
        *child = (struct task_child){.children = children, .task = &server->tasks[i]};
        exec_plan_init(&child->plan, child->task);
        going = going && plan_task(child, &shared[child->task->slot->part], error);
    }
    for (size_t i = 0; i < children->count; i++) {
        going = going && start_task(&children->list[i], error);
        if (!going)
            exec_plan_close(&children->list[i].plan);
    }
    return going;
}

static void record_end(struct task_child *child, int wait_status, const struct rusage *usage)
{
    struct children *children = child->children;
    struct server *server = children->server;
    struct task_end end = {
        .rank = child->task->rank,
        .wait_status = wait_status,
        .killed_by_pxrun = server->ending != ENDING_NONE && !is_crash(wait_status),
        .start_failure = "",
        .cause = "",
    };
    struct error error;
    if (!child->start_failure && exec_failed(child->exec, &error))
        child->start_failure = xstrdup(error.text);
    if (child->start_failure)
        end.start_failure = child->start_failure;
    hooks_task_ended(child->task, usage, &end);
    children->unreported.ends[children->unreported.count++] = end;

    const bool is_failure = wait_status != 0 && !end.killed_by_pxrun;
    const bool may_be_job_end = is_failure && server->host->in_slurm_step &&
                                !server->job_is_ending &&
                                shell_status(wait_status) == STATUS_SIGNALLED + SIGTERM;
    child->task->has_failed = is_failure;
    children->awaits_job_end |= may_be_job_end;
    if (is_failure && !may_be_job_end) {
        report_ends(children);
    } else if (!ev_is_active(&children->report)) {
        ev_timer_set(&children->report,
                     may_be_job_end ? seconds_of_ms(SIGTERM_REPORT_DELAY_MS) : REPORT_DELAY, 0);
        ev_timer_start(server->loop, &children->report);
    }
}

static void catch_up_with_exec(struct task_child *child)
{
    if (child->task->state == TASK_STARTING)
        on_executed(child->children->server->loop, &child->executed, EV_READ);
}

/* Only a task that is traced is reported as stopped, and it is traced only to stop it here. */
static void take_stop(struct task_child *child)
{
    catch_up_with_exec(child);
    // NOLINTNEXTLINE(performance-no-int-to-ptr): ptrace takes the signal that way
    ptrace(PTRACE_DETACH, child->task->pid, NULL, (void *)(intptr_t)SIGSTOP);
    count_start(child);
}

static void take_end(struct task_child *child, int wait_status, const struct rusage *usage)
{
    struct server *server = child->children->server;
    catch_up_with_exec(child);
    end_scripts(child);
    input_detach(child->children->input, child->task);
    strays_take_end(child->children->strays, child->task, wait_status);
    record_end(child, wait_status, usage);
    exec_destroy(child->exec);
    child->exec = NULL;
    if (scripts_exist(server, SCRIPT_EPILOG) && server->agent)
        run_scripts(child, SCRIPT_EPILOG);
    else
        finish(child);
}

/* Returns false if the process is neither a task nor a script. */
static bool take_status(struct children *children, pid_t pid, int wait_status,
                        const struct rusage *usage)
{
    for (size_t i = 0; i < children->count; i++) {
        struct task_child *child = &children->list[i];
        if (child->task->script_pid == pid) {
            struct error error;
            follow_scripts(child, scripts_take_end(child->scripts, wait_status, &error), &error);
            return true;
        }
        if (child->task->pid == pid && task_is_alive(child->task)) {
            if (WIFSTOPPED(wait_status))
                take_stop(child);
            else
                take_end(child, wait_status, usage);
            return true;
        }
    }
    return false;
}

static void take_stray(const struct children *children, pid_t group, const struct rusage *usage)
{
    for (size_t i = 0; i < children->count; i++)
        if (children->list[i].task->pid == group)
            hooks_stray_ended(children->list[i].task, usage);
}

void children_take_reaped(struct children *children, pid_t pid, pid_t group, int wait_status,
                          const struct rusage *usage)
{
    if (!take_status(children, pid, wait_status, usage) && !runners_take_reaped(pid, wait_status))
        take_stray(children, group, usage);
}

void children_reap(struct children *children)
{
    for (;;) {
        /* A look first, since the group of a process can be asked only until it is reaped. */
        siginfo_t ended = {0};
        children->any_remain = waitid(P_ALL, 0, &ended, WEXITED | WNOHANG | WNOWAIT) == 0;
        if (ended.si_pid == 0)
            return;
        const pid_t group = getpgid(ended.si_pid);
        int wait_status;
        struct rusage usage;
        if (wait4(ended.si_pid, &wait_status, WNOHANG, &usage) > 0)
            children_take_reaped(children, ended.si_pid, group, wait_status, &usage);
    }
}

bool children_finish(struct children *children)
{
    if (children->unfinished > 0 || children->awaits_job_end)
        return false;
    report_ends(children);
    return true;
}

bool children_remain(const struct children *children)
{
    return children->any_remain;
}
