/* A signal of Slurm's can come here by three ways at once.
 *
 *  1. Slurm signals the agent, which is its task. The agent tells every step server.
 *  2. Under proctrack/linuxproc, or with SignalChildrenProcesses, Slurm signals all that descends
 *     from the agent too: the tasks, and this process, which is how it knows.
 *  3. Slurm signals the batch script or salloc, and pxrun's client gets the signal or dies. The
 *     hub relays that as an order.
 *
 * So the first and the third are held for a moment, and dropped if an earlier way in this list
 * has brought the same signal, or the second has. The first reaches only the tasks' own
 * processes, as it would under srun. An order reaches their process groups.
 *
 * Slurm ends a job with SIGCONT and SIGTERM together, and kills what is left after KillWait.
 * `scancel --signal=TERM` has no SIGCONT. Once the job is ending, relayed orders to end are
 * dropped, so that the tasks have all of that time whichever part of pxrun dies first. A relayed
 * SIGKILL is only put off, in case the two signals came together by chance. */
#include "pmix_server/step/task_signals.h"

#include "common/log.h"
#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/cleanup.h"

#include <math.h>
#include <stdlib.h>
#include <sys/queue.h>

/* Slurm signals the processes of a step one by one: how long its last one may take. */
static const double AGENT_DELAY = 0.2;
/* Slurm tells the nodes one by one: how much later than the client's this one may hear. The first
 * is for what a user may have sent as well, and so should not be slow. */
static const double RELAY_DELAY = 0.3;
static const double SLURM_RELAY_DELAY = 1.5;
/* Signals this close together are one event. */
static const double SAME_EVENT = 1.0;
/* slurmd waits at least this long, whatever KillWait is. */
static const double SLURM_KILL_MARGIN = 5;

struct held_signal {
    STAILQ_ENTRY(held_signal) entry;
    struct signal_order order;
    bool from_agent;
    double came_at, due_at;
};

struct signals {
    struct server *server;
    struct strays *strays;
    /* When Slurm last sent each signal to this process, and to it or the agent. */
    double own_at[NSIG], slurm_at[NSIG];
    STAILQ_HEAD(, held_signal) held; /* they leave in the order they came */
    ev_timer release;
    bool has_stopped_tasks;
    bool kill_is_put_off;
    ev_timer late_kill;
};

/* A fork that has not yet made its session has no group, and no children either. */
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
            signal_process(task->pid, number, with_groups);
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

static void obey(struct signals *signals, const struct signal_order *order)
{
    if (order->number == SIGKILL && order->ends_step) {
        server_set_ending(signals->server, ENDING_FORCED);
        return;
    }
    if (order->ends_step)
        server_set_ending(signals->server, ENDING_ASKED);
    signals_send(signals, order->number);
    /* Tasks that Ctrl-Z has stopped could not save their work. */
    const bool wakes = order->ends_step && signals->has_stopped_tasks;
    if (wakes)
        signals_send(signals, SIGCONT);
    if (wakes || order->number == SIGCONT || order->number == SIGSTOP)
        signals->has_stopped_tasks = order->number == SIGSTOP;
}

static void put_off_kill(struct signals *signals)
{
    const struct server *server = signals->server;
    const double due_at =
        signals->slurm_at[SIGTERM] + server->launch.site.kill_wait + SLURM_KILL_MARGIN;
    signals->kill_is_put_off = true;
    ev_timer_stop(server->loop, &signals->late_kill);
    ev_timer_set(&signals->late_kill, MAX(due_at - monotonic_seconds(), 0), 0);
    ev_timer_start(server->loop, &signals->late_kill);
}

static void on_late_kill_due(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    const struct signals *signals = timer->data;
    server_set_ending(signals->server, ENDING_FORCED);
}

static void release_agents(struct signals *signals, const struct held_signal *held)
{
    const int number = held->order.number;
    if (signals->own_at[number] > held->came_at - SAME_EVENT)
        return;
    if (number == SIGTERM)
        strays_owe_sigterm(signals->strays);
    signal_tasks(signals->server, number, false);
}

static void release_relayed(struct signals *signals, const struct held_signal *held)
{
    struct server *server = signals->server;
    const int number = held->order.number;
    if (server->job_is_ending && number == SIGKILL) {
        log_debug("the job is ending, so SIGKILL is left to Slurm");
        put_off_kill(signals);
    } else if (server->job_is_ending && held->order.ends_step &&
               held->came_at < signals->slurm_at[SIGTERM] + SLURM_KILL_MARGIN) {
        log_debug("the job is ending, so signal %d is dropped", number);
    } else if (signals->slurm_at[number] > held->came_at - SAME_EVENT) {
        log_debug("the tasks have had signal %d from Slurm", number);
        if (held->order.ends_step)
            server_set_ending(server, ENDING_ASKED);
    } else {
        obey(signals, &held->order);
    }
}

static void release_until(struct signals *signals, double time)
{
    struct held_signal *held;
    while ((held = STAILQ_FIRST(&signals->held)) && held->due_at <= time) {
        STAILQ_REMOVE_HEAD(&signals->held, entry);
        if (held->from_agent)
            release_agents(signals, held);
        else
            release_relayed(signals, held);
        free(held);
    }
    ev_timer_stop(signals->server->loop, &signals->release);
    if (held) {
        ev_timer_set(&signals->release, held->due_at - time, 0);
        ev_timer_start(signals->server->loop, &signals->release);
    }
}

static void on_release_due(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    release_until(timer->data, monotonic_seconds());
}

static void hold(struct signals *signals, struct signal_order order, bool from_agent, double delay)
{
    const double now = monotonic_seconds();
    struct held_signal *held = xcalloc(1, sizeof *held);
    *held = (struct held_signal){
        .order = order, .from_agent = from_agent, .came_at = now, .due_at = now + delay};
    STAILQ_INSERT_TAIL(&signals->held, held, entry);
    release_until(signals, now);
}

static double delay_for(const struct server *server, const struct signal_order *order)
{
    /* Tasks that do not exist have nothing to lose, and should not start meanwhile. */
    if (order->origin == SIGNAL_ORDERED || !server->host->in_slurm_step ||
        server->state < SERVER_RUNNING)
        return 0;
    if (order->origin == SIGNAL_RELAYED_FROM_SLURM || order->number == SIGKILL)
        return SLURM_RELAY_DELAY;
    return order->number == SIGTERM || order->number == SIGHUP ? RELAY_DELAY : 0;
}

void signals_take_order(struct signals *signals, const struct signal_order *order)
{
    const double delay = delay_for(signals->server, order);
    if (delay > 0) {
        hold(signals, *order, false, delay);
        return;
    }
    /* What was meant to come before the kill still does. */
    if (order->number == SIGKILL)
        release_until(signals, INFINITY);
    obey(signals, order);
}

/* The two may be read in either order. */
static void take_slurms(struct signals *signals, int number)
{
    struct server *server = signals->server;
    const double now = monotonic_seconds();
    signals->slurm_at[number] = now;
    if (!server->host->in_slurm_step || now - signals->slurm_at[SIGTERM] > SAME_EVENT ||
        now - signals->slurm_at[SIGCONT] > SAME_EVENT)
        return;
    if (signals->kill_is_put_off)
        put_off_kill(signals);
    if (server->job_is_ending)
        return;
    log_debug("Slurm is ending the job");
    server->job_is_ending = true;
    server_send(server, &(struct message){.type = NODE_JOB_ENDING});
    if (server->state < SERVER_RUNNING)
        server_set_ending(server, ENDING_ASKED);
}

void signals_take_agents(struct signals *signals, int number)
{
    take_slurms(signals, number);
    hold(signals, (struct signal_order){.number = number}, true, AGENT_DELAY);
}

void signals_take_own(struct signals *signals, int number)
{
    signals->own_at[number] = monotonic_seconds();
    take_slurms(signals, number);
}

struct signals *signals_create(struct server *server, struct strays *strays)
{
    struct signals *signals = xcalloc(1, sizeof *signals);
    signals->server = server;
    signals->strays = strays;
    for (int number = 0; number < NSIG; number++)
        signals->own_at[number] = signals->slurm_at[number] = -INFINITY;
    STAILQ_INIT(&signals->held);
    ev_init(&signals->release, on_release_due);
    ev_init(&signals->late_kill, on_late_kill_due);
    signals->release.data = signals->late_kill.data = signals;
    return signals;
}

void signals_destroy(struct signals *signals)
{
    for (struct held_signal *next, *held = STAILQ_FIRST(&signals->held); held; held = next) {
        next = STAILQ_NEXT(held, entry);
        free(held);
    }
    ev_timer_stop(signals->server->loop, &signals->release);
    ev_timer_stop(signals->server->loop, &signals->late_kill);
    free(signals);
}
