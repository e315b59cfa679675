/* An agent's life: wait for the parent, adopt the children, relay, and leave. */
#include "pmix_server/agent/agent.h"

#include "common/log.h"
#include "common/loop.h"
#include "common/memory.h"
#include "common/process.h"
#include "placement/model/allocation_json.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

enum { FAREWELL_SECONDS = 2 };

void agent_send_up(struct agent *agent, uint32_t id, const struct message *message)
{
    const struct frame header = {.id = id, .first = agent->number, .last = agent->number};
    if (agent->parent)
        channel_send_message(agent->parent, &header, message);
}

void agent_pass_up(struct agent *agent, uint32_t step, const struct frame *frame)
{
    if (agent->parent)
        channel_send(agent->parent, &(struct frame){frame->type, step, agent->number, agent->number,
                                                    frame->payload});
}

static struct agent *this_agent; /* for a crash, which has no other way to it */

static void report_crash(int signal_number)
{
    agent_send_up(this_agent, 0,
                  &(struct message){AGENT_LEAVING, .loss = {LOSS_CRASHED, signal_number}});
    if (this_agent->parent)
        channel_flush(this_agent->parent, FAREWELL_SECONDS);
}

void agent_consider_leaving(struct agent *agent)
{
    if (!agent->retiring || !LIST_EMPTY(&agent->servers))
        return;
    if (!agent->parent) {
        ev_break(agent->loop, EVBREAK_ALL);
    } else if (!agent->leaving && !tree_has_links(agent->children)) {
        /* The parent closes first: a reset from this side could cost it the last frames. */
        agent->leaving = true;
        agent_send_up(agent, 0, &(struct message){AGENT_LEAVING, .loss.loss = LOSS_LEFT});
        ev_timer_set(&agent->patience, FAREWELL_SECONDS, 0);
        ev_timer_start(agent->loop, &agent->patience);
    }
}

static void retire(struct agent *agent)
{
    if (agent->children && !agent->retiring)
        tree_send(agent->children, &(struct frame){.type = AGENT_RETIRE, .last = UINT32_MAX});
    agent->retiring = true;
    agent_consider_leaving(agent);
}

static void on_orphaned(void *owner, int cause)
{
    (void)cause;
    struct agent *agent = owner;
    channel_destroy(agent->parent);
    agent->parent = NULL;
    tree_destroy(agent->children);
    agent->children = NULL;
    tunnels_close(agent);
    servers_abandon(agent);
    retire(agent);
}

static void on_frame_from_above(void *owner, const struct frame *frame)
{
    struct agent *agent = owner;
    if (frame->type == AGENT_RETIRE) {
        retire(agent);
        return;
    }
    tree_send(agent->children, frame);
    if (agent->leaving || agent->number < frame->first || agent->number > frame->last)
        return;
    if (frame->type == STEP_LAUNCH)
        servers_launch(agent, frame);
    else if (frame->type == TUNNEL_DOWN)
        tunnels_deliver(agent, frame);
    else if (message_route(frame->type) == HUB_TO_STEP)
        servers_deliver(agent, frame);
}

static void on_frame_from_below(void *owner, const struct frame *frame)
{
    struct agent *agent = owner;
    channel_send(agent->parent, frame);
    if (frame->type == AGENT_LOST)
        agent_consider_leaving(agent);
}

static void report_node(struct agent *agent)
{
    json_t *json = machine_to_json(agent->host.machine);
    char *summary = must(json_dumps(json, JSON_COMPACT));
    const struct node_report report = {
        .machine = summary,
        .cpus = agent->host.cpus,
        .gpus = agent->host.gpus,
        .memory_mib = (uint64_t)sysconf(_SC_PHYS_PAGES) * (uint64_t)getpagesize() >> 20,
        .slurm_step = getenv("SLURM_STEP_ID")};
    agent_send_up(agent, 0, &(struct message){AGENT_REPORT, .report = report});
    free(summary);
    json_decref(json);
}

static void on_adopted(void *owner, struct channel *link, const struct frame *frame)
{
    static const struct channel_handlers handlers = {on_frame_from_above, on_orphaned};
    struct agent *agent = owner;
    door_close(agent->door);
    agent->door = NULL;
    ev_io_stop(agent->loop, &agent->bootstrap);
    ev_timer_stop(agent->loop, &agent->patience);

    struct message message;
    if (frame->type != AGENT_ADOPT || !frame_decode(frame, &message)) {
        channel_destroy(link);
        ev_break(agent->loop, EVBREAK_ALL);
        return;
    }
    struct strings addresses = message.adoption.addresses;
    agent->settings = message.adoption.settings;
    struct error error;
    if (agent->settings.debug_directory &&
        !log_open(agent->settings.debug_directory, "agent", true, &error))
        fprintf(stderr, "pxrund: error: %s\n", error.text);
    log_debug("adopted as agent %u, with %zu below", frame->first, addresses.count);
    agent->number = frame->first;
    agent->parent = link;
    channel_hand_over(link, &handlers, agent);
    channel_watch_peer(link, agent->settings.node_timeout);
    agent->children = tree_create(agent->loop, &agent->briefing.secret, &agent->settings,
                                  agent->number + 1, &addresses, on_frame_from_below, agent);
    strings_free(&addresses);
    if (agent->settings.environment.count > 0)
        host_note_slurm_changes(&agent->host, &agent->settings.environment, agent->settings.limits);
    tunnels_open(agent);
    report_node(agent);
}

/* Whatever Slurm sends to the agents' step is meant for the tasks. */
static void on_signal(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop, (void)events;
    struct agent *agent = watcher->data;
    for (int number; (number = signals_next(watcher->fd));) {
        if (number == SIGCHLD)
            servers_reap(agent);
        else if (number != SIGPIPE)
            servers_pass_signal(agent, number);
        if (number == SIGTERM)
            retire(agent);
    }
}

static void on_bootstrap_input(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)events;
    char byte;
    if (read(watcher->fd, &byte, 1) <= 0)
        ev_break(loop, EVBREAK_ALL);
}

static void on_patience_spent(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)timer, (void)events;
    ev_break(loop, EVBREAK_ALL);
}

bool agent_start(struct agent *agent, struct error *error)
{
    raise_limits(agent->host.limits);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    signal(SIGCHLD, SIG_DFL);
    this_agent = agent;
    log_crashes(report_crash);
    const int signals = signals_open_all();
    agent->loop = loop_create_quiet();
    if (signals < 0 || !agent->loop)
        return fail_errno(error, "cannot start an event loop");
    if (!host_survey(&agent->host, error) ||
        !(agent->door = door_open(agent->loop, &agent->briefing, on_adopted, agent, error)))
        return false;
    agent->host.address = xstrdup(door_host(agent->door));

    ev_io_init(&agent->signals, on_signal, signals, EV_READ);
    agent->signals.data = agent;
    ev_io_start(agent->loop, &agent->signals);
    ev_io_init(&agent->bootstrap, on_bootstrap_input, STDIN_FILENO, EV_READ);
    ev_io_start(agent->loop, &agent->bootstrap);
    ev_timer_init(&agent->patience, on_patience_spent, agent->briefing.timeout, 0);
    ev_timer_start(agent->loop, &agent->patience);
    return true;
}

int agent_serve(struct agent *agent)
{
    printf(ANSWER_READY " %s %s %u\n", agent->host.name, door_host(agent->door),
           door_port(agent->door));
    fflush(stdout);
    ev_run(agent->loop, 0);
    return 0;
}
