#include "wire/transport/channel.h"

#include "common/log.h"
#include "common/memory.h"
#include "common/process.h"

#include <errno.h>
#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

enum {
    READ_SIZE = 256 << 10,
    WIDE_SOCKET = 1 << 20,
    KEPT_CAPACITY = 2 << 20, /* an empty buffer that grew past this is given back */
    HAS_FILE = 1 << 30,      /* added to the type of a frame that a descriptor comes with */
};

union control_message {
    struct cmsghdr header;
    char room[CMSG_SPACE(sizeof(int))];
};

struct channel {
    struct ev_loop *loop;
    ev_io readable, writable;
    ev_prepare turn_ends; /* never started: it is fed, and runs last */
    const struct channel_handlers *handlers;
    void *owner;
    const char *peer;
    struct cipher *cipher;
    struct buffer incoming, outgoing;            /* as on the socket */
    struct buffer opened, unsealed;              /* the plain side of a cipher */
    size_t sent;                                 /* of `outgoing` */
    struct buffer files_to_send, files_received; /* descriptors, oldest first */
    int received_file;
    void (*drained)(void *owner);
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

/* Returns -1 if there is none. */
static int take_first_file(struct buffer *files)
{
    int fd = -1;
    if (files->length > 0) {
        memcpy(&fd, files->data, sizeof fd);
        buffer_drop(files, sizeof fd);
    }
    return fd;
}

static void close_files(struct buffer *files)
{
    while (files->length > 0)
        close(take_first_file(files));
    buffer_free(files);
}

/* Each descriptor goes with the very next byte, so it is there before the end of its frame. */
static ssize_t send_byte_with_file(struct channel *channel)
{
    union control_message control = {.header = {.cmsg_len = CMSG_LEN(sizeof(int)),
                                                .cmsg_level = SOL_SOCKET,
                                                .cmsg_type = SCM_RIGHTS}};
    memcpy(CMSG_DATA(&control.header), channel->files_to_send.data, sizeof(int));
    struct iovec byte = {channel->outgoing.data + channel->sent, 1};
    const struct msghdr message = {.msg_iov = &byte,
                                   .msg_iovlen = 1,
                                   .msg_control = &control,
                                   .msg_controllen = sizeof control};
    const ssize_t sent = sendmsg(channel->writable.fd, &message, MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent > 0)
        close(take_first_file(&channel->files_to_send));
    return sent;
}

static ssize_t send_bytes(struct channel *channel)
{
    if (channel->files_to_send.length > 0)
        return send_byte_with_file(channel);
    return send(channel->writable.fd, channel->outgoing.data + channel->sent,
                channel->outgoing.length - channel->sent, MSG_NOSIGNAL | MSG_DONTWAIT);
}

static ssize_t receive_bytes(struct channel *channel)
{
    union control_message control;
    struct iovec room = {buffer_reserve(&channel->incoming, READ_SIZE), READ_SIZE};
    struct msghdr message = {.msg_iov = &room,
                             .msg_iovlen = 1,
                             .msg_control = &control,
                             .msg_controllen = CMSG_LEN(sizeof(int))};
    const ssize_t got = recvmsg(channel->readable.fd, &message, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    if (got > 0 && CMSG_FIRSTHDR(&message) && control.header.cmsg_type == SCM_RIGHTS)
        buffer_append(&channel->files_received, CMSG_DATA(&control.header), sizeof(int));
    return got;
}

/* A failed write closes nothing: the peer's last frames may still wait to be read. */
static bool write_some(struct channel *channel)
{
    struct buffer *outgoing = &channel->outgoing;
    if (channel->cipher)
        cipher_seal(channel->cipher, &channel->unsealed, outgoing);
    while (channel->sent < outgoing->length && !channel->write_error) {
        const ssize_t sent = send_bytes(channel);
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

/* Returns whether nothing is left, nor has the owner more. What it has waits for the next turn of
 * the loop, so that it holds up nobody else. */
static bool write_and_refill(struct channel *channel)
{
    if (!write_some(channel))
        return false;
    if (!channel->drained || channel->write_error)
        return true;
    channel->drained(channel->owner);
    return channel_backlog(channel) == 0;
}

static void on_writable(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)events;
    if (write_and_refill(watcher->data))
        ev_io_stop(loop, watcher);
}

static void on_turn_end(struct ev_loop *loop, ev_prepare *watcher, int events)
{
    (void)events;
    struct channel *channel = watcher->data;
    if (ev_is_active(&channel->writable) || write_and_refill(channel))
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
        if (frame.type & HAS_FILE) {
            frame.type &= ~HAS_FILE;
            channel->received_file = take_first_file(&channel->files_received);
        }
        account_for(channel, "from", &frame);
        channel->handlers->received(channel->owner, &frame);
        close_once(&channel->received_file);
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
    const ssize_t got = receive_bytes(channel);
    if (got <= 0) {
        if (got == 0 || !would_block())
            report_closed(channel, got < 0 ? errno : 0);
        return;
    }
    incoming->length += (size_t)got;
    if (!channel->cipher) {
        dispatch(channel, incoming);
    } else if (cipher_open(channel->cipher, incoming, &channel->opened, &channel->outgoing)) {
        if (channel_backlog(channel) > 0)
            write_soon(channel); /* a greeting needs its answer, and lets out what was queued */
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
    channel->received_file = -1;
    channel_hand_over(channel, peer, handlers, owner);
    ev_io_init(&channel->readable, on_readable, fd, EV_READ);
    ev_io_init(&channel->writable, on_writable, fd, EV_WRITE);
    ev_prepare_init(&channel->turn_ends, on_turn_end);
    ev_set_priority(&channel->turn_ends, EV_MINPRI);
    channel->readable.data = channel->writable.data = channel->turn_ends.data = channel;
    ev_io_start(loop, &channel->readable);
    return channel;
}

void channel_hand_over(struct channel *channel, const char *peer,
                       const struct channel_handlers *handlers, void *owner)
{
    channel->peer = peer;
    channel->handlers = handlers;
    channel->owner = owner;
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

int channel_socket(const struct channel *channel)
{
    return channel->readable.fd;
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
    close_files(&channel->files_to_send);
    close_files(&channel->files_received);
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

void channel_send_with_file(struct channel *channel, const struct frame *frame, int fd)
{
    struct frame marked = *frame;
    const int copy = fcntl(fd, F_DUPFD_CLOEXEC, 0);
    if (copy >= 0) {
        buffer_append(&channel->files_to_send, &copy, sizeof copy);
        marked.type |= HAS_FILE;
    }
    frame_append(send_queue(channel), &marked);
    account_for(channel, "to", frame);
    write_soon(channel);
}

int channel_received_file(const struct channel *channel)
{
    return channel->received_file;
}

size_t channel_backlog(const struct channel *channel)
{
    return channel->unsealed.length + channel->outgoing.length - channel->sent;
}

void channel_on_drained(struct channel *channel, void (*drained)(void *owner))
{
    channel->drained = drained;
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
