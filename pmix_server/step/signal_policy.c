/* A signal of Slurm's can come to a node by three ways at once.
 *
 *  1. Slurm signals the agent, which is its task. The agent tells every step server.
 *  2. Under proctrack/linuxproc, or with SignalChildrenProcesses, Slurm signals all that descends
 *     from the agent too: the tasks, and the step server, which is how it knows.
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
#include "pmix_server/step/signal_policy.h"

#include "wire/proto/signal_delays.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

struct held_signal {
    STAILQ_ENTRY(held_signal) entry;
    struct signal_order order;
    bool from_agent;
    double came_at, due_at;
};

struct signal_policy {
    bool in_slurm_step;
    uint32_t kill_wait;
    /* When Slurm last sent each signal to the step server, and to it or the agent. */
    double server_at[NSIG], slurm_at[NSIG];
    STAILQ_HEAD(, held_signal) held; /* they leave in the order they came */
    bool job_is_ending, has_stopped_tasks, kill_is_put_off;
    struct buffer actions;
};

static void act(struct signal_policy *policy, enum signal_action_kind kind, int number)
{
    buffer_append(&policy->actions, &(struct signal_action){kind, number},
                  sizeof(struct signal_action));
}

static bool are_one_event(double earlier, double later)
{
    return later - earlier < seconds_of_ms(SAME_EVENT_MS);
}

static void obey(struct signal_policy *policy, const struct signal_order *order)
{
    if (order->number == SIGKILL && order->ends_step) {
        act(policy, SIGNAL_FORCES_END, 0);
        return;
    }
    if (order->ends_step)
        act(policy, SIGNAL_ASKS_END, 0);
    act(policy, SIGNAL_GROUPS, order->number);
    /* Tasks that Ctrl-Z has stopped could not save their work. */
    const bool wakes = order->ends_step && policy->has_stopped_tasks;
    if (wakes)
        act(policy, SIGNAL_GROUPS, SIGCONT);
    if (wakes || order->number == SIGCONT || order->number == SIGSTOP)
        policy->has_stopped_tasks = order->number == SIGSTOP;
}

static void release_relayed(struct signal_policy *policy, const struct held_signal *held)
{
    const struct signal_order *order = &held->order;
    const bool is_part_of_job_end =
        policy->job_is_ending && order->ends_step &&
        held->came_at < policy->slurm_at[SIGTERM] + seconds_of_ms(SLURM_KILL_MARGIN_MS);
    if (policy->job_is_ending && order->number == SIGKILL)
        policy->kill_is_put_off = true;
    else if (is_part_of_job_end)
        return;
    else if (!are_one_event(policy->slurm_at[order->number], held->came_at))
        obey(policy, order);
    else if (order->ends_step)
        act(policy, SIGNAL_ASKS_END, 0);
}

static void release_until(struct signal_policy *policy, double time)
{
    struct held_signal *held;
    while ((held = STAILQ_FIRST(&policy->held)) && held->due_at <= time) {
        STAILQ_REMOVE_HEAD(&policy->held, entry);
        if (!held->from_agent)
            release_relayed(policy, held);
        else if (!are_one_event(policy->server_at[held->order.number], held->came_at))
            act(policy, SIGNAL_TASKS, held->order.number);
        free(held);
    }
}

static void hold(struct signal_policy *policy, const struct signal_event *event, int milliseconds)
{
    struct held_signal *held = xcalloc(1, sizeof *held);
    *held = (struct held_signal){.order = event->order,
                                 .from_agent = event->way == SIGNAL_AT_AGENT,
                                 .came_at = event->now,
                                 .due_at = event->now + seconds_of_ms(milliseconds)};
    STAILQ_INSERT_TAIL(&policy->held, held, entry);
}

static int delay_of_order(const struct signal_policy *policy, const struct signal_event *event)
{
    const struct signal_order *order = &event->order;
    /* Tasks that do not exist have nothing to lose, and should not start meanwhile. */
    if (order->origin == SIGNAL_ORDERED || !policy->in_slurm_step || !event->tasks_have_started)
        return 0;
    if (order->origin == SIGNAL_RELAYED_FROM_SLURM || order->number == SIGKILL)
        return SLURM_RELAY_DELAY_MS;
    return order->number == SIGTERM || order->number == SIGHUP ? RELAY_DELAY_MS : 0;
}

static void take_order(struct signal_policy *policy, const struct signal_event *event)
{
    const int delay = delay_of_order(policy, event);
    if (delay > 0) {
        hold(policy, event, delay);
        return;
    }
    /* What was meant to come before the kill still does. */
    if (event->order.number == SIGKILL)
        release_until(policy, INFINITY);
    obey(policy, &event->order);
}

/* SIGCONT and SIGTERM may be read in either order. */
static void take_slurms(struct signal_policy *policy, const struct signal_event *event)
{
    policy->slurm_at[event->order.number] = event->now;
    if (!policy->in_slurm_step || policy->job_is_ending ||
        !are_one_event(policy->slurm_at[SIGTERM], event->now) ||
        !are_one_event(policy->slurm_at[SIGCONT], event->now))
        return;
    policy->job_is_ending = true;
    act(policy, SIGNAL_ENDS_JOB, 0);
    if (!event->tasks_have_started)
        act(policy, SIGNAL_ASKS_END, 0);
}

static double time_of_late_kill(const struct signal_policy *policy)
{
    if (!policy->kill_is_put_off)
        return INFINITY;
    return policy->slurm_at[SIGTERM] + policy->kill_wait + seconds_of_ms(SLURM_KILL_MARGIN_MS);
}

void signal_policy_apply(struct signal_policy *policy, const struct signal_event *event)
{
    switch (event->way) {
    case SIGNAL_BY_ORDER:
        take_order(policy, event);
        break;
    case SIGNAL_AT_AGENT:
        take_slurms(policy, event);
        hold(policy, event, AGENT_DELAY_MS);
        break;
    case SIGNAL_AT_SERVER:
        policy->server_at[event->order.number] = event->now;
        take_slurms(policy, event);
        break;
    case SIGNAL_DEADLINE:
        release_until(policy, event->now);
        if (time_of_late_kill(policy) <= event->now) {
            policy->kill_is_put_off = false;
            act(policy, SIGNAL_FORCES_END, 0);
        }
        break;
    }
}

bool signal_policy_next_action(struct signal_policy *policy, struct signal_action *action)
{
    if (policy->actions.length == 0)
        return false;
    memcpy(action, policy->actions.data, sizeof *action);
    buffer_drop(&policy->actions, sizeof *action);
    return true;
}

double signal_policy_deadline(const struct signal_policy *policy)
{
    const struct held_signal *first = STAILQ_FIRST(&policy->held);
    return MIN(first ? first->due_at : INFINITY, time_of_late_kill(policy));
}

struct signal_policy *signal_policy_create(bool in_slurm_step, uint32_t kill_wait)
{
    struct signal_policy *policy = xcalloc(1, sizeof *policy);
    policy->in_slurm_step = in_slurm_step;
    policy->kill_wait = kill_wait;
    for (int number = 0; number < NSIG; number++)
        policy->server_at[number] = policy->slurm_at[number] = -INFINITY;
    STAILQ_INIT(&policy->held);
    return policy;
}

void signal_policy_destroy(struct signal_policy *policy)
{
    for (struct held_signal *next, *held = STAILQ_FIRST(&policy->held); held; held = next) {
        next = STAILQ_NEXT(held, entry);
        free(held);
    }
    buffer_free(&policy->actions);
    free(policy);
}
