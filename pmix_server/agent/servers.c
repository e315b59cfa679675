/* Forks a step server for each launch, relays for it, and cleans up however it ends. */
#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/agent/agent.h"
#include "pmix_server/cleanup.h"
#include "pmix_server/step/serve.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* For a step server to heed an order to kill its tasks. It may be stopped, or stuck in a file. */
static const double PATIENCE = 5;

struct server_process {
    LIST_ENTRY(server_process) entry;
    struct agent *agent;
    uint32_t step;
    pid_t pid; /* 0 once it is reaped */
    int wait_status;
    struct channel *channel; /* NULL once it has closed */
    char *folder;
    bool done, used_mpi, was_stuck;
    ev_timer patience;
};

static void report_lost(struct agent *agent, uint32_t step, const char *what, const char *how)
{
    char *text = xasprintf("%s %s", what, how);
    agent_send_up(agent, step, &(struct message){NODE_LOST, .text = {text}});
    free(text);
}

static bool is_server(const void *context, pid_t pid)
{
    const struct agent *agent = context;
    const struct server_process *server;
    LIST_FOREACH (server, &agent->servers, entry)
        if (server->pid == pid)
            return true;
    return false;
}

/* Returns false while processes that the server left behind are still dying. */
static bool clean_up_after(struct server_process *server)
{
    if (server->done)
        return true;
    if (kill_descendants(is_server, server->agent))
        return false;
    folder_remove(server->folder);
    char *how = describe_end(server->wait_status);
    report_lost(server->agent, server->step, "its step server",
                server->was_stuck ? "was stuck, perhaps in a file of --input or --output" : how);
    free(how);
    return true;
}

static void bury_the_ended(struct agent *agent)
{
    for (struct server_process *next, *server = LIST_FIRST(&agent->servers); server;
         server = next) {
        next = LIST_NEXT(server, entry);
        if (server->pid || server->channel || !clean_up_after(server))
            continue;
        /* This step's server had to find the devices itself. Spare the next one that. */
        if (server->used_mpi && !agent->retiring)
            host_find_devices(&agent->host, &(struct error){0});
        ev_timer_stop(agent->loop, &server->patience);
        LIST_REMOVE(server, entry);
        free(server->folder);
        free(server);
    }
    agent_consider_leaving(agent);
}

static void on_patience_spent(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)events;
    struct server_process *server = timer->data;
    ev_timer_stop(loop, timer);
    server->was_stuck = server->pid > 0 && kill(server->pid, SIGKILL) == 0;
}

static void expect_obedience(struct server_process *server)
{
    if (!ev_is_active(&server->patience))
        ev_timer_again(server->agent->loop, &server->patience);
}

static void on_frame(void *owner, const struct frame *frame)
{
    struct server_process *server = owner;
    if (frame->type == NODE_KILLING) {
        ev_timer_stop(server->agent->loop, &server->patience);
        return;
    }
    server->done |= frame->type == NODE_DONE;
    server->used_mpi |= frame->type == NODE_JOINED;
    const struct agent *agent = server->agent;
    channel_send(agent->parent, &(struct frame){frame->type, server->step, agent->number,
                                                agent->number, frame->payload});
}

static void hang_up(struct server_process *server)
{
    channel_destroy(server->channel);
    server->channel = NULL;
}

static void on_closed(void *owner, int cause)
{
    (void)cause;
    struct server_process *server = owner;
    hang_up(server);
    bury_the_ended(server->agent);
}

void servers_launch(struct agent *agent, const struct frame *frame)
{
    static const struct channel_handlers handlers = {on_frame, on_closed};
    char *folder = folder_choose();
    int ends[2] = {-1, -1};
    const pid_t pid = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0 ? -1 : fork();
    if (pid == 0)
        step_serve(&agent->host, agent->number, folder, frame->payload, ends[1]);
    if (pid < 0) {
        report_lost(agent, frame->id,
                    "cannot start a step server (see ulimit -u and -n):", strerror(errno));
        close_once(&ends[0]);
        close_once(&ends[1]);
        free(folder);
        return;
    }
    close(ends[1]);
    struct server_process *server = xcalloc(1, sizeof *server);
    *server =
        (struct server_process){.agent = agent, .step = frame->id, .pid = pid, .folder = folder};
    server->channel = channel_create(agent->loop, ends[0], "step server", &handlers, server);
    ev_timer_init(&server->patience, on_patience_spent, 0, PATIENCE);
    server->patience.data = server;
    LIST_INSERT_HEAD(&agent->servers, server, entry);
}

void servers_deliver(struct agent *agent, const struct frame *frame)
{
    struct server_process *server;
    LIST_FOREACH (server, &agent->servers, entry) {
        if (server->step != frame->id || !server->channel)
            continue;
        channel_send(server->channel, frame);
        struct message order;
        if (frame->type == STEP_SIGNAL && frame_decode(frame, &order) &&
            order.signal.number == SIGKILL)
            expect_obedience(server);
    }
}

void servers_pass_signal(struct agent *agent, int number)
{
    const struct message message = {STEP_SIGNALLED, .signal.number = number};
    struct server_process *server;
    LIST_FOREACH (server, &agent->servers, entry)
        if (server->channel)
            channel_send_message(server->channel, &(struct frame){.id = server->step}, &message);
}

void servers_reap(struct agent *agent)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        struct server_process *server;
        LIST_FOREACH (server, &agent->servers, entry) {
            if (server->pid == pid) {
                server->pid = 0;
                server->wait_status = status;
            }
        }
    }
    bury_the_ended(agent);
}

void servers_abandon(struct agent *agent)
{
    struct server_process *server;
    LIST_FOREACH (server, &agent->servers, entry) {
        hang_up(server);
        expect_obedience(server);
    }
    bury_the_ended(agent);
}
