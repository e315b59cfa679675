/* The process of a step server. It owns the loop, the signals and the link to the agent, and hands
 * what comes by them to the step that it serves (server_lifecycle.h).
 *
 * Forking a server and ending it cost twice what a short task does. So after a step that has left
 * nothing behind, the server says NODE_IDLE and waits for the next. In every other case it exits:
 * a fresh process is the one sure way to be rid of libpmix, a stuck thread or a stray task. */
#include "pmix_server/step/serve.h"

#include "common/log.h"
#include "common/process.h"
#include "common/runner.h"
#include "pmix_server/step/server_lifecycle.h"
#include "pmix_server/step/worker.h"

#include <assert.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    LAST_FLUSH_SECONDS = 60,
    MAX_STEPS = 1000, /* for one process, so that no small leak adds up */
};

struct serving {
    struct server_base base;
    struct lifecycle *step; /* NULL while it is idle */
    unsigned steps_served;
    ev_io signal_fd;
    ev_check turn_ended;
};

/* libpmix is never finalized: after a failed job that crashes it, and exiting frees more. */
static _Noreturn void leave(const struct serving *process)
{
    if (process->base.agent)
        channel_flush(process->base.agent, LAST_FLUSH_SECONDS);
    _exit(0);
}

static void on_turn_ended(struct ev_loop *loop, ev_check *watcher, int events)
{
    (void)loop, (void)events;
    struct serving *process = watcher->data;
    if (!process->step || !lifecycle_advance(process->step))
        return;
    if (++process->steps_served == MAX_STEPS || !lifecycle_forget(process->step))
        leave(process);
    process->step = NULL;
    prctl(PR_SET_NAME, "pxrund-idle");
    channel_send_message(process->base.agent, &(struct frame){0},
                         &(struct message){.type = NODE_IDLE});
}

static _Noreturn void give_up(int agent_fd, const struct error *error)
{
    struct buffer frame = {0};
    frame_append_message(&frame, &(struct frame){0},
                         &(struct message){NODE_FAULT, .text = {error->text}});
    write_all(agent_fd, frame.data, frame.length);
    _exit(STATUS_FAILED);
}

static void take_launch(struct serving *process, const struct frame *frame)
{
    assert(!process->step);
    struct message message;
    if (!frame_decode(frame, &message)) {
        channel_send_message(process->base.agent, &(struct frame){0},
                             &(struct message){NODE_FAULT, .text = {"the launch is malformed"}});
        leave(process);
    }
    prctl(PR_SET_NAME, "pxrund-step");
    process->step = lifecycle_create(&process->base, &message.launch);
}

static void take_orphaning(struct serving *process)
{
    if (!process->step)
        leave(process);
    channel_send_message(process->base.agent, &(struct frame){0},
                         &(struct message){.type = NODE_KILLING});
    lifecycle_lose_hub(process->step, false);
}

/* What comes to an idle server was on its way to the step before. */
static void on_frame(void *owner, const struct frame *frame)
{
    struct serving *process = owner;
    if (frame->type == STEP_LAUNCH)
        take_launch(process, frame);
    else if (frame->type == STEP_ORPHANED)
        take_orphaning(process);
    else if (process->step)
        lifecycle_take_frame(process->step, frame);
}

static void on_agent_lost(void *owner, int cause)
{
    (void)cause;
    struct serving *process = owner;
    channel_destroy(process->base.agent);
    process->base.agent = NULL;
    if (!process->step)
        leave(process);
    lifecycle_lose_hub(process->step, true);
}

static void on_signal(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop, (void)events;
    struct serving *process = watcher->data;
    for (int number; (number = signals_next(watcher->fd));)
        if (process->step)
            lifecycle_take_signal(process->step, number);
}

/* Exec would hand that on to the tasks. All signals are blocked here, so nothing else changes. */
static void stop_ignoring_signals(void)
{
    for (int number = 1; number < NSIG; number++) {
        struct sigaction action;
        if (sigaction(number, NULL, &action) == 0 && action.sa_handler == SIG_IGN)
            signal(number, SIG_DFL);
    }
}

static void leave_agent_behind(int agent_fd)
{
    /* A signal to the agent's process group must not look as if it had reached the tasks. Nor may
     * they have the agent's terminal. */
    setsid();
    close_other_descriptors(agent_fd);
    if (log_directory())
        log_open(log_directory(), "step", true, &(struct error){0});
    log_crashes(NULL);
    stop_ignoring_signals();
    runners_leave_sigchld();
    prctl(PR_SET_CHILD_SUBREAPER, 1);
}

_Noreturn void step_serve(struct host *host, uint32_t agent_number, int agent_fd)
{
    static const struct channel_handlers handlers = {.received = on_frame, .closed = on_agent_lost};
    static struct serving process;
    leave_agent_behind(agent_fd);

    struct ev_loop *loop = ev_loop_new(EVFLAG_NOENV);
    const int signal_fd = signals_open_all();
    if (!loop || signal_fd < 0) {
        struct error error;
        fail_errno(&error, "cannot start a step server (see ulimit -n)");
        give_up(agent_fd, &error);
    }
    process.base = (struct server_base){
        .loop = loop,
        .agent = channel_create(loop, agent_fd, "agent", &handlers, &process),
        .worker = worker_create(loop),
        .host = host,
        .agent_number = agent_number,
    };
    ev_io_init(&process.signal_fd, on_signal, signal_fd, EV_READ);
    ev_check_init(&process.turn_ended, on_turn_ended);
    ev_set_priority(&process.turn_ended, EV_MINPRI);
    process.signal_fd.data = process.turn_ended.data = &process;
    ev_io_start(loop, &process.signal_fd);
    ev_check_start(loop, &process.turn_ended);
    ev_run(loop, 0);
    leave(&process);
}
