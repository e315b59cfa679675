/* Gives each launch to a step server, relays for it, and cleans up however it ends. A server that
 * is idle takes the next launch; one is forked only if there is none. */
#include "common/log.h"
#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/agent/agent.h"
#include "pmix_server/cleanup.h"
#include "pmix_server/gpu_monitor.h"
#include "pmix_server/step/serve.h"

#include <assert.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

/* For a step server to heed an order to kill its tasks. It may be stopped, or stuck in an exec. */
static const double KILL_TIMEOUT = 5;
static const double IDLE_TIMEOUT = 5;

struct server_process {
    LIST_ENTRY(server_process) entry; /* in the agent's `servers`, or in `idle_servers` */
    struct agent *agent;
    pid_t pid; /* 0 once it is reaped */
    int wait_status;
    struct channel *channel; /* NULL once it has closed */
    bool is_idle;
    ev_timer idle_timeout, kill_timeout;

    uint32_t step;
    bool done, was_warned, was_stuck;
    bool is_orphaned; /* no hub knows of its step any more */
};

/* The latest first, so that those which are not needed time out. */
static LIST_HEAD(, server_process) idle_servers;

static pid_t gpu_monitor;

static void report_lost(struct agent *agent, uint32_t step, char *text)
{
    agent_send_up(agent, step, &(struct message){NODE_LOST, .text = {text}});
    free(text);
}

static struct server_process *find_server(const struct agent *agent, pid_t pid)
{
    struct server_process *server;
    LIST_FOREACH (server, &agent->servers, entry)
        if (server->pid == pid)
            return server;
    LIST_FOREACH (server, &idle_servers, entry)
        if (server->pid == pid)
            return server;
    return NULL;
}

static bool is_agents_own(const void *context, pid_t pid)
{
    const struct agent *agent = context;
    return pid == agent->witness.parent || pid == gpu_monitor || find_server(agent, pid) != NULL;
}

static void stop_idling(struct server_process *server)
{
    ev_timer_stop(server->agent->loop, &server->idle_timeout);
    server->is_idle = false;
    LIST_REMOVE(server, entry);
    LIST_INSERT_HEAD(&server->agent->servers, server, entry);
}

/* An idle server then exits. */
static void hang_up(struct server_process *server)
{
    if (server->is_idle)
        stop_idling(server);
    channel_destroy(server->channel);
    server->channel = NULL;
}

static void dismiss_idle_servers(void)
{
    while (!LIST_EMPTY(&idle_servers))
        hang_up(LIST_FIRST(&idle_servers));
}

static char *describe_loss(const struct server_process *server)
{
    if (server->was_stuck)
        return xstrdup("its step server was stopped, or stuck in a file system");
    const int status = server->wait_status;
    const bool crashed = is_crash(status) || (WIFSIGNALED(status) && WTERMSIG(status) == SIGABRT);
    char *how = describe_end(status);
    char *text = xasprintf("its step server %s%s", how,
                           crashed ? ", which is a bug in pxrun; --debug-dir records where" : "");
    free(how);
    return text;
}

/* Returns false while processes that the server left behind are still dying. */
static bool clean_up_after(struct server_process *server)
{
    if (server->done)
        return true;
    if (kill_descendants(is_agents_own, server->agent))
        return false;
    folders_sweep();
    if (!server->is_orphaned)
        report_lost(server->agent, server->step, describe_loss(server));
    return true;
}

static void remove_ended_servers(struct agent *agent)
{
    for (struct server_process *next, *server = LIST_FIRST(&agent->servers); server;
         server = next) {
        next = LIST_NEXT(server, entry);
        if (server->pid || server->channel || !clean_up_after(server))
            continue;
        ev_timer_stop(agent->loop, &server->kill_timeout);
        LIST_REMOVE(server, entry);
        free(server);
    }
    agent_consider_leaving(agent);
}

static void on_kill_timeout(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)events;
    struct server_process *server = timer->data;
    ev_timer_stop(loop, timer);
    log_debug("the server of step %u does not answer", server->step);
    server->was_stuck = server->pid > 0 && kill(server->pid, SIGKILL) == 0;
}

static void on_idle_timeout(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    hang_up(timer->data);
}

static void start_kill_timeout(struct server_process *server)
{
    if (!ev_is_active(&server->kill_timeout))
        ev_timer_again(server->agent->loop, &server->kill_timeout);
}

static void start_idling(struct server_process *server)
{
    assert(server->done && !server->is_idle);
    struct agent *agent = server->agent;
    ev_timer_stop(agent->loop, &server->kill_timeout);
    if (server->is_orphaned || !server->pid) {
        hang_up(server);
        remove_ended_servers(agent);
        return;
    }
    server->is_idle = true;
    LIST_REMOVE(server, entry);
    LIST_INSERT_HEAD(&idle_servers, server, entry);
    ev_timer_again(agent->loop, &server->idle_timeout);
}

static void report_warning(struct agent *agent, int number)
{
    const struct message warning = {NODE_WARNED, .signal.number = number};
    struct server_process *server;
    LIST_FOREACH (server, &agent->servers, entry) {
        if (signal_warns_of_end(number) && server->channel && !server->done &&
            !server->is_orphaned && !server->was_warned) {
            server->was_warned = true;
            agent_send_up(agent, server->step, &warning);
        }
    }
}

static void report_witnessed(struct agent *agent, uint64_t seen)
{
    for (int number = 1; number < NSIG; number++)
        if (seen >> (number - 1) & 1)
            report_warning(agent, number);
}

static void on_frame(void *owner, const struct frame *frame)
{
    struct server_process *server = owner;
    struct agent *agent = server->agent;
    if (frame->type == NODE_KILLING) {
        ev_timer_stop(agent->loop, &server->kill_timeout);
        return;
    }
    if (frame->type == NODE_IDLE) {
        start_idling(server);
        return;
    }
    if (frame->type == NODE_ENDS)
        report_witnessed(agent, witness_ask(&agent->witness));
    if (frame->type == NODE_USAGE)
        gpu_monitor_start(&agent->host, &gpu_monitor);
    server->done |= frame->type == NODE_DONE;
    if (!server->is_orphaned)
        agent_pass_up(agent, server->step, frame);
}

static void on_closed(void *owner, int cause)
{
    (void)cause;
    struct server_process *server = owner;
    hang_up(server);
    remove_ended_servers(server->agent);
}

/* Returns NULL with errno set. */
static struct server_process *fork_server(struct agent *agent)
{
    static const struct channel_handlers handlers = {.received = on_frame, .closed = on_closed};
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return NULL;
    const pid_t pid = fork();
    if (pid == 0)
        step_serve(&agent->host, agent->number, ends[1]);
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return NULL;
    }
    struct server_process *server = xcalloc(1, sizeof *server);
    *server = (struct server_process){.agent = agent, .pid = pid};
    server->channel = channel_create(agent->loop, ends[0], "step server", &handlers, server);
    ev_timer_init(&server->kill_timeout, on_kill_timeout, 0, KILL_TIMEOUT);
    ev_timer_init(&server->idle_timeout, on_idle_timeout, 0, IDLE_TIMEOUT);
    server->kill_timeout.data = server->idle_timeout.data = server;
    LIST_INSERT_HEAD(&agent->servers, server, entry);
    return server;
}

/* When pids start again from the bottom, the witness would no longer be signalled first. */
static struct server_process *fork_server_behind_witness(struct agent *agent)
{
    struct server_process *server;
    while ((server = fork_server(agent)) && server->pid < agent->witness.parent) {
        server->done = true;
        hang_up(server);
        struct witness old = agent->witness;
        agent->witness = (struct witness){0};
        witness_start(&agent->witness, close_other_descriptors);
        report_witnessed(agent, witness_ask(&old));
        witness_stop(&old);
    }
    return server;
}

void servers_launch(struct agent *agent, const struct frame *frame)
{
    /* A signal that is over must not count against the new step. */
    if (agent->witness_may_know)
        report_witnessed(agent, witness_ask(&agent->witness));
    agent->witness_may_know = false;
    struct server_process *server = LIST_FIRST(&idle_servers);
    if (server)
        stop_idling(server);
    else
        server = fork_server_behind_witness(agent);
    if (!server) {
        report_lost(
            agent, frame->id,
            xasprintf("cannot start a step server (see ulimit -u and -n): %s", strerror(errno)));
        return;
    }
    log_debug("process %d serves step %u", server->pid, frame->id);
    server->step = frame->id;
    server->done = server->was_warned = false;
    channel_send(server->channel, frame);
}

static struct server_process *server_of_step(const struct agent *agent, uint32_t step)
{
    struct server_process *server;
    LIST_FOREACH (server, &agent->servers, entry)
        if (server->step == step && server->channel && !server->is_orphaned)
            return server;
    return NULL;
}

void servers_deliver(struct agent *agent, const struct frame *frame)
{
    struct server_process *server = server_of_step(agent, frame->id);
    if (!server)
        return;
    channel_send(server->channel, frame);
    struct message order;
    if (frame->type == STEP_SIGNAL && frame_decode(frame, &order) && order.signal.number == SIGKILL)
        start_kill_timeout(server);
}

void servers_deliver_with_file(struct agent *agent, const struct frame *frame, int fd)
{
    const struct server_process *server = server_of_step(agent, frame->id);
    if (server)
        channel_send_with_file(server->channel, frame, fd);
}

void servers_pass_signal(struct agent *agent, int number)
{
    const struct message message = {STEP_SIGNALLED, .signal.number = number};
    agent->witness_may_know = true;
    report_warning(agent, number);
    struct server_process *server;
    LIST_FOREACH (server, &agent->servers, entry)
        if (server->channel)
            channel_send_message(server->channel, &(struct frame){.id = server->step}, &message);
}

void servers_reap(struct agent *agent)
{
    int status;
    for (pid_t pid; (pid = waitpid(-1, &status, WNOHANG)) > 0;) {
        struct server_process *server = find_server(agent, pid);
        if (!server)
            continue;
        server->pid = 0;
        server->wait_status = status;
        if (server->is_idle)
            hang_up(server);
    }
    remove_ended_servers(agent);
}

/* The links stay, since Slurm may be ending the job: then the tasks are owed its signals, and all
 * of its KillWait. */
void servers_abandon(struct agent *agent)
{
    dismiss_idle_servers();
    struct server_process *server;
    LIST_FOREACH (server, &agent->servers, entry) {
        if (server->channel && !server->is_orphaned) {
            channel_send_message(server->channel, &(struct frame){.id = server->step},
                                 &(struct message){.type = STEP_ORPHANED});
            start_kill_timeout(server);
        }
        server->is_orphaned = true;
    }
    remove_ended_servers(agent);
}
