/* An agent's life: wait for the parent, adopt the children, relay, and leave.
 *
 * It leaves when the hub has gone and its last step server has ended, and at no signal. SIGTERM may
 * be the end of the job or only `scancel --signal=TERM`, so it is passed on and told to the hub,
 * which lets go once no step runs. The hub's children see its link close, and dismiss their own.
 *
 * Any other link that closes makes the agent an orphan. Its steps run on, and the hub has it
 * adopted again. An agent that is cut off for the node timeout has been given up by the hub. It
 * then drops its steps too, but stays, to be used again when the network is back. */
#include "pmix_server/agent/agent.h"

#include "common/log.h"
#include "common/loop.h"
#include "common/memory.h"
#include "common/process.h"
#include "placement/model/allocation_json.h"
#include "pmix_server/agent/adoption.h"
#include "pmix_server/agent/fences.h"
#include "pmix_server/agent/merge.h"
#include "pmix_server/agent/node_locks.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

enum {
    FAREWELL_SECONDS = 2,
    LEAST_SECONDS_AS_ORPHAN = 5,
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

static void tell_children(struct agent *agent, enum message_type type)
{
    tree_send(agent->children, &(struct frame){type, 0, agent->number, agent->last_below, {0}});
}

static void drop_parent(struct agent *agent)
{
    ev_timer_stop(agent->loop, &agent->parent_clock);
    ev_timer_stop(agent->loop, &agent->orphanhood);
    channel_destroy(agent->parent);
    agent->parent = NULL;
}

static void retire(struct agent *agent)
{
    drop_parent(agent);
    tell_children(agent, LINK_DISMISS);
    tree_flush(agent->children, 0);
    tree_destroy(agent->children);
    agent->children = NULL;
    listener_close(agent->listener);
    agent->listener = NULL;
    agent->retiring = true;
    abandon_steps(agent);
    agent_consider_leaving(agent);
}

static void on_orphaned(void *owner, int cause)
{
    struct agent *agent = owner;
    const bool is_cut = cause == ETIMEDOUT || cause == EHOSTUNREACH || cause == ENETUNREACH;
    if (agent->bootstrap_is_gone || (agent->parent_is_hub && !is_cut)) {
        retire(agent);
        return;
    }
    drop_parent(agent);
    agent->orphanhood.repeat = MAX(agent->settings.node_timeout, LEAST_SECONDS_AS_ORPHAN);
    ev_timer_again(agent->loop, &agent->orphanhood);
}

static void take_order(struct agent *agent, const struct frame *frame)
{
    struct message message;
    if (!frame_decode(frame, &message))
        return;
    if (message.type == AGENT_EXIT_WITH)
        agent->exit_status = (int)message.result.status;
    else if (message.type == AGENT_RECEIPTS)
        agent_journal_take_receipts(&agent->journal, message.frames.stream);
    else if (message.type == AGENT_NEIGHBOUR)
        fences_set_next_address(agent->fences, message.text.text);
    else if (message.type == AGENT_CLAIM)
        node_locks_claim(agent->locks, frame->id, &message.claim);
    else if (message.type == AGENT_SHARE_NODE)
        node_locks_share(agent->locks);
    message_free(&message);
}

static void set_watch_interval(struct agent *agent, double seconds)
{
    if (agent->parent_clock.repeat == seconds && ev_is_active(&agent->parent_clock))
        return;
    agent->parent_clock.repeat = seconds;
    ev_timer_again(agent->loop, &agent->parent_clock);
}

/* The hub is gone. If the parent's node is gone too, no dismissal will come. */
static void on_bootstrap_ended(struct agent *agent)
{
    agent->bootstrap_is_gone = true;
    if (!agent->has_joined)
        ev_break(agent->loop, EVBREAK_ALL);
    else if (agent->parent)
        set_watch_interval(agent, link_watch_interval(agent->settings.node_timeout));
    else if (!agent->retiring)
        retire(agent);
}

static void send_count(struct agent *agent, enum message_type type)
{
    uplink_send(agent, &(struct frame){
                           type, agent->journal.received_count, agent->number, agent->number, {0}});
}

static void take_own_frame(struct agent *agent, const struct frame *frame)
{
    if (agent->keeps_journal && agent_journal_receive(&agent->journal, frame))
        send_count(agent, AGENT_RECEIVED);
    if (fences_take_frame(agent->fences, frame))
        return;
    switch (frame->type) {
    case STEP_LAUNCH:
        if (node_locks_have_lapsed(agent->locks))
            agent_send_up(agent, frame->id,
                          &(struct message){
                              NODE_LOST, .text = {"its hub did not answer for a while, and another "
                                                  "hub of the job has the node now; try again"}});
        else
            servers_launch(agent, frame);
        break;
    case TUNNEL_DOWN:
        tunnels_deliver(agent, frame);
        break;
    case AGENT_ABANDON:
        abandon_steps(agent);
        agent_send_up(agent, 0, &(struct message){.type = AGENT_BACK});
        break;
    default:
        if (message_route(frame->type) == HUB_TO_STEP)
            servers_deliver(agent, frame);
        else
            take_order(agent, frame);
    }
}

static void take_replay(struct agent *agent, const struct frame *frame)
{
    struct message message;
    if (!frame_decode(frame, &message))
        return;
    for (struct frame missed; frame_next(&message.frames.stream, &missed);)
        take_own_frame(agent, &missed);
    uplink_catch_up(agent);
}

/* The parent judges the link by its own tries, which may be minutes apart. If the network returns
 * before its next, only this report tells the hub that the steps here are gone. */
static void give_up_steps(struct agent *agent)
{
    tell_children(agent, LINK_CUT_OFF);
    merge_observe(agent->merge,
                  &(struct frame){AGENT_ABANDON, 0, agent->number, agent->last_below, {0}});
    agent_send_up(agent, 0, &(struct message){.type = AGENT_GAVE_UP});
    abandon_steps(agent);
    node_locks_abandon(agent->locks);
}

static bool has_steps(const struct agent *agent)
{
    return !LIST_EMPTY(&agent->servers) || tree_may_have_steps(agent->children);
}

static void relay_down(struct agent *agent, const struct frame *frame)
{
    if (frame->type == STEP_LAUNCH)
        set_watch_interval(agent, link_watch_interval(agent->settings.node_timeout));
    merge_observe(agent->merge, frame);
    tree_send(agent->children, frame);
    if (agent->number < frame->first || frame->last < agent->number)
        return;
    if (frame->type == AGENT_REPLAY)
        take_replay(agent, frame);
    else if (!agent->awaits_replay)
        take_own_frame(agent, frame);
}

static void on_frame_from_above(void *owner, const struct frame *frame)
{
    struct agent *agent = owner;
    if (frame->type == LINK_PING)
        channel_send(agent->parent, &(struct frame){.type = LINK_PONG, .id = has_steps(agent)});
    else if (frame->type == LINK_DISMISS)
        retire(agent);
    else if (frame->type == LINK_CUT_OFF)
        give_up_steps(agent);
    else
        relay_down(agent, frame);
}

static void on_frame_from_below(void *owner, const struct frame *frame)
{
    uplink_send(owner, frame);
}

static void leave_for_good(struct agent *agent)
{
    agent->exit_status = MAX(agent->exit_status, STATUS_FAILED);
    retire(agent);
}

static void on_orphanhood_over(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)events;
    struct agent *agent = timer->data;
    if (!agent->has_joined) {
        ev_break(loop, EVBREAK_ALL);
    } else if (timer->repeat == 0) {
        leave_for_good(agent);
    } else {
        give_up_steps(agent);
        ev_timer_stop(loop, timer);
        ev_timer_set(timer, SECONDS_TO_STAY_WHEN_LOST, 0);
        ev_timer_start(loop, timer);
    }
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
        if (!has_steps(agent) && !agent->bootstrap_is_gone)
            set_watch_interval(agent, IDLE_WATCH_INTERVAL);
    } else if (agent->bootstrap_is_gone) {
        retire(agent);
    } else if (watch->silent_seconds > agent->settings.node_timeout + SECONDS_TO_STAY_WHEN_LOST) {
        leave_for_good(agent);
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

/* Children that it had before find their links closed, and are adopted again like itself. */
static void take_place(struct agent *agent, struct channel *parent, const struct frame *frame,
                       struct adoption *adoption)
{
    static const struct channel_handlers handlers = {on_frame_from_above, on_orphaned};
    log_debug("adopted as agent %u at %s, with %zu below", frame->first, agent->address,
              adoption->addresses.count);
    drop_parent(agent);
    agent->number = frame->first;
    agent->last_below = frame->last;
    agent->generation = adoption->generation;
    agent->parent_is_hub = adoption->is_by_hub;
    adoption->is_by_hub = false;
    tree_destroy(agent->children);
    agent->children =
        tree_create(agent->loop, agent->number + 1, adoption, NULL, on_frame_from_below, agent);

    agent->parent = parent;
    channel_hand_over(parent, "parent", &handlers, agent);
    const uint32_t node_timeout = adoption->settings.node_timeout;
    link_watch_init(&agent->parent_watch, parent, node_timeout);
    set_watch_interval(agent,
                       agent->has_joined ? link_watch_interval(node_timeout) : IDLE_WATCH_INTERVAL);
    uplink_open(agent);
}

/* Takes the settings out of the adoption. */
static void join_tree(struct agent *agent, struct channel *parent, const struct frame *frame,
                      struct adoption *adoption)
{
    const char *debug_directory = adoption->settings.debug_directory;
    struct error error;
    if (debug_directory && !log_open(debug_directory, "agent", true, &error))
        fprintf(stderr, "pxrund: error: %s\n", error.text);
    take_place(agent, parent, frame, adoption);
    agent->has_joined = true;
    agent->settings = adoption->settings;
    adoption->settings = (struct tree_settings){0};
    agent->keeps_journal = !agent->parent_is_hub;
    agent_journal_init(&agent->journal);

    const bool has_children = adoption->addresses.count > 0;
    agent->fences =
        fences_create(agent, has_children ? adoption->addresses.items[0] : adoption->next_address);
    if (agent->settings.environment.count > 0)
        host_note_slurm_variables(&agent->host, &agent->settings.environment);
    tunnels_open(agent);
    agent->locks = node_locks_create(agent, report_node);
}

static void rejoin_tree(struct agent *agent, struct channel *parent, const struct frame *frame,
                        struct adoption *adoption)
{
    take_place(agent, parent, frame, adoption);
    agent->awaits_replay = true;
    send_count(agent, AGENT_REJOINED);
}

/* Anyone could have asked the agent to call, so the adoption must prove itself by the secret. */
static bool accept_adoption(struct agent *agent, const struct adoption *adoption)
{
    struct secret secret;
    if (agent->retiring || adoption->secret.length != sizeof secret ||
        (agent->has_joined && adoption->generation <= agent->generation))
        return false;
    memcpy(&secret, adoption->secret.data, sizeof secret);
    if (!keys_match(&secret, &agent->briefing.job_key))
        return false;
    agent->secret = secret;
    return true;
}

static void on_called(void *owner, struct channel *link, const struct frame *frame)
{
    struct agent *agent = owner;
    struct message message;
    if (agent->has_joined && frame->type == RING_REQUEST) {
        fences_take_request(agent->fences, link, frame);
        return;
    }
    if (frame->type != AGENT_ADOPT || !frame_decode(frame, &message)) {
        channel_destroy(link);
        return;
    }
    if (!accept_adoption(agent, &message.adoption))
        channel_destroy(link);
    else if (agent->has_joined)
        rejoin_tree(agent, link, frame, &message.adoption);
    else
        join_tree(agent, link, frame, &message.adoption);
    message_free(&message);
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
    } else if (number == SIGTERM && !agent->has_joined) {
        ev_break(agent->loop, EVBREAK_ALL);
    } else if (number == SIGTERM) {
        agent_send_up(agent, 0, &(struct message){.type = AGENT_TERMINATED});
    } else if (signal_warns_of_end(number) && agent->has_joined) {
        agent_send_up(agent, 0, &(struct message){.type = AGENT_WARNED});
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
    static const struct adoption_handlers handlers = {on_called, on_bootstrap_ended};
    raise_limits(agent->host.limits);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    signal(SIGCHLD, SIG_DFL);
    this_agent = agent;
    log_crashes(report_crash);
    const int signals = signals_open_all();
    agent->loop = loop_create_quiet();
    if (signals < 0 || !agent->loop)
        return fail_errno(error, "cannot start an event loop");
    if (!host_survey(&agent->host, error) || !adoption_listen(agent, &handlers, error))
        return false;
    if (agent->host.in_slurm_step)
        witness_start(&agent->witness, close_other_descriptors);
    /* The first command's folder may be on a file system that someone wants to unmount. */
    if (chdir("/") < 0)
        return fail_errno(error, "cannot change to /");

    ev_timer_init(&agent->orphanhood, on_orphanhood_over, agent->briefing.timeout, 0);
    agent->orphanhood.data = agent;
    ev_timer_start(agent->loop, &agent->orphanhood);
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
