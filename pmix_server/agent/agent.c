/* An agent's life: wait for the parent, adopt the children, relay, and leave.
 *
 * It leaves when its parent has closed the link and its last step server has ended, and at no
 * signal. SIGTERM may be the end of the job or only `scancel --signal=TERM`, so it is passed on and
 * told to the hub, which lets go once no step runs.
 *
 * A parent that is silent past the node timeout has given this node up. The agent then drops its
 * steps too, but stays, to be used again when the network is back. */
#include "pmix_server/agent/agent.h"

#include "common/log.h"
#include "common/loop.h"
#include "common/memory.h"
#include "common/process.h"
#include "placement/model/allocation_json.h"
#include "pmix_server/agent/adoption.h"
#include "pmix_server/agent/fences.h"
#include "pmix_server/agent/merge.h"

#include <stdio.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    FAREWELL_SECONDS = 2,
    IDLE_WATCH_INTERVAL = 600,
    SECONDS_TO_STAY_WHEN_LOST = 3600, /* outside Slurm, nothing else would ever end the agent */
    SECONDS_TO_BE_STOPPED = 5,        /* Slurm sends SIGSTOP 2 s after SIGTSTP */
};

static struct agent *this_agent; /* for a crash, which has no other way to it */

static void report_crash(int signal_number)
{
    if (!this_agent->parent)
        return;
    const struct agent_loss loss = {.loss = LOSS_CRASHED, .signal = signal_number};
    channel_send_message(this_agent->parent, &(struct frame){0},
                         &(struct message){AGENT_LEAVING, .loss = loss});
    channel_flush(this_agent->parent, FAREWELL_SECONDS);
}

static void abandon_steps(struct agent *agent)
{
    tunnels_close(agent);
    fences_abandon(agent->fences);
    servers_abandon(agent);
}

static void on_orphaned(void *owner, int cause)
{
    (void)cause;
    struct agent *agent = owner;
    ev_timer_stop(agent->loop, &agent->parent_clock);
    channel_destroy(agent->parent);
    agent->parent = NULL;
    /* The hub's last orders are meant for the children too. */
    tree_flush(agent->children, 0);
    tree_destroy(agent->children);
    agent->children = NULL;
    listener_close(agent->listener);
    agent->listener = NULL;
    agent->retiring = true;
    abandon_steps(agent);
    agent_consider_leaving(agent);
}

static void take_exit_status(struct agent *agent, const struct frame *frame)
{
    struct message message;
    if (frame_decode(frame, &message))
        agent->exit_status = (int)message.result.status;
}

static void take_own_frame(struct agent *agent, const struct frame *frame)
{
    if (fences_take_frame(agent->fences, frame))
        return;
    switch (frame->type) {
    case STEP_LAUNCH:
        servers_launch(agent, frame);
        break;
    case TUNNEL_DOWN:
        tunnels_deliver(agent, frame);
        break;
    case AGENT_EXIT_WITH:
        take_exit_status(agent, frame);
        break;
    case AGENT_ABANDON:
        abandon_steps(agent);
        agent_send_up(agent, 0, &(struct message){.type = AGENT_BACK});
        break;
    default:
        if (message_route(frame->type) == HUB_TO_STEP)
            servers_deliver(agent, frame);
    }
}

static void set_watch_interval(struct agent *agent, double seconds)
{
    if (agent->parent_clock.repeat == seconds)
        return;
    agent->parent_clock.repeat = seconds;
    ev_timer_again(agent->loop, &agent->parent_clock);
}

static void on_frame_from_above(void *owner, const struct frame *frame)
{
    struct agent *agent = owner;
    if (frame->type == LINK_PING) {
        const uint32_t step_count = (uint32_t)merge_step_count(agent->merge);
        channel_send(agent->parent, &(struct frame){.type = LINK_PONG, .id = step_count});
        return;
    }
    if (frame->type == STEP_LAUNCH)
        set_watch_interval(agent, link_watch_interval(agent->settings.node_timeout));
    merge_observe(agent->merge, frame);
    tree_send(agent->children, frame);
    if (frame->first <= agent->number && agent->number <= frame->last)
        take_own_frame(agent, frame);
}

static void on_frame_from_below(void *owner, const struct frame *frame)
{
    uplink_send(owner, frame);
}

/* The parent judges the link by its own tries, which may be minutes apart. If the network returns
 * before its next, only this report tells the hub that the steps here are gone. */
static void give_up_steps(struct agent *agent)
{
    struct buffer loss = {0};
    message_encode(&(struct message){AGENT_LOST, .loss.loss = LOSS_SILENT}, &loss);
    uplink_send(agent,
                &(struct frame){AGENT_LOST, 0, agent->number, agent->last_below, bytes_of(&loss)});
    buffer_free(&loss);
    on_frame_from_above(agent,
                        &(struct frame){AGENT_ABANDON, 0, agent->number, agent->last_below, {0}});
}

static void on_parent_tick(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct agent *agent = timer->data;
    const struct link_watch *watch = &agent->parent_watch;
    const bool has_changed = link_watch_poll(&agent->parent_watch);
    if (has_changed)
        log_debug("the link to the parent is in state %d", watch->state);

    if (watch->state != LINK_IS_LOST) {
        if (merge_step_count(agent->merge) == 0)
            set_watch_interval(agent, IDLE_WATCH_INTERVAL);
    } else if (watch->silent_seconds > agent->settings.node_timeout + SECONDS_TO_STAY_WHEN_LOST) {
        agent->exit_status = MAX(agent->exit_status, STATUS_FAILED);
        on_orphaned(agent, 0);
    } else if (has_changed) {
        give_up_steps(agent);
    }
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

/* Takes the settings out of the adoption. */
static void join_tree(struct agent *agent, struct channel *parent, const struct frame *frame,
                      struct adoption *adoption)
{
    static const struct channel_handlers handlers = {on_frame_from_above, on_orphaned};
    adoption_wait_end(agent->wait);
    agent->wait = NULL;
    const char *debug_directory = adoption->settings.debug_directory;
    struct error error;
    if (debug_directory && !log_open(debug_directory, "agent", true, &error))
        fprintf(stderr, "pxrund: error: %s\n", error.text);
    log_debug("adopted as agent %u at %s, with %zu below", frame->first, agent->address,
              adoption->addresses.count);

    agent->number = frame->first;
    agent->last_below = frame->last;
    agent->children = tree_create(agent->loop, &agent->briefing.secret, agent->number + 1, adoption,
                                  on_frame_from_below, agent);
    agent->settings = adoption->settings;
    adoption->settings = (struct tree_settings){0};

    agent->parent = parent;
    channel_hand_over(parent, "parent", &handlers, agent);
    link_watch_init(&agent->parent_watch, parent, agent->settings.node_timeout);
    set_watch_interval(agent, IDLE_WATCH_INTERVAL);
    uplink_open(agent);

    const bool has_children = adoption->addresses.count > 0;
    agent->fences =
        fences_create(agent, has_children ? adoption->addresses.items[0] : adoption->next_address);
    if (agent->settings.environment.count > 0)
        host_note_slurm_variables(&agent->host, &agent->settings.environment);
    tunnels_open(agent);
    report_node(agent);
}

static void on_called(void *owner, struct channel *link, const struct frame *frame)
{
    struct agent *agent = owner;
    struct message message;
    if (agent->parent && frame->type == RING_REQUEST) {
        fences_take_request(agent->fences, link, frame);
    } else if (agent->wait && frame->type == AGENT_ADOPT && frame_decode(frame, &message)) {
        join_tree(agent, link, frame, &message.adoption);
        message_free(&message);
    } else {
        channel_destroy(link);
    }
}

static void end_suspension(struct agent *agent)
{
    if (!ev_is_active(&agent->suspension))
        return;
    ev_timer_stop(agent->loop, &agent->suspension);
    agent_send_up(agent, 0, &(struct message){.type = AGENT_RESUMED});
}

/* The agent still runs, or runs again. `scancel --signal=TSTP` is followed by no SIGCONT. */
static void on_suspension_over(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    end_suspension(timer->data);
}

/* Whatever Slurm sends to the agents' step is meant for the tasks. */
static void take_signal(struct agent *agent, int number)
{
    log_debug("got signal %d", number);
    servers_pass_signal(agent, number);
    if (number == SIGTSTP) {
        ev_timer_again(agent->loop, &agent->suspension);
        agent_send_up(agent, 0, &(struct message){.type = AGENT_SUSPENDED});
    } else if (number == SIGCONT) {
        end_suspension(agent);
    } else if (number == SIGTERM && agent->wait) {
        ev_break(agent->loop, EVBREAK_ALL);
    } else if (number == SIGTERM) {
        agent_send_up(agent, 0, &(struct message){.type = AGENT_TERMINATED});
    }
}

static void on_signal(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop, (void)events;
    struct agent *agent = watcher->data;
    for (int number; (number = signals_next(watcher->fd));) {
        if (number == SIGCHLD)
            servers_reap(agent);
        else if (number != SIGPIPE && number != SIGXFSZ) /* these are the agent's own */
            take_signal(agent, number);
    }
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
    if (!host_survey(&agent->host, error) || !adoption_listen(agent, error))
        return false;
    if (agent->host.in_slurm_step)
        witness_start(&agent->witness, close_other_descriptors);
    /* The first command's folder may be on a file system that someone wants to unmount. */
    if (chdir("/") < 0)
        return fail_errno(error, "cannot change to /");

    const struct secret secret = secret_for_listener(&agent->briefing.secret, agent->address);
    listener_start(agent->listener, &secret, on_called, agent);
    agent->wait = adoption_wait_start(agent, on_called);
    ev_io_init(&agent->signals, on_signal, signals, EV_READ);
    ev_init(&agent->parent_clock, on_parent_tick);
    ev_timer_init(&agent->suspension, on_suspension_over, 0, SECONDS_TO_BE_STOPPED);
    agent->signals.data = agent->parent_clock.data = agent->suspension.data = agent;
    ev_io_start(agent->loop, &agent->signals);
    return true;
}

int agent_serve(struct agent *agent)
{
    printf(ANSWER_READY " %s %s\n", agent->host.name, agent->address);
    fflush(stdout);
    ev_run(agent->loop, 0);
    witness_stop(&agent->witness);
    log_debug("leaving with status %d", agent->exit_status);
    return agent->exit_status;
}
