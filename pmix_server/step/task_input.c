/* Offsets count from the start of the input. The newest bytes are in `recent`, from
 * `recent_start` on. When too many of those are unread by some task, they move to the spool.
 * While that is being written, or if it cannot be, they stay in memory.
 *
 * The hub sends the next chunk once every node has confirmed the last and some task wants more.
 * So a node holds input back by not confirming. */
#include "pmix_server/step/task_input.h"

#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/step/input_spool.h"
#include "pmix_server/step/task_files.h"
#include "pmix_server/step/task_output.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_UNREAD = 1 << 30,
    MAX_UNREAD_IN_MEMORY = 4 << 20,
    WORTH_SPOOLING = 1 << 20,
    READ_BACK_SIZE = 128 << 10,
};
_Static_assert(MAX_UNREAD + 2 * MAX_UNREAD_IN_MEMORY < INPUT_SPOOL_SIZE, "the ring would overrun");

static const double STALL_TIMEOUT = 3;

struct sink {
    struct input *input;
    ev_io writable;
    bool open;
    uint64_t offset;                 /* of the next byte that it gets */
    struct spool_transfer read_back; /* its next bytes, if those are no longer recent */
};

struct input {
    struct server *server;
    struct sink *sinks; /* by local rank */
    struct buffer recent;
    uint64_t recent_start;
    bool ended;
    bool owes_stored, may_want_more, noted_limit;
    struct input_spool *spool;   /* NULL until it is needed */
    struct spool_transfer store; /* writes to the spool, or discards it */
    bool has_spooled;            /* since the last discard */
    ev_timer stall;              /* runs while `store` is under way */
};

static void note_held_back(struct input *input, const char *why)
{
    if (!input->noted_limit)
        server_note(input->server,
                    "standard input waits for the slowest task, since what that has not read "
                    "cannot be kept (%s); choose another TMPDIR or, if only rank 0 reads, use -i 0",
                    why);
    input->noted_limit = true;
}

static void on_stall(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)events;
    ev_timer_stop(loop, timer);
    note_held_back(timer->data, "the file system of TMPDIR does not answer");
}

static void on_stored(void *owner);

struct input *input_create(struct server *server)
{
    struct input *input = xcalloc(1, sizeof *input);
    *input = (struct input){.server = server, .store = {.done = on_stored, .owner = input}};
    ev_timer_init(&input->stall, on_stall, 0, STALL_TIMEOUT);
    input->stall.data = input;
    return input;
}

static size_t sink_count(const struct input *input)
{
    return input->sinks ? input->server->layout.task_count : 0;
}

static uint64_t received(const struct input *input)
{
    return input->recent_start + input->recent.length;
}

static uint64_t slowest_offset(const struct input *input)
{
    uint64_t offset = received(input);
    for (size_t i = 0; i < sink_count(input); i++)
        if (input->sinks[i].open)
            offset = MIN(offset, input->sinks[i].offset);
    return offset;
}

static void close_sink(struct sink *sink)
{
    if (!sink->open)
        return;
    ev_io_stop(sink->input->server->loop, &sink->writable);
    close(sink->writable.fd);
    sink->open = false;
}

bool input_can_be_destroyed(const struct input *input)
{
    return !input->spool;
}

void input_destroy(struct input *input)
{
    for (size_t i = 0; i < sink_count(input); i++)
        close_sink(&input->sinks[i]);
    buffer_free(&input->recent);
    free(input->sinks);
    free(input);
}

static void confirm_if_there_is_room(struct input *input)
{
    struct server *server = input->server;
    if (!input->owes_stored || server->state < SERVER_RUNNING)
        return;
    const uint64_t unread = received(input) - slowest_offset(input);
    const bool memory_is_full = MIN(unread, input->recent.length) > MAX_UNREAD_IN_MEMORY;
    if (unread <= MAX_UNREAD && !memory_is_full) {
        input->owes_stored = false;
        server_send(server, &(struct message){.type = NODE_INPUT_STORED});
        return;
    }
    if (memory_is_full && input->store.is_under_way)
        return;
    if (memory_is_full)
        note_held_back(input, strerror(input->store.failure));
    else if (!input->noted_limit)
        server_note(server,
                    "a task has left %d MiB of standard input unread, so input "
                    "waits for it; if only rank 0 reads, use -i 0",
                    MAX_UNREAD >> 20);
    input->noted_limit = true;
}

static void on_read_back(void *owner)
{
    struct sink *sink = owner;
    struct server *server = sink->input->server;
    if (sink->open && sink->read_back.failure) {
        struct error error;
        fail(&error, "cannot read back the standard input that was kept in TMPDIR: %s",
             strerror(sink->read_back.failure));
        server_fault(server, &error);
        close_sink(sink);
    } else if (sink->open) {
        ev_io_start(server->loop, &sink->writable);
    }
}

/* Returns nothing while they are on their way from the spool. */
static struct bytes next_bytes(struct sink *sink)
{
    const struct input *input = sink->input;
    if (sink->offset >= input->recent_start)
        return (struct bytes){input->recent.data + (sink->offset - input->recent_start),
                              (size_t)(received(input) - sink->offset)};
    struct spool_transfer *back = &sink->read_back;
    if (back->is_under_way)
        return (struct bytes){0};
    const uint64_t given = sink->offset - back->offset;
    if (given < back->bytes.length)
        return (struct bytes){back->bytes.data + given, back->bytes.length - (size_t)given};

    back->offset = sink->offset;
    back->bytes.length = 0;
    buffer_reserve(&back->bytes, READ_BACK_SIZE);
    back->bytes.length = (size_t)MIN(READ_BACK_SIZE, input->recent_start - sink->offset);
    input_spool_start(input->spool, back);
    return (struct bytes){0};
}

static void on_writable(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)events;
    struct sink *sink = watcher->data;
    struct input *input = sink->input;
    if (sink->offset < received(input)) {
        const struct bytes bytes = next_bytes(sink);
        if (bytes.length == 0) {
            ev_io_stop(loop, watcher);
            return;
        }
        const ssize_t written = write(watcher->fd, bytes.data, bytes.length);
        if (written >= 0)
            sink->offset += (size_t)written;
        else if (!would_block())
            close_sink(sink);
    }
    if (sink->open && sink->offset == received(input)) {
        ev_io_stop(loop, watcher);
        if (input->ended)
            close_sink(sink);
        else if (input->may_want_more)
            server_send(input->server, &(struct message){.type = NODE_WANT_INPUT});
        input->may_want_more = false;
    }
    confirm_if_there_is_room(input);
}

static void forget_recent(struct input *input, uint64_t until)
{
    if (until <= input->recent_start)
        return;
    buffer_drop(&input->recent, (size_t)(until - input->recent_start));
    input->recent_start = until;
}

static void make_room(struct input *input);

static void on_stored(void *owner)
{
    struct input *input = owner;
    const struct spool_transfer *store = &input->store;
    ev_timer_stop(input->server->loop, &input->stall);
    if (!store->failure) {
        forget_recent(input, store->offset + store->bytes.length);
        make_room(input);
    }
    confirm_if_there_is_room(input);
}

static void start_store(struct input *input, enum transfer_kind kind)
{
    struct server *server = input->server;
    if (!input->spool)
        input->spool = input_spool_create(server->loop,
                                          variable_value(&server->tasks[0].environment, "TMPDIR"));
    struct spool_transfer *store = &input->store;
    store->kind = kind;
    store->offset = input->recent_start;
    store->bytes.length = 0;
    input->has_spooled = kind == TRANSFER_WRITE;
    if (kind == TRANSFER_WRITE)
        buffer_append(&store->bytes, input->recent.data, input->recent.length);
    ev_timer_again(server->loop, &input->stall);
    input_spool_start(input->spool, store);
}

static void make_room(struct input *input)
{
    const uint64_t slowest = slowest_offset(input);
    const bool spool_is_needed = slowest < input->recent_start;
    forget_recent(input, slowest);
    if (input->store.is_under_way)
        return;
    if (input->has_spooled && !spool_is_needed)
        start_store(input, TRANSFER_DISCARD);
    else if (input->recent.length >= WORTH_SPOOLING)
        start_store(input, TRANSFER_WRITE);
}

void input_start(struct input *input)
{
    confirm_if_there_is_room(input);
    for (size_t i = 0; i < sink_count(input); i++)
        if (input->sinks[i].open && (input->ended || received(input) > 0))
            ev_io_start(input->server->loop, &input->sinks[i].writable);
}

void input_receive(struct input *input, struct bytes chunk)
{
    if (chunk.length == 0) {
        input->ended = true;
    } else {
        buffer_append(&input->recent, chunk.data, chunk.length);
        if (input->server->state >= SERVER_RUNNING)
            make_room(input);
        input->owes_stored = input->may_want_more = true;
    }
    input_start(input);
}

bool input_attach(struct input *input, struct task *task, struct exec_plan *plan,
                  struct error *error)
{
    const struct server *server = input->server;
    const struct route *route = &server->launch.input;
    if (route->kind == ROUTE_FILE) {
        plan->standard[STDIN_FILENO] = files_take_input(server->files, task);
        return true;
    }
    if (route->kind == ROUTE_NOWHERE ||
        (route->kind == ROUTE_ONE_RANK && route->rank != task->rank))
        return true;

    int ends[2] = {-1, -1};
    if (server->launch.pty)
        ends[1] = fcntl(output_terminal(server->output), F_DUPFD_CLOEXEC, 0);
    else if (pipe2(ends, O_CLOEXEC) == 0)
        plan->standard[STDIN_FILENO] = ends[0];
    if (ends[1] < 0)
        return fail_errno(error, "cannot open a pipe for rank %u (see ulimit -n)", task->rank);
    set_nonblocking(ends[1]);

    if (!input->sinks)
        input->sinks = xcalloc(server->layout.task_count, sizeof *input->sinks);
    struct sink *sink = &input->sinks[task->local_rank];
    *sink =
        (struct sink){.input = input,
                      .open = true,
                      .read_back = {.kind = TRANSFER_READ, .done = on_read_back, .owner = sink}};
    ev_io_init(&sink->writable, on_writable, ends[1], EV_WRITE);
    sink->writable.data = sink;
    return true;
}

void input_detach(struct input *input, const struct task *task)
{
    if (!input->sinks)
        return;
    close_sink(&input->sinks[task->local_rank]);
    confirm_if_there_is_room(input);
}
