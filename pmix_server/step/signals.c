#include "pmix_server/step/signals.h"

#include "common/log.h"
#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/cleanup.h"

/* Slurm signals the processes of a step one by one: how long its last one may take. */
static const double SIGNAL_DELAY = 0.2;
static const double SIGNAL_MEMORY = 1.0;

struct signals {
    struct server *server;
    struct strays *strays;
    double seen_at[NSIG]; /* when Slurm last sent a signal to this process, and so to the tasks */
    unsigned owed[NSIG];
    ev_timer settle;
};

/* A fork that has not yet made its session has no group, and no children either. */
static void signal_group(pid_t leader, int number)
{
    if (kill(-leader, number) < 0)
        kill(leader, number);
}

void signals_send(struct signals *signals, int number)
{
    const struct server *server = signals->server;
    log_debug("sending signal %d to the tasks", number);
    strays_take_signal(signals->strays, number);
    if (server->state != SERVER_RUNNING)
        return;
    if (number == SIGKILL)
        kill_descendants(NULL, NULL);
    for (size_t i = 0; i < server->layout.task_count; i++) {
        const struct task *task = &server->tasks[i];
        if (task_is_alive(task))
            signal_group(task->pid, number);
        if (task->script_pid && (task->state == TASK_IN_PROLOG || number == SIGKILL))
            signal_group(task->script_pid, number);
    }
}

static void on_settled(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct signals *signals = timer->data;
    for (int number = 1; number < NSIG; number++)
        for (; signals->owed[number] > 0; signals->owed[number]--)
            if (monotonic_seconds() - signals->seen_at[number] > SIGNAL_MEMORY)
                signals_send(signals, number);
}

void signals_send_unless_seen(struct signals *signals, int number)
{
    signals->owed[number]++;
    if (!ev_is_active(&signals->settle)) {
        ev_timer_set(&signals->settle, SIGNAL_DELAY, 0);
        ev_timer_start(signals->server->loop, &signals->settle);
    }
}

void signals_note_own(struct signals *signals, int number)
{
    signals->seen_at[number] = monotonic_seconds();
}

struct signals *signals_create(struct server *server, struct strays *strays)
{
    struct signals *signals = xcalloc(1, sizeof *signals);
    signals->server = server;
    signals->strays = strays;
    ev_init(&signals->settle, on_settled);
    signals->settle.data = signals;
    return signals;
}
