/* The hub's life: from the first client to the end of lingering. */
#include "launcher/hub/hub.h"

#include "common/log.h"
#include "common/loop.h"
#include "common/number.h"
#include "common/process.h"
#include "common/runner.h"
#include "launcher/hub/bulletin.h"
#include "launcher/hub/dispatch.h"
#include "launcher/hub/lifecycle.h"
#include "launcher/hub/nodes.h"
#include "launcher/hub/records.h"
#include "launcher/hub/requests.h"
#include "launcher/hub/rivals.h"
#include "launcher/hub/services/deadlock.h"
#include "launcher/hub/services/fence.h"
#include "launcher/hub/services/fetch.h"
#include "launcher/hub/services/inspect.h"
#include "launcher/hub/services/publish.h"
#include "launcher/hub/tries.h"
#include "wire/transport/rendezvous.h"

#include <assert.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum { FIRST_CLIENT_SECONDS = 5 };

/* A process has one hub, and the report of a crash no other way to find it. */
static struct hub the_hub;
static ev_io listener, signals;
static ev_timer idle;

static void set_state(struct hub *hub, enum hub_state state)
{
    static const char *const names[] = {"new", "starting", "ready", "leaving"};
    assert(state > hub->state);
    log_debug("the hub is %s", names[state]);
    hub->state = state;
}

/* Once for each client that has commands, however many. */
static void on_agents_note(void *owner, enum note_kind kind, const char *text)
{
    const struct hub *hub = owner;
    for (struct connection *connection = connections_first(hub->connections); connection;
         connection = LIST_NEXT(connection, link))
        if (!LIST_EMPTY(&connection->commands))
            connection_tell(connection, 0, &(struct message){TELL_NOTE, .note = {kind, text}});
}

/* Slurm's words name a step that users never see, so once is enough. */
static void on_agents_cancelled(void *owner, const char *line)
{
    const struct hub *hub = owner;
    const struct command *command;
    TAILQ_FOREACH (command, &hub->commands, link) {
        if (command->connection) {
            connection_tell(command->connection, 0,
                            &(struct message){TELL_NOTE, .note = {NOTE_ERROR, line}});
            return;
        }
    }
}

static void on_agents_ready(void *owner, struct allocation *allocation, uint64_t bootstrap_step)
{
    struct hub *hub = owner;
    set_state(hub, HUB_READY);
    hub->allocation = allocation;
    hub->ledger = ledger_create(allocation);
    hub->queue = queue_create(allocation, hub->ledger);
    steps_set_range(hub->steps, bootstrap_step);
    bulletin_start(hub->bulletin, bootstrap_step);

    const size_t count = allocation->node_count;
    char *text = xasprintf("%zu node%s reported", count, plural(count));
    on_agents_note(hub, NOTE_STAGE, text);
    free(text);
    struct command *command;
    TAILQ_FOREACH (command, &hub->commands, link)
        command_set_due(command);
}

static void on_agents_failed(void *hub, const struct error *error)
{
    hub_leave(hub, error);
}

static void on_agents_degraded(void *owner)
{
    struct hub *hub = owner;
    hub->needs_fresh_agents = true;
    hub_review(hub);
}

static void on_node_changed(void *hub, uint32_t node, enum node_state state)
{
    nodes_set_state(hub, node, state);
}

static void on_node_drained(void *hub, uint32_t node, bool is_drained)
{
    nodes_set_drained(hub, node, is_drained);
}

static void on_node_lost(void *hub, uint32_t node, const struct error *why)
{
    dispatch_loss(hub, node, why);
}

static void on_agents_frame(void *owner, const struct frame *frame)
{
    struct hub *hub = owner;
    if (frame->type == TUNNEL_UP || frame->type == TUNNEL_CLOSED)
        connections_receive_tunnelled(hub->connections, frame);
    else if (frame->type == AGENT_RIVALLED)
        rivals_take_news(hub, frame->first);
    else if (hub->state == HUB_READY)
        dispatch_frame(hub, frame);
}

/* A command that has started cannot be taken to another hub, so it always gets a reason. */
static void dismiss_clients(const struct hub *hub, const struct error *reason)
{
    for (struct connection *connection = connections_first(hub->connections); connection;
         connection = LIST_NEXT(connection, link)) {
        const struct command *command;
        LIST_FOREACH (command, &connection->commands, of_connection)
            if (reason)
                connection_refuse(connection, command->id, reason);
        connection_tell(connection, 0, &(struct message){.type = TELL_RETRY});
        connection->state = CONNECTION_DISMISSED;
    }
    connections_flush(hub->connections);
    agents_flush(hub->agents);
}

static void leave(struct hub *hub)
{
    const struct error *reason = *hub->reason_to_leave.text ? &hub->reason_to_leave : NULL;
    assert(reason || steps_count_placed(hub->steps) == 0);
    set_state(hub, HUB_LEAVING);
    ev_io_stop(hub->loop, &listener);
    close_once(&listener.fd);
    records_take_leaving(hub->records, hub->was_stopped ? RESULT_CANCELLED : RESULT_LOST,
                         hub->reason_to_leave.text);
    dismiss_clients(hub, reason);
    ev_break(hub->loop, EVBREAK_ALL);
}

static void report_crash(int signal_number)
{
    struct error reason;
    fail(&reason,
         "the job's hub (" HUB_PROGRAM_NAME ") crashed with signal %d (%s), which is a bug",
         signal_number, strsignal(signal_number));
    if (log_directory())
        fail(&reason, "%s; its log in %s has the stack", reason.text, log_directory());
    else
        fail(&reason, "%s; --debug-dir=DIR would keep its stack", reason.text);
    close_once(&listener.fd);
    dismiss_clients(&the_hub, &reason);
}

static bool is_needed_for_tries(const struct hub *hub)
{
    const struct command *command;
    TAILQ_FOREACH (command, &hub->commands, link)
        if (tries_need_hub(command))
            return true;
    return false;
}

static bool should_start_afresh(const struct hub *hub)
{
    return hub->state == HUB_READY && steps_count_placed(hub->steps) == 0 &&
           ((hub->needs_fresh_agents && !is_needed_for_tries(hub)) || nodes_are_all_out(hub) ||
            hub->agents_were_terminated || steps_are_used_up(hub->steps));
}

static void linger_if_idle(struct hub *hub)
{
    if (connections_first(hub->connections) || !TAILQ_EMPTY(&hub->commands)) {
        ev_timer_stop(hub->loop, &idle);
        return;
    }
    const bool lingers = hub->state != HUB_NEW && agents_may_linger(hub->agents);
    ev_timer_stop(hub->loop, &idle);
    ev_timer_set(&idle, lingers ? given_or(hub->job.options.linger, DEFAULT_LINGER) : 0, 0);
    ev_timer_start(hub->loop, &idle);
}

static void on_review(struct ev_loop *loop, ev_prepare *watcher, int events)
{
    (void)events;
    struct hub *hub = watcher->data;
    if (hub->state == HUB_LEAVING)
        return;
    if (hub->state == HUB_NEW && !TAILQ_EMPTY(&hub->commands)) {
        set_state(hub, HUB_STARTING);
        agents_start(hub->agents);
    }

    dispatch_backend_events(hub);
    lifecycle_settle(hub);
    if (hub->must_leave || should_start_afresh(hub)) {
        leave(hub);
        return;
    }
    lifecycle_advance(hub);
    bulletin_review(hub->bulletin);
    ev_io_start(loop, &listener);
    linger_if_idle(hub);
}

static void on_idle(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct hub *hub = timer->data;
    if (!connections_first(hub->connections) && TAILQ_EMPTY(&hub->commands))
        hub_leave(hub, NULL);
}

static void on_caller(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)events;
    const struct hub *hub = watcher->data;
    const int fd = rendezvous_accept(watcher->fd);
    if (fd >= 0)
        connections_accept(hub->connections, fd);
    else if (!would_block())
        ev_io_stop(loop, watcher); /* out of descriptors: callers wait until the next review */
}

/* A signal to all of a batch script's processes reaches the hub too, but is meant for tasks. */
static void on_signal(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop, (void)events;
    struct hub *hub = watcher->data;
    for (int number; (number = signals_next(watcher->fd));) {
        log_debug("got signal %d", number);
        if (number == SIGCHLD)
            runners_take_sigchld();
        if (number == SIGTERM) {
            hub->job.options.linger = 0;
            hub_review(hub);
        }
    }
}

static void create_parts(struct hub *hub)
{
    static const struct agents_handlers handlers = {
        on_agents_note,  on_agents_cancelled, on_agents_ready, on_agents_failed, on_agents_degraded,
        on_agents_frame, on_node_changed,     on_node_drained, on_node_lost};
    randombytes_buf(&hub->id, sizeof hub->id);
    TAILQ_INIT(&hub->commands);
    TAILQ_INIT(&hub->due_commands);
    hub->agents = agents_create(hub->loop, &hub->job, &handlers, hub);
    hub->connections = connections_create(hub->loop, hub->agents, &request_callbacks, hub);
    hub->steps = steps_create();
    hub->nodes = nodes_create(hub);
    hub->fences = fences_create(hub);
    hub->fetches = fetches_create(hub);
    hub->names = names_create(hub);
    hub->deadlocks = deadlocks_create(hub);
    hub->inquiries = inquiries_create(hub);
    hub->records = records_create(hub);
    hub->bulletin = bulletin_create(hub);
}

int hub_main(void)
{
    struct hub *hub = &the_hub;
    prctl(PR_SET_NAME, HUB_PROGRAM_NAME);
    close_other_descriptors(-1);
    /* Whoever kills the first client with all its descendants must not find the hub among them. */
    const pid_t pid = fork();
    if (pid != 0)
        _exit(pid < 0 ? errno : 0);

    listen(STDIN_FILENO, SOMAXCONN); /* again, so that callers learn this pid, not the client's */
    const int signal_fd = signals_open_all();
    hub->loop = loop_create_quiet();
    if (signal_fd < 0 || !hub->loop || chdir("/") < 0)
        return STATUS_FAILED;
    create_parts(hub);
    log_crashes(report_crash);

    ev_io_init(&listener, on_caller, STDIN_FILENO, EV_READ);
    ev_io_init(&signals, on_signal, signal_fd, EV_READ);
    ev_timer_init(&idle, on_idle, FIRST_CLIENT_SECONDS, 0);
    ev_prepare_init(&hub->review, on_review);
    ev_set_priority(&hub->review, EV_MINPRI + 1); /* after all input, and before the writes */
    listener.data = signals.data = idle.data = hub->review.data = hub;
    ev_io_start(hub->loop, &listener);
    ev_io_start(hub->loop, &signals);
    ev_timer_start(hub->loop, &idle);
    ev_run(hub->loop, 0);
    bulletin_remove(hub->bulletin);

    /* With their links gone, the agents kill their tasks and exit. pxrun --stop waits for that. */
    agents_stop(hub->agents);
    return 0;
}
