#include "pmix_server/step/task_signals.h"

#include "common/log.h"
#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/cleanup.h"

#include <math.h>
#include <stdlib.h>

struct signals {
    struct server *server;
    struct strays *strays;
    struct signal_policy *policy;
    ev_timer deadline;
    sigset_t missed; /* those that came before there were tasks */
};

/* A fork that has not yet made its group has no children either. */
static void signal_process(pid_t leader, int number, bool with_group)
{
    if (!with_group || kill(-leader, number) < 0)
        kill(leader, number);
}

static void signal_tasks(const struct server *server, int number, bool with_groups)
{
    log_debug("sending signal %d to the tasks", number);
    for (size_t i = 0; server->state == SERVER_RUNNING && i < server->layout.task_count; i++) {
        const struct task *task = &server->tasks[i];
        if (task_is_alive(task))
            signal_process(task->pid, number, with_groups || task->is_shell);
        if (task->script_pid && (task->state == TASK_IN_PROLOG || number == SIGKILL))
            signal_process(task->script_pid, number, with_groups);
    }
}

void signals_send(struct signals *signals, int number)
{
    strays_take_signal(signals->strays, number);
    if (number == SIGKILL && signals->server->state == SERVER_RUNNING)
        kill_descendants(NULL, NULL);
    signal_tasks(signals->server, number, true);
}

void signals_send_missed(struct signals *signals)
{
    for (int number = 1; number < NSIG; number++)
        if (sigismember(&signals->missed, number) == 1)
            signals_send(signals, number);
}

static void carry_out(struct signals *signals, const struct signal_action *action)
{
    struct server *server = signals->server;
    const bool is_for_tasks = action->kind == SIGNAL_GROUPS || action->kind == SIGNAL_TASKS;
    if (is_for_tasks && server->state < SERVER_RUNNING && signal_warns_of_end(action->number))
        sigaddset(&signals->missed, action->number);
    switch (action->kind) {
    case SIGNAL_GROUPS:
        signals_send(signals, action->number);
        break;
    case SIGNAL_TASKS:
        if (action->number == SIGTERM)
            strays_owe_sigterm(signals->strays);
        signal_tasks(server, action->number, false);
        break;
    case SIGNAL_ASKS_END:
        server_set_ending(server, ENDING_ASKED);
        break;
    case SIGNAL_FORCES_END:
        server_set_ending(server, ENDING_FORCED);
        break;
    case SIGNAL_ENDS_JOB:
        log_debug("Slurm is ending the job");
        server->job_is_ending = true;
        server_send(server, &(struct message){.type = NODE_JOB_ENDING});
        break;
    }
}

void signals_take(struct signals *signals, enum signal_way way, struct signal_order order)
{
    struct server *server = signals->server;
    const double now = monotonic_seconds();
    if (order.number == SIGSTOP || order.number == SIGTSTP || order.number == SIGCONT)
        server->tasks_are_paused = order.number != SIGCONT;
    signal_policy_apply(signals->policy,
                        &(struct signal_event){way, now, order, server->state >= SERVER_RUNNING});
    for (struct signal_action action; signal_policy_next_action(signals->policy, &action);)
        carry_out(signals, &action);

    const double deadline = signal_policy_deadline(signals->policy);
    ev_timer_stop(server->loop, &signals->deadline);
    if (isfinite(deadline)) {
        ev_timer_set(&signals->deadline, MAX(deadline - now, 0), 0);
        ev_timer_start(server->loop, &signals->deadline);
    }
}

static void on_deadline(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    signals_take(timer->data, SIGNAL_DEADLINE, (struct signal_order){0});
}

struct signals *signals_create(struct server *server, struct strays *strays)
{
    struct signals *signals = xcalloc(1, sizeof *signals);
    signals->server = server;
    signals->strays = strays;
    signals->policy =
        signal_policy_create(server->host->in_slurm_step, server->launch.site.kill_wait);
    ev_init(&signals->deadline, on_deadline);
    signals->deadline.data = signals;
    return signals;
}

void signals_destroy(struct signals *signals)
{
    ev_timer_stop(signals->server->loop, &signals->deadline);
    signal_policy_destroy(signals->policy);
    free(signals);
}
