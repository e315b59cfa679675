/* A step server's life. Messages, signals and ended processes only record what has happened.
 * After each turn of the loop `advance` looks at what the present state waits for, and moves on
 * as far as it can. So no other file needs to know what comes next, or to call back here. */
#include "pmix_server/step/serve.h"

#include "common/log.h"
#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/cleanup.h"
#include "pmix_server/step/calls.h"
#include "pmix_server/step/children.h"
#include "pmix_server/step/files.h"
#include "pmix_server/step/hooks.h"
#include "pmix_server/step/input.h"
#include "pmix_server/step/output.h"
#include "pmix_server/step/signals.h"
#include "pmix_server/step/strays.h"

#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { LAST_FLUSH_SECONDS = 60 };

struct process {
    struct server server;
    struct channel *channel; /* to the agent, which may outlast the way to the hub */
    struct input *input;
    struct children *children;
    struct signals *signals;
    struct strays *strays;
    ev_io signal_fd;
    ev_check turn_ended;
    enum server_ending carried_out;
    bool reported_vacant;
};

static void prepare(struct process *process)
{
    struct server *server = &process->server;
    struct error error;
    server_set_state(server, SERVER_PREPARING);
    if (hooks_prepare(server, &error))
        files_open(server->files);
    else
        server_fault(server, &error);
}

static void start_tasks(struct process *process)
{
    struct server *server = &process->server;
    struct error error;
    server_set_state(server, SERVER_RUNNING);
    if (!children_start(process->children, &error))
        server_fault(server, &error);
    input_start(process->input);
}

static void drain(struct process *process)
{
    struct server *server = &process->server;
    const bool is_read = output_drain(server->output);
    if (!is_read || !files_close(server->files)) {
        /* Not worth a message while it is only the files that are being closed. */
        if (is_read && !files_are_stalled(server->files))
            return;
        if (!process->reported_vacant)
            server_send(server, &(struct message){.type = NODE_VACATED});
        process->reported_vacant = true;
        return;
    }
    hooks_finish(server);
    folder_remove(server->folder);
    calls_flush(server->calls);
    server_send(server, &(struct message){.type = NODE_DONE});
    server_set_state(server, SERVER_DONE);
}

/* libpmix is never finalized: after a failed job that crashes it, and exiting frees more. */
static _Noreturn void leave(struct server *server)
{
    if (server->agent)
        channel_flush(server->agent, LAST_FLUSH_SECONDS);
    _exit(0);
}

static void advance(struct process *process)
{
    struct server *server = &process->server;
    if (server->state < SERVER_RUNNING && server->ending != ENDING_NONE)
        server_set_state(server, SERVER_CLEARING);
    if (server->state == SERVER_PREPARING && hooks_are_ready(server) &&
        files_are_idle(server->files))
        start_tasks(process);
    if (server->ending == ENDING_FORCED && process->carried_out != ENDING_FORCED)
        signals_send(process->signals, SIGKILL);
    process->carried_out = server->ending;
    if (server->state == SERVER_RUNNING && children_finish(process->children))
        server_set_state(server, SERVER_CLEARING);
    if (server->state == SERVER_CLEARING &&
        strays_clear_away(process->strays, children_remain(process->children)))
        server_set_state(server, SERVER_DRAINING);
    if (server->state == SERVER_DRAINING)
        drain(process);
    if (server->state == SERVER_DONE && (!server->agent || hooks_may_exit(server)))
        leave(server);
}

static void on_turn_ended(struct ev_loop *loop, ev_check *watcher, int events)
{
    (void)loop, (void)events;
    advance(watcher->data);
}

/* Takes the layout out of the message. */
static void take_layout(struct process *process, struct node_layout *given)
{
    struct server *server = &process->server;
    if (server->state != SERVER_NEW)
        return;
    const uint32_t node = given->first_node + (server->agent_number - given->first_agent);
    const struct layout layout = given->layout;
    if (!layout_fits_step(&layout, &server->info, node)) {
        struct error error;
        fail(&error, "the layout does not fit the step");
        server_fault(server, &error);
        return;
    }
    given->layout = (struct layout){0};
    server->node_number = node;
    server->layout = layout;
    uint32_t *ranks = xcalloc(layout.task_count, sizeof *ranks);
    taskmap_ranks_of(&server->info.map, node, ranks);
    server->tasks = xcalloc(layout.task_count, sizeof *server->tasks);
    for (uint32_t i = 0; i < layout.task_count; i++)
        server->tasks[i] = (struct task){
            .server = server, .rank = ranks[i], .local_rank = i, .slot = &layout.slots[i]};
    free(ranks);
    prepare(process);
}

static void take_signal(struct process *process, const struct signal_order *order)
{
    if (order->number == SIGKILL)
        server_send(&process->server, &(struct message){.type = NODE_KILLING});
    signals_take_order(process->signals, order);
}

/* That may be the first sign of the job's end, like the death of the client. */
static void lose_hub(struct process *process)
{
    struct server *server = &process->server;
    log_debug("the way to the hub is lost");
    take_signal(process, &(struct signal_order){SIGKILL, true, SIGNAL_RELAYED});
    server->agent = NULL;
    output_resume(server);
}

static void take_message(struct process *process, struct message *message)
{
    struct server *server = &process->server;
    switch (message->type) {
    case STEP_LAYOUT:
        take_layout(process, &message->layout);
        break;
    case STEP_SIGNAL:
        take_signal(process, &message->signal);
        break;
    case STEP_SIGNALLED:
        signals_take_agents(process->signals, message->signal.number);
        break;
    case STEP_INPUT:
        input_receive(process->input, message->input.data);
        break;
    case STEP_CREDIT:
        output_add_credit(server->output, message->count.bytes);
        break;
    case STEP_RESIZE:
        output_resize_terminal(server->output, message->size.rows, message->size.columns);
        break;
    case STEP_REPLY:
        calls_answer(server->calls, message);
        break;
    default:
        hooks_take_message(server, message);
    }
}

static void on_frame(void *owner, const struct frame *frame)
{
    struct process *process = owner;
    struct message message;
    if (!frame_decode(frame, &message)) {
        struct error error;
        fail(&error, "the hub's %s is malformed", message_name(frame->type));
        server_fault(&process->server, &error);
        return;
    }
    take_message(process, &message);
    message_free(&message);
}

static void on_agent_lost(void *owner, int cause)
{
    (void)cause;
    struct process *process = owner;
    channel_destroy(process->channel);
    process->channel = NULL;
    lose_hub(process);
}

static void on_signal(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop, (void)events;
    struct process *process = watcher->data;
    for (int number; (number = signals_next(watcher->fd));) {
        if (number == SIGCHLD)
            children_reap(process->children);
        else if (number != SIGPIPE)
            signals_take_own(process->signals, number);
    }
}

static _Noreturn void give_up(int agent_fd, const struct error *error)
{
    struct buffer frame = {0};
    frame_append_message(&frame, &(struct frame){0},
                         &(struct message){NODE_FAULT, .text = {error->text}});
    write_all(agent_fd, frame.data, frame.length);
    _exit(STATUS_FAILED);
}

static void leave_agent_behind(int agent_fd)
{
    close_other_descriptors(agent_fd);
    if (log_directory())
        log_open(log_directory(), "step", true, &(struct error){0});
    log_crashes(NULL);
    /* A signal to the agent's process group must not look as if it had reached the tasks. */
    setpgid(0, 0);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    prctl(PR_SET_NAME, "pxrund-step");
}

_Noreturn void step_serve(struct host *host, uint32_t agent_number, const char *folder,
                          struct bytes launch, int agent_fd)
{
    static const struct channel_handlers handlers = {on_frame, on_agent_lost};
    static struct process process;
    struct server *server = &process.server;
    *server = (struct server){.host = host, .agent_number = agent_number, .folder = folder};
    leave_agent_behind(agent_fd);

    struct error error;
    struct message message;
    if (!message_decode(STEP_LAUNCH, launch, &message)) {
        fail(&error, "the launch message is malformed");
        give_up(agent_fd, &error);
    }
    server->launch = message.launch.launch;
    server->info = message.launch.info;
    server->loop = ev_loop_new(EVFLAG_NOENV);
    const int signal_fd = signals_open_all();
    if (!server->loop || signal_fd < 0) {
        fail_errno(&error, "cannot start a step server");
        give_up(agent_fd, &error);
    }
    process.channel = channel_create(server->loop, agent_fd, "agent", &handlers, &process);
    server->agent = process.channel;
    server->calls = calls_create(server);
    server->output = output_create(server);
    server->files = files_create(server, output_resume);
    process.input = input_create(server);
    process.strays = strays_create(server);
    process.children = children_create(server, process.input, process.strays);
    process.signals = signals_create(server, process.strays);

    ev_io_init(&process.signal_fd, on_signal, signal_fd, EV_READ);
    ev_check_init(&process.turn_ended, on_turn_ended);
    ev_set_priority(&process.turn_ended, EV_MINPRI);
    process.signal_fd.data = process.turn_ended.data = &process;
    ev_io_start(server->loop, &process.signal_fd);
    ev_check_start(server->loop, &process.turn_ended);
    ev_run(server->loop, 0);
    leave(server);
}
