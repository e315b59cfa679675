#include "pmix_server/step/plugins/pmix/client_relay.h"

#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/step/plugins/mpi.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <unistd.h>

enum { READ_SIZE = 64 << 10 };

/* In MPI_Finalize a client sends several small messages that get no answer, and each would wait
 * 40 ms for TCP to acknowledge the last. An answer that comes sooner than this saves that packet.
 */
static const double ACKNOWLEDGE_AFTER = 0.001;

/* One direction. It reads only while it has nothing left to write. */
struct pump {
    struct client_relay *relay;
    ev_io source, target;
    struct buffer bytes; /* what the target has not taken yet */
};

struct client_relay {
    const struct task *task;
    relay_ended *ended;
    struct pump from_client, to_client;
    ev_timer acknowledge;
};

static void stop_pump(struct ev_loop *loop, struct pump *pump)
{
    ev_io_stop(loop, &pump->source);
    ev_io_stop(loop, &pump->target);
    buffer_free(&pump->bytes);
}

static void end_relay(struct ev_loop *loop, struct client_relay *relay)
{
    stop_pump(loop, &relay->from_client);
    stop_pump(loop, &relay->to_client);
    ev_timer_stop(loop, &relay->acknowledge);
    close(relay->from_client.source.fd);
    relay->ended(relay->task, relay->to_client.source.fd);
    free(relay);
}

/* Returns how much was sent, or -1 if that has ended the relay. */
static ssize_t send_on(struct ev_loop *loop, struct pump *pump, struct bytes bytes)
{
    const ssize_t sent =
        send(pump->target.fd, bytes.data, bytes.length, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0 && !would_block()) {
        end_relay(loop, pump->relay);
        return -1;
    }
    const bool has_rest = (size_t)MAX(sent, 0) < bytes.length;
    ev_io_stop(loop, has_rest ? &pump->source : &pump->target);
    ev_io_start(loop, has_rest ? &pump->target : &pump->source);
    return MAX(sent, 0);
}

static void on_target_writable(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)events;
    struct pump *pump = watcher->data;
    const ssize_t sent = send_on(loop, pump, bytes_of(&pump->bytes));
    if (sent < 0)
        return;
    buffer_drop(&pump->bytes, (size_t)sent);
    if (pump->bytes.length == 0)
        buffer_free(&pump->bytes);
}

static void on_source_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)events;
    static char chunk[READ_SIZE]; /* one for all, since a node may have hundreds of clients */
    struct pump *pump = watcher->data;
    struct client_relay *relay = pump->relay;
    const ssize_t got = recv(watcher->fd, chunk, sizeof chunk, MSG_DONTWAIT);
    if (got <= 0) {
        if (got == 0 || !would_block())
            end_relay(loop, relay);
        return;
    }

    const bool is_request = pump == &relay->from_client;
    mpi_set_waiting(relay->task, is_request);
    if (!is_request) {
        ev_timer_stop(loop, &relay->acknowledge);
    } else if (!ev_is_active(&relay->acknowledge)) {
        ev_timer_set(&relay->acknowledge, ACKNOWLEDGE_AFTER, 0);
        ev_timer_start(loop, &relay->acknowledge);
    }
    const ssize_t sent = send_on(loop, pump, (struct bytes){chunk, (size_t)got});
    if (sent >= 0 && sent < got)
        buffer_append(&pump->bytes, chunk + sent, (size_t)(got - sent));
}

static void on_acknowledge_due(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    const struct client_relay *relay = timer->data;
    const int on = 1;
    setsockopt(relay->from_client.source.fd, IPPROTO_TCP, TCP_QUICKACK, &on, sizeof on);
}

static void init_pump(struct pump *pump, struct client_relay *relay, int source, int target)
{
    pump->relay = relay;
    ev_io_init(&pump->source, on_source_readable, source, EV_READ);
    ev_io_init(&pump->target, on_target_writable, target, EV_WRITE);
    pump->source.data = pump->target.data = pump;
}

void relay_start(const struct task *task, int client_fd, int libpmix_fd, struct buffer *handshake,
                 relay_ended *ended)
{
    /* At once: libpmix's thread blocks until it has this, and the loop may call libpmix, and so
     * wait for that thread, before its next turn. */
    const ssize_t sent =
        send(libpmix_fd, handshake->data, handshake->length, MSG_DONTWAIT | MSG_NOSIGNAL);
    buffer_drop(handshake, (size_t)MAX(sent, 0));

    struct client_relay *relay = xcalloc(1, sizeof *relay);
    *relay = (struct client_relay){.task = task, .ended = ended, .from_client.bytes = *handshake};
    *handshake = (struct buffer){0};
    ev_init(&relay->acknowledge, on_acknowledge_due);
    relay->acknowledge.data = relay;
    init_pump(&relay->from_client, relay, client_fd, libpmix_fd);
    init_pump(&relay->to_client, relay, libpmix_fd, client_fd);
    ev_io_start(task->server->loop, &relay->from_client.target);
    ev_io_start(task->server->loop, &relay->to_client.source);
}
