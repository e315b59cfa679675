/* Each agent writes its own contribution to a file in memory, dials its source, and appends what
 * that sends. At the same time it sends the file, as far as it has grown, to the agent that has
 * dialled it, the sink. Among agents A, B and C:
 *
 *     A's file: a b c      it takes "b c" from B, and gives "a b" to C
 *     B's file: b c a      it takes "c a" from C
 *     C's file: c a b
 *
 * So every node sends and receives the data once, all links work at the same time, and nothing
 * marks where a contribution ends. The file is the node's only copy: TCP holds a fast source back,
 * and one chunk at a time waits for a slow sink.
 *
 * A link serves one ring, which keeps fences apart. The sink closes it when it has all. A link that
 * closes earlier breaks the ring: its agent closes the other one, and so the news goes round. */
#include "pmix_server/agent/ring.h"

#include "common/log.h"
#include "common/memory.h"
#include "common/process.h"
#include "wire/transport/dial.h"
#include "wire/transport/link_watch.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    CHUNK_SIZE = (128 << 10) - 64, /* with its frame, just under two records of the cipher */
    SECONDS_BEFORE_NOTE = 10,
};
/* A ring breaks because a node is lost. Ranks that the hub then kills need not complain first,
 * and their node holds that SIGKILL back for a while, in case Slurm is ending the job. */
static const double FAILURE_DELAY = 6;

struct ring_link {
    struct channel *channel;
    struct link_watch watch;
};

/* Either the hub's order or the sink's request makes one, whichever comes first. */
struct ring {
    LIST_ENTRY(ring) entry;
    struct rings *all;
    uint32_t number, step;
    ev_timer clock;
    bool has_order, is_reported, is_released;
    enum reply_status status;
    ev_timer report;

    int file;
    uint64_t size, filled;

    char *source_address;
    struct dial *dial;
    double seconds_obstructed;
    struct ring_link source;

    struct ring_link sink;
    bool sink_is_done;
    uint64_t wanted, sent;
    double seconds_released;
};

struct rings {
    struct ev_loop *loop;
    struct secret secret;
    uint32_t node_timeout;
    const struct ring_handlers *handlers;
    void *owner;
    LIST_HEAD(, ring) list;
};

static void close_link(struct ring_link *link)
{
    channel_destroy(link->channel);
    link->channel = NULL;
}

static void close_source(struct ring *ring)
{
    dial_destroy(ring->dial);
    ring->dial = NULL;
    close_link(&ring->source);
}

static void destroy(struct ring *ring)
{
    ev_timer_stop(ring->all->loop, &ring->clock);
    ev_timer_stop(ring->all->loop, &ring->report);
    close_source(ring);
    close_link(&ring->sink);
    close_once(&ring->file);
    LIST_REMOVE(ring, entry);
    free(ring->source_address);
    free(ring);
}

static void destroy_if_done(struct ring *ring)
{
    const bool serves_this_node = ring->has_order && (!ring->is_reported || ring->source.channel);
    if (ring->sink_is_done && !serves_this_node && !ring->dial)
        destroy(ring);
}

static void dismiss_sink(struct ring *ring)
{
    close_link(&ring->sink);
    ring->sink_is_done = true;
}

static void on_report_due(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct ring *ring = timer->data;
    const struct rings *all = ring->all;
    ring->is_reported = true;
    all->handlers->finished(all->owner, ring->number, ring->status, ring->file);
    destroy_if_done(ring);
}

static void report_after(struct ring *ring, double seconds)
{
    if (ring->is_reported || ev_is_active(&ring->report))
        return;
    ev_timer_set(&ring->report, seconds, 0);
    ev_timer_start(ring->all->loop, &ring->report);
}

static void break_ring(struct ring *ring, enum reply_status status)
{
    log_debug("ring %u breaks after %llu bytes", ring->number, (unsigned long long)ring->filled);
    ring->status = status;
    close_source(ring);
    close_once(&ring->file);
    if (ring->sink.channel)
        dismiss_sink(ring);
    report_after(ring, FAILURE_DELAY);
}

static void feed_sink(void *owner)
{
    static char chunk[CHUNK_SIZE];
    struct ring *ring = owner;
    const uint64_t available = MIN(ring->filled, ring->wanted);
    if (!ring->sink.channel || ring->sent == available ||
        channel_backlog(ring->sink.channel) >= CHUNK_SIZE)
        return;
    const size_t length = MIN(available - ring->sent, CHUNK_SIZE);
    const ssize_t got = pread(ring->file, chunk, length, (off_t)ring->sent);
    if (got <= 0)
        return;
    channel_send_message(ring->sink.channel, &(struct frame){0},
                         &(struct message){RING_CHUNK, .ring_chunk = {{chunk, (size_t)got}}});
    ring->sent += (uint64_t)got;
}

/* Runs once there is both an order and a request. */
static void start_feeding(struct ring *ring)
{
    if (ring->status != REPLY_OK || ring->wanted == 0)
        dismiss_sink(ring);
    else
        feed_sink(ring);
}

static void append(struct ring *ring, struct bytes data)
{
    if (ring->status != REPLY_OK)
        return;
    if (data.length > ring->size - ring->filled)
        break_ring(ring, REPLY_FAILED);
    else if (write_all(ring->file, data.data, data.length))
        ring->filled += data.length;
    else
        break_ring(ring, REPLY_NO_ROOM);
}

static void on_source_frame(void *owner, const struct frame *frame)
{
    struct ring *ring = owner;
    struct message message;
    if (frame->type != RING_CHUNK || !frame_decode(frame, &message)) {
        break_ring(ring, REPLY_FAILED);
        return;
    }
    append(ring, message.ring_chunk.data);
    feed_sink(ring);
    if (ring->filled == ring->size) {
        close_source(ring);
        report_after(ring, 0);
    }
}

static void on_source_closed(void *owner, int cause)
{
    (void)cause;
    struct ring *ring = owner;
    if (ring->filled < ring->size) {
        break_ring(ring, REPLY_UNREACHABLE);
        return;
    }
    close_source(ring);
    destroy_if_done(ring);
}

static void on_source_linked(void *owner, struct channel *link)
{
    static const struct channel_handlers handlers = {on_source_frame, on_source_closed};
    struct ring *ring = owner;
    close_source(ring);
    ring->source.channel = link;
    channel_hand_over(link, "ring's source", &handlers, ring);
    link_watch_init(&ring->source.watch, link, ring->all->node_timeout);
    /* Or else each fence would hold one of this host's ports for a minute. */
    const struct linger reset = {.l_onoff = 1};
    setsockopt(channel_socket(link), SOL_SOCKET, SO_LINGER, &reset, sizeof reset);

    const struct ring_request request = {ring->number, ring->size - ring->filled};
    channel_send_message(link, &(struct frame){0},
                         &(struct message){RING_REQUEST, .ring_request = request});
}

static void on_sink_frame(void *owner, const struct frame *frame)
{
    (void)owner, (void)frame; /* a sink says nothing after its request */
}

static void on_sink_closed(void *owner, int cause)
{
    (void)cause;
    dismiss_sink(owner);
    destroy_if_done(owner);
}

static void watch_dial(struct ring *ring)
{
    const struct rings *all = ring->all;
    const int obstacle = dial_obstacle(ring->dial);
    if (!obstacle)
        return;
    const bool was_noted = ring->seconds_obstructed >= SECONDS_BEFORE_NOTE;
    ring->seconds_obstructed += ring->clock.repeat;
    const bool is_long = ring->seconds_obstructed >= SECONDS_BEFORE_NOTE;
    /* Only a refusal cannot be an outage. */
    const bool is_final =
        ring->seconds_obstructed >= all->node_timeout || (is_long && obstacle == ECONNREFUSED);
    if (!is_final && is_long == was_noted)
        return;
    char *where = dial_describe_failure(ring->source_address, obstacle);
    char *text = xasprintf("a fence %s another node's agent %s",
                           is_final ? "cannot reach" : "waits to reach", where);
    all->handlers->obstructed(all->owner, ring->step, text, is_final);
    free(text);
    free(where);
    if (is_final)
        break_ring(ring, REPLY_UNREACHABLE);
}

static bool is_lost(struct ring_link *link)
{
    return link->channel && link_watch_poll(&link->watch) && link->watch.state == LINK_IS_LOST;
}

static void on_tick(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct ring *ring = timer->data;
    if (ring->dial)
        watch_dial(ring);
    if (is_lost(&ring->source)) {
        on_source_closed(ring, ETIMEDOUT);
        return;
    }
    if (ring->is_released)
        ring->seconds_released += timer->repeat;
    if (is_lost(&ring->sink) || ring->seconds_released > ring->all->node_timeout)
        dismiss_sink(ring);
    destroy_if_done(ring);
}

static struct ring *ring_for(struct rings *all, uint32_t number)
{
    struct ring *ring;
    LIST_FOREACH (ring, &all->list, entry)
        if (ring->number == number)
            return ring;
    ring = xcalloc(1, sizeof *ring);
    *ring = (struct ring){.all = all, .number = number, .file = -1};
    ev_timer_init(&ring->clock, on_tick, 0, link_watch_interval(all->node_timeout));
    ev_init(&ring->report, on_report_due);
    ring->clock.data = ring->report.data = ring;
    ev_timer_again(all->loop, &ring->clock);
    LIST_INSERT_HEAD(&all->list, ring, entry);
    return ring;
}

void rings_start(struct rings *rings, const struct ring_plan *plan)
{
    struct ring *ring = ring_for(rings, plan->number);
    ring->has_order = true;
    ring->step = plan->step;
    ring->size = plan->size;
    ring->file = memfd_create("pxrun-fence", MFD_CLOEXEC);
    if (ring->file < 0 || plan->own_count == 0)
        break_ring(ring, REPLY_FAILED);
    for (size_t i = 0; i < plan->own_count; i++)
        append(ring, plan->own[i]);
    if (ring->filled == ring->size)
        report_after(ring, 0);

    if (!*plan->source) {
        ring->sink_is_done = true;
        return;
    }
    if (ring->status == REPLY_OK) {
        const struct secret secret = secret_for_listener(&rings->secret, plan->source);
        ring->source_address = xstrdup(plan->source);
        ring->dial =
            dial_start(rings->loop, plan->source, &secret, "ring's source", on_source_linked, ring);
    }
    if (ring->sink.channel)
        start_feeding(ring);
}

void rings_take_request(struct rings *rings, struct channel *link, const struct frame *frame)
{
    static const struct channel_handlers handlers = {on_sink_frame, on_sink_closed};
    struct message message;
    struct ring *ring = NULL;
    if (frame_decode(frame, &message))
        ring = ring_for(rings, message.ring_request.number);
    if (!ring || ring->sink.channel || ring->sink_is_done) {
        channel_destroy(link);
        return;
    }
    ring->sink.channel = link;
    ring->wanted = message.ring_request.size;
    channel_hand_over(link, "ring's sink", &handlers, ring);
    channel_on_drained(link, feed_sink);
    link_watch_init(&ring->sink.watch, link, rings->node_timeout);
    if (ring->has_order)
        start_feeding(ring);
    destroy_if_done(ring);
}

void rings_release_step(struct rings *rings, uint32_t step)
{
    struct ring *ring;
    LIST_FOREACH (ring, &rings->list, entry)
        ring->is_released |= ring->step == step;
}

void rings_abandon(struct rings *rings)
{
    for (struct ring *next, *ring = LIST_FIRST(&rings->list); ring; ring = next) {
        next = LIST_NEXT(ring, entry);
        destroy(ring);
    }
}

struct rings *rings_create(struct ev_loop *loop, const struct secret *secret, uint32_t node_timeout,
                           const struct ring_handlers *handlers, void *owner)
{
    struct rings *rings = xcalloc(1, sizeof *rings);
    *rings = (struct rings){.loop = loop,
                            .secret = *secret,
                            .node_timeout = node_timeout,
                            .handlers = handlers,
                            .owner = owner};
    return rings;
}
