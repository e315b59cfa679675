/* A parent watches each child while steps run in its subtree, in two ways. link_watch.h tells
 * whether the node can be reached; one that is silent past the node timeout is reported as lost,
 * but keeps its link, so that it can be used again. A ping tells whether the agent itself runs; one
 * that does not is only reported, and waited for. The answer also says whether steps are left.
 * Once none are anywhere, the clock stops.
 *
 * A tree of a later generation dials agents that were in use, and whose steps may be running. So it
 * has the same patience with a node that does not take the call as with a silent link.
 *
 * Times are counted in ticks of that clock, which leaves out a suspension of the job. */
#include "wire/transport/tree.h"

#include "common/log.h"
#include "common/memory.h"
#include "wire/transport/dial.h"
#include "wire/transport/link_watch.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

enum {
    SECONDS_TO_DIAL = 15, /* the bootstrap has just reached the node, so this is no outage */
    /* A ping that is caught in an outage delays what follows it, so they are rare. */
    TICKS_TO_PING_AFTER_ORDER = 2,
    TICKS_BETWEEN_PINGS = 12,
    TICKS_TO_ANSWER = 2,
    LEAST_SECONDS_TO_ANSWER = 2,
    SECONDS_TO_CALL_BACK = 1, /* a firewall may refuse a call just as a dead agent's node does */
};

static const double DIAL_TICK = 0.25;

struct tree_child {
    struct tree *tree;
    uint32_t first, last;
    struct dial *dial;      /* until there is a link */
    struct buffer adoption; /* the payload to send then */
    struct channel *link;   /* NULL before that, and once it has closed */
    struct link_watch watch;
    double seconds_dialled;

    bool may_have_steps;
    bool had_order; /* since the last ping */
    bool owes_pong;
    unsigned ticks;            /* since the last ping or pong */
    enum outage_kind reported; /* to the hub */
    bool had_order_since_report;
};

struct tree {
    struct ev_loop *loop;
    uint32_t node_timeout, generation;
    tree_receiver *receive;
    void *owner;
    size_t child_count;
    struct tree_child *children;
    ev_timer clock, dial_clock;
};

static void report(const struct tree_child *child, const struct message *message)
{
    struct buffer payload = {0};
    message_encode(message, &payload);
    const struct frame frame = {message->type, 0, child->first, child->last, bytes_of(&payload)};
    child->tree->receive(child->tree->owner, &frame);
    buffer_free(&payload);
}

static void report_outage(struct tree_child *child, enum outage_kind kind, double seconds)
{
    /* An outage is told again after each order, which may be of a step that has not heard. */
    if (child->reported == kind && (kind == OUTAGE_OVER || !child->had_order_since_report))
        return;
    child->reported = kind;
    child->had_order_since_report = false;
    report(child, &(struct message){AGENT_OUTAGE, .outage = {kind, (uint32_t)seconds}});
}

static void disconnect(struct tree_child *child)
{
    dial_destroy(child->dial);
    channel_destroy(child->link);
    child->dial = NULL;
    child->link = NULL;
    buffer_free(&child->adoption);
}

static void lose(struct tree_child *child, struct agent_loss loss)
{
    disconnect(child);
    report(child, &(struct message){AGENT_LOST, .loss = loss});
}

static void take_pong(struct tree_child *child, bool has_steps)
{
    child->owes_pong = false;
    child->ticks = 0;
    child->may_have_steps = has_steps || child->had_order;
    if (child->reported == OUTAGE_OF_AGENT)
        report_outage(child, OUTAGE_OVER, 0);
}

static void on_received(void *owner, const struct frame *frame)
{
    struct tree_child *child = owner;
    struct message farewell;
    if (frame->type == LINK_PONG)
        take_pong(child, frame->id > 0);
    else if (frame->type == AGENT_LEAVING && frame_decode(frame, &farewell))
        lose(child, farewell.loss);
    else if (child->first <= frame->first && frame->first <= frame->last &&
             frame->last <= child->last)
        child->tree->receive(child->tree->owner, frame);
}

static void on_closed(void *owner, int cause)
{
    const bool is_cut = cause == ETIMEDOUT || cause == EHOSTUNREACH || cause == ENETUNREACH;
    lose(owner, (struct agent_loss){.loss = is_cut ? LOSS_CUT : LOSS_DIED});
}

static void on_linked(void *owner, struct channel *link)
{
    static const struct channel_handlers handlers = {on_received, on_closed};
    struct tree_child *child = owner;
    channel_hand_over(link, "child", &handlers, child);
    channel_send(link, &(struct frame){AGENT_ADOPT, 0, child->first, child->last,
                                       bytes_of(&child->adoption)});
    disconnect(child);
    child->link = link;
    child->ticks = 0;
    link_watch_init(&child->watch, link, child->tree->node_timeout);
    child->may_have_steps = child->tree->generation > 0;
    if (child->may_have_steps && !ev_is_active(&child->tree->clock))
        ev_timer_again(child->tree->loop, &child->tree->clock);
    report_outage(child, OUTAGE_OVER, 0);
}

static void watch_dial(struct tree_child *child)
{
    const int obstacle = dial_obstacle(child->dial);
    const double timeout = child->tree->node_timeout, before = child->seconds_dialled;
    const bool is_first_tree = child->tree->generation == 0;
    if (obstacle || !is_first_tree)
        child->seconds_dialled += DIAL_TICK;
    const double seconds = child->seconds_dialled;
    if (is_first_tree) {
        if (seconds >= SECONDS_TO_DIAL)
            lose(child, (struct agent_loss){.loss = LOSS_UNREACHABLE, .error_number = obstacle});
    } else if (obstacle == ECONNREFUSED && seconds >= SECONDS_TO_CALL_BACK) {
        lose(child, (struct agent_loss){.loss = LOSS_DIED});
    } else if (obstacle && before < timeout && seconds >= timeout) {
        report(child, &(struct message){AGENT_LOST, .loss.loss = LOSS_SILENT});
    } else if (seconds >= LEAST_SECONDS_TO_ANSWER) {
        report_outage(child, obstacle ? OUTAGE_OF_NETWORK : OUTAGE_OF_AGENT, seconds);
    }
}

static void on_dial_tick(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)events;
    const struct tree *tree = timer->data;
    bool is_needed = false;
    for (size_t i = 0; i < tree->child_count; i++) {
        if (!tree->children[i].dial)
            continue;
        is_needed = true;
        watch_dial(&tree->children[i]);
    }
    if (!is_needed)
        ev_timer_stop(loop, timer);
}

static void watch_network(struct tree_child *child)
{
    const struct link_watch *watch = &child->watch;
    const bool has_changed = link_watch_poll(&child->watch);
    if (watch->state == LINK_IS_QUIET)
        report_outage(child, OUTAGE_OF_NETWORK, watch->silent_seconds);
    if (!has_changed)
        return;
    log_debug("the link to agent %u is in state %d", child->first, watch->state);
    child->ticks = 0;
    if (watch->state == LINK_IS_LOST)
        report(child, &(struct message){AGENT_LOST, .loss.loss = LOSS_SILENT});
    else if (watch->state == LINK_IS_UP)
        report_outage(child, OUTAGE_OVER, 0);
}

static void watch_agent(struct tree_child *child)
{
    const double seconds = ++child->ticks * child->tree->clock.repeat;
    if (!child->watch.was_heard)
        return;
    if (child->owes_pong) {
        /* A ping that the network has kept back is no fault of the agent's. */
        if (child->ticks >= TICKS_TO_ANSWER && seconds >= LEAST_SECONDS_TO_ANSWER &&
            !child->watch.is_retransmitting)
            report_outage(child, OUTAGE_OF_AGENT, seconds);
    } else if (child->ticks >=
               (child->had_order ? TICKS_TO_PING_AFTER_ORDER : TICKS_BETWEEN_PINGS)) {
        channel_send(child->link, &(struct frame){.type = LINK_PING});
        child->owes_pong = true;
        child->had_order = false;
        child->ticks = 0;
    }
}

static bool needs_watching(const struct tree_child *child)
{
    return child->link && child->may_have_steps;
}

static void on_tick(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)events;
    struct tree *tree = timer->data;
    bool is_needed = false;
    for (size_t i = 0; i < tree->child_count; i++) {
        struct tree_child *child = &tree->children[i];
        if (!needs_watching(child))
            continue;
        is_needed = true;
        watch_network(child);
        if (child->watch.state == LINK_IS_UP)
            watch_agent(child);
    }
    if (!is_needed)
        ev_timer_stop(loop, timer);
}

/* Where the subtree of a child starts, among the `count` agents below a parent. */
static uint32_t start_of_child(uint32_t count, uint32_t width, size_t child)
{
    return (uint32_t)(child * count / MIN(count, width));
}

/* The child gets its own part of the parent's adoption, from `start` up to `end`. */
static void dial_child(struct tree_child *child, const struct adoption *whole, size_t start,
                       size_t end, const struct secret *port_secrets)
{
    char **addresses = whole->addresses.items;
    const struct adoption part = {
        .secret = whole->secret,
        .generation = whole->generation,
        .is_by_hub = whole->is_by_hub,
        .settings = whole->settings,
        .addresses = {.items = addresses + start + 1, .count = end - start - 1},
        .next_address = end < whole->addresses.count ? addresses[end] : whole->next_address};
    message_encode(&(struct message){AGENT_ADOPT, .adoption = part}, &child->adoption);
    struct secret job_secret;
    memcpy(&job_secret, whole->secret.data, sizeof job_secret);
    const struct secret secret =
        port_secrets ? port_secrets[start] : secret_for_listener(&job_secret, addresses[start]);
    child->dial =
        dial_start(child->tree->loop, addresses[start], &secret, "child", on_linked, child);
}

struct tree *tree_create(struct ev_loop *loop, uint32_t first, const struct adoption *adoption,
                         const struct secret *port_secrets, tree_receiver *receive, void *owner)
{
    const uint32_t count = (uint32_t)adoption->addresses.count;
    const uint32_t width = adoption->settings.width;
    struct tree *tree = xcalloc(1, sizeof *tree);
    *tree = (struct tree){.loop = loop,
                          .node_timeout = adoption->settings.node_timeout,
                          .generation = adoption->generation,
                          .receive = receive,
                          .owner = owner,
                          .child_count = MIN(count, width)};
    ev_timer_init(&tree->clock, on_tick, 0, link_watch_interval(tree->node_timeout));
    ev_timer_init(&tree->dial_clock, on_dial_tick, 0, DIAL_TICK);
    tree->clock.data = tree->dial_clock.data = tree;
    tree->children = xcalloc(tree->child_count, sizeof *tree->children);
    for (size_t i = 0; i < tree->child_count; i++) {
        const uint32_t start = start_of_child(count, width, i);
        const uint32_t end = start_of_child(count, width, i + 1);
        tree->children[i] =
            (struct tree_child){.tree = tree, .first = first + start, .last = first + end - 1};
        dial_child(&tree->children[i], adoption, start, end, port_secrets);
    }
    if (tree->child_count > 0)
        ev_timer_again(loop, &tree->dial_clock);
    return tree;
}

void tree_destroy(struct tree *tree)
{
    if (!tree)
        return;
    ev_timer_stop(tree->loop, &tree->clock);
    ev_timer_stop(tree->loop, &tree->dial_clock);
    for (size_t i = 0; i < tree->child_count; i++)
        disconnect(&tree->children[i]);
    free(tree->children);
    free(tree);
}

void tree_send(struct tree *tree, const struct frame *frame)
{
    for (size_t i = 0; i < tree->child_count; i++) {
        struct tree_child *child = &tree->children[i];
        if (!child->link || frame->last < child->first || child->last < frame->first)
            continue;
        channel_send(child->link, frame);
        if (!child->had_order && !child->owes_pong)
            child->ticks = 0;
        child->may_have_steps = child->had_order = child->had_order_since_report = true;
        if (!ev_is_active(&tree->clock))
            ev_timer_again(tree->loop, &tree->clock);
    }
}

void tree_flush(struct tree *tree, double seconds)
{
    for (size_t i = 0; i < tree->child_count; i++)
        if (tree->children[i].link && tree->children[i].watch.state == LINK_IS_UP)
            channel_flush(tree->children[i].link, seconds);
}

bool tree_may_have_steps(const struct tree *tree)
{
    for (size_t i = 0; i < tree->child_count; i++)
        if (tree->children[i].dial || needs_watching(&tree->children[i]))
            return true;
    return false;
}

struct traffic tree_traffic(const struct tree *tree)
{
    struct traffic total = {0};
    for (size_t i = 0; i < tree->child_count; i++) {
        if (!tree->children[i].link)
            continue;
        const struct traffic traffic = channel_traffic(tree->children[i].link);
        total.frames += traffic.frames;
        total.bytes += traffic.bytes;
    }
    return total;
}

bool tree_next_unreached(const struct tree *tree, uint32_t *agent)
{
    for (size_t i = 0; i < tree->child_count; i++) {
        const struct tree_child *child = &tree->children[i];
        if (child->first >= *agent && child->dial && dial_obstacle(child->dial)) {
            *agent = child->first;
            return true;
        }
    }
    return false;
}

bool tree_take_link(struct tree *tree, uint32_t agent, struct channel *link)
{
    for (size_t i = 0; i < tree->child_count; i++) {
        if (tree->children[i].first == agent && tree->children[i].dial) {
            on_linked(&tree->children[i], link);
            return true;
        }
    }
    return false;
}

struct tree_place tree_find_place(uint32_t first, uint32_t count, uint32_t width, uint32_t agent)
{
    /* The `count` agents from `first` on are those below the parent so far. */
    for (struct tree_place place = {0};; place.has_parent = true) {
        size_t child = 0;
        while (first + start_of_child(count, width, child + 1) <= agent)
            child++;
        const uint32_t root = first + start_of_child(count, width, child);
        place.last_below = first + start_of_child(count, width, child + 1) - 1;
        if (root == agent)
            return place;
        place.parent = root;
        count = place.last_below - root;
        first = root + 1;
    }
}
