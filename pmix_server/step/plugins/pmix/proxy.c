/* A relay first reads the client's handshake, to learn whose it is. Only a rank of this step and
 * node gets through to libpmix, which starts then. From there on bytes are copied unread.
 *
 * When a client goes, libpmix is not told at once. It would take the rank out of every fence
 * that is open, also out of those of the task's next program, and that can crash it. */
#include "pmix_server/step/plugins/pmix/proxy.h"

#include "common/log.h"
#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/step/plugins/mpi.h"
#include "pmix_server/step/plugins/pmix/accept_shim.h"
#include "pmix_server/step/plugins/pmix/handshake.h"
#include "pmix_server/step/plugins/pmix/libpmix.h"
#include "pmix_server/step/plugins/pmix/namespaces.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <unistd.h>

enum { RELAY_SIZE = 64 << 10 };

/* Longer than a step takes to end once a rank has died. */
static const double DISCONNECT_DELAY = 3;

/* One direction of a relay. It reads only while it has nothing left to write. */
struct pump {
    struct relay *relay;
    ev_io source, target;
    struct buffer bytes;
};

struct relay {
    SLIST_ENTRY(relay) link;
    struct server *server;
    struct caller caller;
    const struct task *task; /* NULL until the handshake has come */
    struct pump from_task, to_task;
    ev_timer closing;
};

static struct {
    bool was_called;
    size_t client_count;
    SLIST_HEAD(, relay) finalized; /* their clients are gone, but libpmix does not know */
} proxy;

static void tell_libpmix_of_end(struct relay *relay)
{
    close(relay->to_task.source.fd);
    free(relay);
}

static void on_closing_due(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    tell_libpmix_of_end(timer->data);
}

/* With no client connected, no fence is open. */
static void close_finalized_if_idle(void)
{
    while (proxy.client_count == 0 && !SLIST_EMPTY(&proxy.finalized)) {
        struct relay *relay = SLIST_FIRST(&proxy.finalized);
        SLIST_REMOVE_HEAD(&proxy.finalized, link);
        tell_libpmix_of_end(relay);
    }
}

static void stop_pump(struct pump *pump)
{
    ev_io_stop(pump->relay->server->loop, &pump->source);
    ev_io_stop(pump->relay->server->loop, &pump->target);
    buffer_free(&pump->bytes);
}

static void end_relay(struct relay *relay)
{
    stop_pump(&relay->from_task);
    stop_pump(&relay->to_task);
    close(relay->caller.fd);
    proxy.client_count--;
    if (mpi_leave(relay->task)) {
        SLIST_INSERT_HEAD(&proxy.finalized, relay, link);
    } else if (relay->server->info.map.task_count > 1) {
        /* If the step lives on, as under -K0, this fails the fences that others wait in. */
        ev_timer_init(&relay->closing, on_closing_due, DISCONNECT_DELAY, 0);
        relay->closing.data = relay;
        ev_timer_start(relay->server->loop, &relay->closing);
    } else {
        /* libpmix would never count the rank again, so its end stays open for good. */
        free(relay);
    }
}

static void on_target_writable(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)events;
    struct pump *pump = watcher->data;
    const ssize_t sent =
        send(watcher->fd, pump->bytes.data, pump->bytes.length, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (sent < 0 && !would_block()) {
        end_relay(pump->relay);
        return;
    }
    buffer_drop(&pump->bytes, (size_t)MAX(sent, 0));
    ev_io_stop(loop, pump->bytes.length > 0 ? &pump->source : &pump->target);
    ev_io_start(loop, pump->bytes.length > 0 ? &pump->target : &pump->source);
}

/* Returns false at the end of the stream. */
static bool receive(struct pump *pump)
{
    const ssize_t got =
        recv(pump->source.fd, buffer_reserve(&pump->bytes, RELAY_SIZE), RELAY_SIZE, MSG_DONTWAIT);
    pump->bytes.length += (size_t)MAX(got, 0);
    return got > 0 || (got < 0 && would_block());
}

static void on_source_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    struct pump *pump = watcher->data;
    struct relay *relay = pump->relay;
    if (!receive(pump)) {
        end_relay(relay);
        return;
    }
    if (pump->bytes.length == 0)
        return;

    const bool is_from_task = pump == &relay->from_task;
    mpi_set_waiting(relay->task, is_from_task);
    if (is_from_task) {
        /* In MPI_Finalize a client sends several small messages, and would stall for 40 ms. */
        const int on = 1;
        setsockopt(watcher->fd, IPPROTO_TCP, TCP_QUICKACK, &on, sizeof on);
    }
    on_target_writable(loop, &pump->target, events);
}

static void start_pump(struct pump *pump, struct relay *relay, int source, int target)
{
    pump->relay = relay;
    ev_io_init(&pump->source, on_source_readable, source, EV_READ);
    ev_io_init(&pump->target, on_target_writable, target, EV_WRITE);
    pump->source.data = pump->target.data = pump;
    ev_io_start(relay->server->loop, &pump->source);
}

/* Returns our end of a new connection, or -1. */
static int connect_to_libpmix(struct server *server, const char *client_version)
{
    struct error error;
    unsigned port;
    int fd = -1;
    close_finalized_if_idle();
    if (libpmix_start(server, client_version, &port, &error))
        fd = accept_shim_connect(port, &error);
    if (fd < 0)
        server_fault(server, &error);
    return fd;
}

/* libpmix must never refuse a client, which corrupts it. So it gets our own credential in place
 * of the client's, which names another user inside a container. The kernel has vouched for it. */
static bool start_relay(struct relay *relay, const struct handshake *handshake)
{
    struct server *server = relay->server;
    const struct task *task = server_task(server, handshake->rank);
    if (!task || namespace_step(server, handshake->nspace) != server->info.id ||
        server->ending == ENDING_FORCED || !mpi_join(task, caller_is_in_shell(&relay->caller, task)))
        return false;
    const int inner = connect_to_libpmix(server, handshake->version);
    if (inner < 0)
        return false;

    struct buffer vouched = {0};
    handshake_format(&vouched, handshake);
    stop_pump(&relay->from_task);
    relay->from_task.bytes = vouched;
    relay->task = task;
    proxy.client_count++;
    start_pump(&relay->from_task, relay, relay->caller.fd, inner);
    start_pump(&relay->to_task, relay, inner, relay->caller.fd);
    on_target_writable(server->loop, &relay->from_task.target, EV_WRITE);
    return true;
}

static void on_handshake_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop, (void)events;
    struct relay *relay = watcher->data;
    struct handshake handshake;
    enum handshake_parse parse = HANDSHAKE_FOREIGN;
    if (receive(&relay->from_task))
        parse = handshake_parse(bytes_of(&relay->from_task.bytes), &handshake);
    if (parse == HANDSHAKE_INCOMPLETE ||
        (parse == HANDSHAKE_PARSED && start_relay(relay, &handshake)))
        return;
    log_debug("refusing a PMIx connection");
    stop_pump(&relay->from_task);
    close(relay->caller.fd);
    free(relay);
}

void pmix_proxy_admit(struct server *server, struct caller caller)
{
    proxy.was_called = true;
    struct relay *relay = xcalloc(1, sizeof *relay);
    *relay = (struct relay){.server = server, .caller = caller, .from_task.relay = relay};
    ev_io_init(&relay->from_task.source, on_handshake_readable, caller.fd, EV_READ);
    relay->from_task.source.data = relay;
    ev_io_start(server->loop, &relay->from_task.source);
}

bool pmix_proxy_was_called(void)
{
    return proxy.was_called;
}
