/* A caller's handshake says whose it is. Only a rank of this step and node gets through to
 * libpmix, which starts then.
 *
 * All programs of a task have the same namespace and rank, so libpmix would take them for one. It
 * would serve a later program the data of an earlier one, and on hearing of the earlier one's end
 * it would take the rank out of the later one's fences. So libpmix hears nothing when a client
 * goes. A task's next program waits here until the node's other tasks are through with theirs.
 * Then the old connections are closed, and the step is registered afresh. */
#include "pmix_server/step/plugins/pmix/proxy.h"

#include "common/log.h"
#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/step/plugins/mpi.h"
#include "pmix_server/step/plugins/pmix/accept_shim.h"
#include "pmix_server/step/plugins/pmix/client_relay.h"
#include "pmix_server/step/plugins/pmix/handshake.h"
#include "pmix_server/step/plugins/pmix/libpmix.h"
#include "pmix_server/step/plugins/pmix/namespaces.h"
#include "pmix_server/step/plugins/pmix/shared_store.h"
#include "pmix_server/step/plugins/pmix/upcalls.h"

#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/socket.h>
#include <unistd.h>

enum { READ_SIZE = 4096, CLOSE_TIMEOUT_MS = 1000 };

/* Longer than a step takes to end once a rank has died. */
static const double DISCONNECT_DELAY = 3;
/* The other tasks may never be through, and a client gives up its handshake after 4 s. */
static const double LONGEST_HOLD = 2;

/* A caller, until it is relayed or refused. */
struct arrival {
    LIST_ENTRY(arrival) link; /* while it is held */
    struct server *server;
    struct caller caller;
    ev_io readable;
    struct buffer input;
    struct handshake handshake;
    const struct task *task;
    ev_timer hold;
};

/* libpmix's connection to a client that is gone. */
struct departure {
    SLIST_ENTRY(departure) link;
    int fd;
    ev_timer disconnect;
};

struct task_clients {
    size_t connected;
    bool has_called; /* since the step was last registered */
};

static struct {
    struct task_clients *tasks; /* by local rank; NULL until anything calls */
    char *store;                /* of the first client since the step was last registered */
    bool has_noted_stores;
    LIST_HEAD(, arrival) held;
    SLIST_HEAD(, departure) departures;
} proxy;

static relay_ended on_client_gone;

/* Waits until libpmix has closed its end too. If the step went first, it would crash. */
static void close_departure(struct ev_loop *loop, struct departure *departure)
{
    char unread[READ_SIZE];
    shutdown(departure->fd, SHUT_WR);
    while (poll(&(struct pollfd){departure->fd, POLLIN, 0}, 1, CLOSE_TIMEOUT_MS) > 0 &&
           read(departure->fd, unread, sizeof unread) > 0)
        continue;
    close(departure->fd);
    ev_timer_stop(loop, &departure->disconnect);
    free(departure);
}

static bool all_tasks_have_called(const struct server *server)
{
    for (size_t i = 0; i < server->layout.task_count; i++)
        if (!proxy.tasks[i].has_called && server->tasks[i].state <= TASK_RUNNING)
            return false;
    return true;
}

static bool all_tasks_are_through(const struct server *server)
{
    for (size_t i = 0; i < server->layout.task_count; i++)
        if (proxy.tasks[i].connected > 0)
            return false;
    return all_tasks_have_called(server);
}

static void make_way_for_next_program(struct server *server)
{
    log_debug("all PMIx clients are through, and the next program begins");
    while (!SLIST_EMPTY(&proxy.departures)) {
        struct departure *departure = SLIST_FIRST(&proxy.departures);
        SLIST_REMOVE_HEAD(&proxy.departures, link);
        close_departure(server->loop, departure);
    }
    for (size_t i = 0; i < server->layout.task_count; i++)
        proxy.tasks[i].has_called = false;
    free(proxy.store);
    proxy.store = NULL;
    shared_store_withdraw(server);
    libpmix_deregister(server);
}

static void free_arrival(struct arrival *arrival)
{
    ev_io_stop(arrival->server->loop, &arrival->readable);
    ev_timer_stop(arrival->server->loop, &arrival->hold);
    close_once(&arrival->caller.fd);
    buffer_free(&arrival->input);
    free(arrival);
}

/* libpmix serves all clients of a namespace from the store of whichever came last. */
static void check_store(const struct arrival *arrival)
{
    const char *store = arrival->handshake.store;
    if (!proxy.store)
        proxy.store = xstrdup(store);
    if (proxy.tasks[arrival->task->local_rank].has_called || proxy.has_noted_stores ||
        strcmp(store, proxy.store) == 0)
        return;
    proxy.has_noted_stores = true;
    server_note(arrival->server,
                "rank %u uses PMIx's store %s and another rank on its node uses %s; if the program "
                "fails to start, set PMIX_MCA_gds=hash",
                arrival->task->rank, store, proxy.store);
}

/* libpmix must never refuse a client, which corrupts it. So it gets our own credential in place
 * of the client's, which names another user inside a container. The kernel has vouched for it. */
static void relay_arrival(struct arrival *arrival)
{
    struct server *server = arrival->server;
    const struct task *task = arrival->task;
    struct error error;
    int libpmix_fd = -1;
    if (libpmix_start(server, strverscmp(arrival->handshake.version, "4.2") >= 0, &error))
        libpmix_fd = accept_shim_connect(libpmix_port(), &error);
    if (libpmix_fd < 0) {
        server_fault(server, &error);
        free_arrival(arrival);
        return;
    }

    struct buffer handshake = {0};
    handshake_format(&handshake, &arrival->handshake);
    check_store(arrival);
    client_major_version = strtoul(arrival->handshake.version, NULL, 10);
    proxy.tasks[task->local_rank].connected++;
    proxy.tasks[task->local_rank].has_called = true;
    if (all_tasks_have_called(server))
        shared_store_close_to_newcomers(server);
    relay_start(task, arrival->caller.fd, libpmix_fd, &handshake, on_client_gone);
    arrival->caller.fd = -1;
    free_arrival(arrival);
}

static void relay_all_held(void)
{
    for (struct arrival *next, *arrival = LIST_FIRST(&proxy.held); arrival; arrival = next) {
        next = LIST_NEXT(arrival, link);
        LIST_REMOVE(arrival, link);
        relay_arrival(arrival);
    }
}

static void relay_held_if_through(struct server *server)
{
    if (LIST_EMPTY(&proxy.held) || !all_tasks_are_through(server))
        return;
    make_way_for_next_program(server);
    relay_all_held();
}

static void on_hold_over(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)timer, (void)events;
    relay_all_held();
}

static void on_disconnect_due(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    const struct departure *departure = timer->data;
    shutdown(departure->fd, SHUT_WR);
}

void pmix_proxy_report_deaths(struct server *server)
{
    struct departure *departure;
    SLIST_FOREACH (departure, &proxy.departures, link) {
        if (ev_is_active(&departure->disconnect)) {
            ev_timer_stop(server->loop, &departure->disconnect);
            shutdown(departure->fd, SHUT_WR);
        }
    }
}

static void on_client_gone(const struct task *task, int libpmix_fd)
{
    struct server *server = task->server;
    struct departure *departure = xcalloc(1, sizeof *departure);
    departure->fd = libpmix_fd;
    ev_timer_init(&departure->disconnect, on_disconnect_due, DISCONNECT_DELAY, 0);
    departure->disconnect.data = departure;
    SLIST_INSERT_HEAD(&proxy.departures, departure, link);

    /* If the step outlives a lost rank, as under -K0, this fails the fences that wait for it. */
    const bool had_finalized = mpi_leave(task);
    if (!had_finalized && server->info.map.task_count > 1)
        ev_timer_start(server->loop, &departure->disconnect);
    proxy.tasks[task->local_rank].connected--;
    shared_store_close_to_newcomers(server);
    relay_held_if_through(server);
}

/* Returns false if the caller is no rank of the step's. */
static bool take_handshake(struct arrival *arrival)
{
    struct server *server = arrival->server;
    const struct task *task = server_task(server, arrival->handshake.rank);
    if (!task || namespace_step(server, arrival->handshake.nspace) != server->info.id ||
        server->ending == ENDING_FORCED ||
        !mpi_join(task, MPI_BY_PMIX, caller_is_in_shell(&arrival->caller, task)))
        return false;
    arrival->task = task;
    ev_io_stop(server->loop, &arrival->readable);

    const struct task_clients *clients = &proxy.tasks[task->local_rank];
    const bool is_next_program = clients->has_called && clients->connected == 0;
    if (!is_next_program) {
        relay_arrival(arrival);
        return true;
    }
    LIST_INSERT_HEAD(&proxy.held, arrival, link);
    ev_timer_start(server->loop, &arrival->hold);
    relay_held_if_through(server);
    return true;
}

static void on_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop, (void)events;
    struct arrival *arrival = watcher->data;
    struct buffer *input = &arrival->input;
    const ssize_t got =
        recv(watcher->fd, buffer_reserve(input, READ_SIZE), READ_SIZE, MSG_DONTWAIT);
    if (got < 0 && would_block())
        return;
    if (got > 0) {
        input->length += (size_t)got;
        const enum handshake_parse parse = handshake_parse(bytes_of(input), &arrival->handshake);
        if (parse == HANDSHAKE_INCOMPLETE || (parse == HANDSHAKE_PARSED && take_handshake(arrival)))
            return;
    }
    log_debug("refusing a PMIx connection");
    free_arrival(arrival);
}

void pmix_proxy_admit(struct server *server, struct caller caller)
{
    if (!proxy.tasks)
        proxy.tasks = xcalloc(server->layout.task_count, sizeof *proxy.tasks);
    struct arrival *arrival = xcalloc(1, sizeof *arrival);
    *arrival = (struct arrival){.server = server, .caller = caller};
    ev_io_init(&arrival->readable, on_readable, caller.fd, EV_READ);
    ev_timer_init(&arrival->hold, on_hold_over, LONGEST_HOLD, 0);
    arrival->readable.data = arrival;
    ev_io_start(server->loop, &arrival->readable);
}

bool pmix_proxy_was_called(void)
{
    return proxy.tasks != NULL;
}
