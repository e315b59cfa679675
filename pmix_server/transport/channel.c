#include "pmix_server/transport/channel.h"

#include "common/log.h"
#include "common/memory.h"
#include "common/process.h"

#include <errno.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    READ_SIZE = 256 << 10,
    WIDE_SOCKET = 1 << 20,
    KEPT_CAPACITY = 2 << 20, /* an empty buffer that grew past this is given back */
};

struct channel {
    struct ev_loop *loop;
    ev_io readable, writable;
    ev_prepare turn_ends; /* never started: it is fed, and runs last */
    const struct channel_handlers *handlers;
    void *owner;
    const char *peer;
    struct cipher *cipher;
    struct buffer incoming, outgoing; /* as on the socket */
    struct buffer opened, unsealed;   /* the plain side of a cipher */
    size_t sent;                      /* of `outgoing` */
    int write_error;
    bool dispatching, destroyed;
    struct traffic traffic;
};

static void set_option(const struct channel *channel, int level, int name, unsigned value)
{
    setsockopt(channel->readable.fd, level, name, &value, sizeof value);
}

static void shrink_if_empty(struct buffer *buffer)
{
    if (buffer->length == 0 && buffer->capacity > KEPT_CAPACITY)
        buffer_free(buffer);
}

/* A failed write closes nothing: the peer's last frames may still wait to be read. */
static bool write_some(struct channel *channel)
{
    struct buffer *outgoing = &channel->outgoing;
    if (channel->cipher)
        cipher_seal(channel->cipher, &channel->unsealed, outgoing);
    while (channel->sent < outgoing->length && !channel->write_error) {
        const ssize_t sent = send(channel->writable.fd, outgoing->data + channel->sent,
                                  outgoing->length - channel->sent, MSG_NOSIGNAL | MSG_DONTWAIT);
        if (sent >= 0)
            channel->sent += (size_t)sent;
        else if (would_block())
            break;
        else
            channel->write_error = errno;
    }
    if (channel->write_error)
        channel->sent = outgoing->length;
    if (channel->sent > outgoing->length / 2) {
        buffer_drop(outgoing, channel->sent);
        channel->sent = 0;
    }
    shrink_if_empty(outgoing);
    shrink_if_empty(&channel->unsealed);
    return outgoing->length == 0;
}

static void on_writable(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)events;
    if (write_some(watcher->data))
        ev_io_stop(loop, watcher);
}

static void on_turn_end(struct ev_loop *loop, ev_prepare *watcher, int events)
{
    (void)events;
    struct channel *channel = watcher->data;
    if (ev_is_active(&channel->writable) || write_some(channel))
        return;
    ev_io_start(loop, &channel->writable);
    /* TCP widens its own buffer. A Unix socket's is less than one step's credit. */
    if (!channel->cipher)
        set_option(channel, SOL_SOCKET, SO_SNDBUF, WIDE_SOCKET);
}

static void write_soon(struct channel *channel)
{
    ev_feed_event(channel->loop, &channel->turn_ends, EV_CUSTOM);
}

static void report_closed(struct channel *channel, int cause)
{
    log_debug("the link to %s has closed, with errno %d", channel->peer, cause);
    ev_io_stop(channel->loop, &channel->readable);
    channel->handlers->closed(channel->owner, cause ? cause : channel->write_error);
}

static void account_for(struct channel *channel, const char *direction, const struct frame *frame)
{
    channel->traffic.frames++;
    channel->traffic.bytes += FRAME_HEADER_SIZE + frame->payload.length;
    frame_log(direction, channel->peer, frame);
}

static void dispatch(struct channel *channel, struct buffer *frames)
{
    size_t done = 0;
    bool too_long = false;
    channel->dispatching = true;
    while (!channel->destroyed && done < frames->length) {
        struct frame frame;
        const enum frame_status status =
            frame_parse((struct bytes){frames->data + done, frames->length - done}, &frame);
        too_long = status == FRAME_TOO_LONG;
        if (status != FRAME_WHOLE)
            break;
        done += FRAME_HEADER_SIZE + frame.payload.length;
        account_for(channel, "from", &frame);
        channel->handlers->received(channel->owner, &frame);
    }
    channel->dispatching = false;
    buffer_drop(frames, done);
    shrink_if_empty(frames);
    if (channel->destroyed)
        channel_destroy(channel);
    else if (too_long)
        report_closed(channel, EMSGSIZE);
}

static void on_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop, (void)events;
    struct channel *channel = watcher->data;
    struct buffer *incoming = &channel->incoming;
    const ssize_t got =
        recv(watcher->fd, buffer_reserve(incoming, READ_SIZE), READ_SIZE, MSG_DONTWAIT);
    if (got <= 0) {
        if (got == 0 || !would_block())
            report_closed(channel, got < 0 ? errno : 0);
        return;
    }
    incoming->length += (size_t)got;
    if (!channel->cipher) {
        dispatch(channel, incoming);
    } else if (cipher_open(channel->cipher, incoming, &channel->opened, &channel->outgoing)) {
        write_soon(channel); /* a greeting may need its answer */
        dispatch(channel, &channel->opened);
    } else {
        report_closed(channel, EBADMSG);
    }
}

struct channel *channel_create(struct ev_loop *loop, int fd, const char *peer,
                               const struct channel_handlers *handlers, void *owner)
{
    struct channel *channel = xcalloc(1, sizeof *channel);
    channel->loop = loop;
    channel->peer = peer;
    channel_hand_over(channel, handlers, owner);
    ev_io_init(&channel->readable, on_readable, fd, EV_READ);
    ev_io_init(&channel->writable, on_writable, fd, EV_WRITE);
    ev_prepare_init(&channel->turn_ends, on_turn_end);
    ev_set_priority(&channel->turn_ends, EV_MINPRI);
    channel->readable.data = channel->writable.data = channel->turn_ends.data = channel;
    ev_io_start(loop, &channel->readable);
    return channel;
}

void channel_hand_over(struct channel *channel, const struct channel_handlers *handlers,
                       void *owner)
{
    channel->handlers = handlers;
    channel->owner = owner;
}

void channel_watch_peer(struct channel *channel, unsigned seconds)
{
    enum { LONGEST_TIMEOUT = 24 * 60 * 60 }; /* the kernel takes no longer probe intervals */
    seconds = MIN(seconds, LONGEST_TIMEOUT);
    set_option(channel, SOL_SOCKET, SO_KEEPALIVE, 1);
    set_option(channel, IPPROTO_TCP, TCP_KEEPIDLE, MAX(seconds / 3, 1));
    set_option(channel, IPPROTO_TCP, TCP_KEEPINTVL, MAX(seconds / 10, 1));
    set_option(channel, IPPROTO_TCP, TCP_USER_TIMEOUT, 1000 * seconds);
}

void channel_encrypt(struct channel *channel, const struct secret *secret, enum role role)
{
    set_option(channel, IPPROTO_TCP, TCP_NODELAY, 1);
    channel->cipher = cipher_create(secret, role, &channel->outgoing);
    write_soon(channel);
}

bool channel_is_greeted(const struct channel *channel)
{
    return channel->cipher && cipher_is_greeted(channel->cipher);
}

void channel_destroy(struct channel *channel)
{
    if (!channel)
        return;
    channel->destroyed = true;
    if (channel->dispatching)
        return;
    ev_io_stop(channel->loop, &channel->readable);
    ev_io_stop(channel->loop, &channel->writable);
    ev_clear_pending(channel->loop, &channel->turn_ends);
    close(channel->readable.fd);
    cipher_destroy(channel->cipher);
    buffer_free(&channel->incoming);
    buffer_free(&channel->outgoing);
    buffer_free(&channel->opened);
    buffer_free(&channel->unsealed);
    free(channel);
}

static struct buffer *send_queue(struct channel *channel)
{
    return channel->cipher ? &channel->unsealed : &channel->outgoing;
}

void channel_send(struct channel *channel, const struct frame *frame)
{
    frame_append(send_queue(channel), frame);
    account_for(channel, "to", frame);
    write_soon(channel);
}

void channel_send_message(struct channel *channel, const struct frame *header,
                          const struct message *message)
{
    struct buffer *queue = send_queue(channel);
    const size_t start = queue->length;
    frame_append_message(queue, header, message);
    struct frame frame;
    frame_parse((struct bytes){queue->data + start, queue->length - start}, &frame);
    account_for(channel, "to", &frame);
    write_soon(channel);
}

void channel_flush(struct channel *channel, double seconds)
{
    const double deadline = monotonic_seconds() + seconds;
    while (!write_some(channel)) {
        const int left = (int)(1000 * (deadline - monotonic_seconds()));
        if (left <= 0)
            return;
        poll(&(struct pollfd){.fd = channel->writable.fd, .events = POLLOUT}, 1, left);
    }
}

struct traffic channel_traffic(const struct channel *channel)
{
    return channel->traffic;
}
