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
    if (!hooks_prepare(server, &error))
        server_fault(server, &error);
}

static void start_tasks(struct process *process)
{
    struct server *server = &process->server;
    struct error error;
    server_set_state(server, SERVER_RUNNING);
    if (!children_start(process->children, &error))
        server_fault(server, &error);
}

static void drain(struct process *process)
{
    struct server *server = &process->server;
    if (!output_drain(server->output)) {
        if (!process->reported_vacant)
            server_send(server, NODE_VACATED, NULL);
        process->reported_vacant = true;
        return;
    }
    hooks_finish(server);
    folder_remove(server->folder);
    calls_flush(server->calls);
    server_send(server, NODE_DONE, NULL);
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
    if (server->state == SERVER_PREPARING && hooks_are_ready(server))
        start_tasks(process);
    if (server->ending == ENDING_FORCED && process->carried_out != ENDING_FORCED)
        signals_send(process->signals, SIGKILL);
    process->carried_out = server->ending;
    if (server->state == SERVER_RUNNING && children_have_ended(process->children))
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

static void take_layout(struct process *process, struct reader *reader)
{
    struct server *server = &process->server;
    if (server->state != SERVER_NEW)
        return;
    const uint32_t first_agent = unpack_u32(reader);
    const uint32_t node = unpack_u32(reader) + (server->agent_number - first_agent);
    struct layout layout = {0};
    layout_unpack(reader, server->launch.program_count, &layout);
    uint32_t *counts = taskmap_counts(&server->info.map);
    const bool fits = !reader->failed && node < server->info.map.node_count &&
                      counts[node] == layout.task_count && layout.task_count > 0;
    free(counts);
    if (!fits) {
        struct error error;
        fail(&error, "the layout does not fit the step");
        server_fault(server, &error);
        return;
    }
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
    /* The next message may be input, which needs the tasks. */
    advance(process);
}

static void take_signal(struct process *process, struct reader *reader)
{
    struct server *server = &process->server;
    const int number = (int)unpack_below(reader, NSIG);
    if (unpack_u32(reader) != 0)
        server_set_ending(server, ENDING_ASKED);
    if (number == SIGKILL)
        server_send(server, NODE_KILLING, NULL);
    signals_send(process->signals, number);
}

static void on_frame(void *owner, const struct frame *frame)
{
    struct process *process = owner;
    struct server *server = &process->server;
    struct reader reader = {.rest = frame->payload};
    switch (frame->type) {
    case STEP_LAYOUT:
        take_layout(process, &reader);
        break;
    case STEP_SIGNAL:
        take_signal(process, &reader);
        break;
    case STEP_SIGNALLED:
        signals_send_unless_seen(process->signals, (int)unpack_below(&reader, NSIG));
        break;
    case STEP_INPUT:
        input_receive(process->input, frame->payload);
        break;
    case STEP_CREDIT:
        output_add_credit(server->output, unpack_u32(&reader));
        break;
    case STEP_RESIZE:
        output_resize_terminal(server->output, &reader);
        break;
    case STEP_REPLY:
        calls_answer(server->calls, &reader);
        break;
    default:
        hooks_take_message(server, frame);
    }
}

static void on_agent_lost(void *owner, int cause)
{
    (void)cause;
    struct process *process = owner;
    struct server *server = &process->server;
    log_debug("lost the agent");
    channel_destroy(server->agent);
    server->agent = NULL;
    server_set_ending(server, ENDING_FORCED);
    output_add_credit(server->output, UINT32_MAX);
}

static void on_signal(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop, (void)events;
    struct process *process = watcher->data;
    for (int number; (number = signals_next(watcher->fd));) {
        if (number == SIGCHLD)
            children_reap(process->children);
        else
            signals_note_own(process->signals, number);
    }
}

static _Noreturn void give_up(int agent_fd, const struct error *error)
{
    struct buffer text = {0}, frame = {0};
    pack_text(&text, error->text);
    frame_pack(&frame, &(struct frame){.type = NODE_FAULT, .payload = bytes_of(&text)});
    write_all(agent_fd, frame.data, frame.length);
    _exit(STATUS_FAILED);
}

static void leave_agent_behind(int agent_fd)
{
    char *log_folder = log_directory() ? xstrdup(log_directory()) : NULL;
    close_once(&log_fd);
    close_other_descriptors(agent_fd);
    if (log_folder)
        log_open(log_folder, "step", true, &(struct error){0});
    free(log_folder);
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
    struct reader reader = {.rest = launch};
    launch_unpack(&reader, &server->launch);
    facts_unpack(&reader, &server->info);
    if (reader.failed) {
        fail(&error, "the launch message is malformed");
        give_up(agent_fd, &error);
    }
    server->loop = ev_loop_new(EVFLAG_NOENV);
    const int signal_fd = signals_open_all();
    if (!server->loop || signal_fd < 0) {
        fail_errno(&error, "cannot start a step server");
        give_up(agent_fd, &error);
    }
    server->agent = channel_create(server->loop, agent_fd, &handlers, &process);
    server->calls = calls_create(server);
    server->output = output_create(server);
    process.input = input_create(server);
    process.children = children_create(server, process.input);
    process.strays = strays_create(server);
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
