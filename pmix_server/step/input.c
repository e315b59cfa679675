#include "pmix_server/step/input.h"

#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/step/output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    MAX_UNREAD = 1 << 30,
    SPOOL_SIZE = MAX_UNREAD + 2 * MAX_INPUT_CHUNK, /* it is a ring */
    COPY_SIZE = 64 << 10,
};

struct sink {
    struct input *input;
    ev_io writable;
    bool open;
    uint64_t offset; /* of the next byte that it gets */
};

struct input {
    struct server *server;
    struct sink *sinks; /* by local rank */
    struct buffer chunk;
    uint64_t chunk_start;
    bool ended;
    bool owes_stored, may_want_more, noted_limit;
    int spool;
    uint64_t spool_start; /* the offset of the ring's first byte */
};

struct input *input_create(struct server *server)
{
    struct input *input = xcalloc(1, sizeof *input);
    *input = (struct input){.server = server, .spool = -1};
    return input;
}

static size_t sink_count(const struct input *input)
{
    return input->sinks ? input->server->layout.task_count : 0;
}

static uint64_t received(const struct input *input)
{
    return input->chunk_start + input->chunk.length;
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

static void confirm_if_there_is_room(struct input *input)
{
    if (!input->owes_stored)
        return;
    if (received(input) - slowest_offset(input) <= MAX_UNREAD) {
        input->owes_stored = false;
        server_send(input->server, &(struct message){.type = NODE_INPUT_STORED});
    } else if (!input->noted_limit) {
        input->noted_limit = true;
        server_note(input->server,
                    "a task has left %d MiB of standard input unread, so input "
                    "waits for it; if only rank 0 reads, use -i 0",
                    MAX_UNREAD >> 20);
    }
}

static void fault(struct input *input)
{
    struct error error;
    fail_errno(&error, "cannot keep the standard input that some tasks have not read");
    fail(&error, "%s; make room in TMPDIR or, if only rank 0 reads, use -i 0", error.text);
    server_fault(input->server, &error);
    for (size_t i = 0; i < sink_count(input); i++)
        close_sink(&input->sinks[i]);
}

static size_t ring_place(const struct input *input, uint64_t offset)
{
    return (size_t)((offset - input->spool_start) % SPOOL_SIZE);
}

static struct bytes next_bytes(const struct sink *sink)
{
    static char copy[COPY_SIZE];
    const struct input *input = sink->input;
    if (sink->offset >= input->chunk_start)
        return (struct bytes){input->chunk.data + (sink->offset - input->chunk_start),
                              (size_t)(received(input) - sink->offset)};
    const size_t wanted = (size_t)MIN(sizeof copy, input->chunk_start - sink->offset);
    const ssize_t got = pread(input->spool, copy, wanted, (off_t)ring_place(input, sink->offset));
    return (struct bytes){copy, (size_t)MAX(got, 0)};
}

static void on_writable(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)events;
    struct sink *sink = watcher->data;
    struct input *input = sink->input;
    if (sink->offset < received(input)) {
        const struct bytes bytes = next_bytes(sink);
        if (bytes.length == 0) {
            fault(input);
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

static bool spool_chunk(struct input *input)
{
    if (input->spool < 0) {
        const char *folder = getenv("TMPDIR");
        char *path = xasprintf("%s/pxrun-input-XXXXXX", folder ? folder : "/tmp");
        input->spool = mkostemp(path, O_CLOEXEC);
        if (input->spool >= 0)
            unlink(path);
        free(path);
        input->spool_start = input->chunk_start;
    }
    for (size_t done = 0; done < input->chunk.length;) {
        const size_t place = ring_place(input, input->chunk_start + done);
        const ssize_t written =
            input->spool < 0
                ? -1
                : pwrite(input->spool, input->chunk.data + done,
                         MIN(input->chunk.length - done, SPOOL_SIZE - place), (off_t)place);
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

void input_receive(struct input *input, struct bytes chunk)
{
    if (chunk.length == 0) {
        input->ended = true;
    } else {
        if (slowest_offset(input) == received(input))
            close_once(&input->spool);
        else if (!spool_chunk(input))
            fault(input);
        input->chunk_start = received(input);
        input->chunk.length = 0;
        buffer_append(&input->chunk, chunk.data, chunk.length);
        input->owes_stored = input->may_want_more = true;
        confirm_if_there_is_room(input);
    }
    for (size_t i = 0; i < sink_count(input); i++)
        if (input->sinks[i].open)
            ev_io_start(input->server->loop, &input->sinks[i].writable);
}

static bool open_file(const struct task *task, const char *pattern, int *fd, struct error *error)
{
    char *path = task_filename(task, pattern);
    *fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (*fd < 0)
        fail_errno(error, "cannot open %s", path);
    free(path);
    return *fd >= 0;
}

bool input_attach(struct input *input, struct task *task, struct exec_plan *plan,
                  struct error *error)
{
    const struct server *server = input->server;
    const struct route *route = &server->launch.input;
    if (route->kind == ROUTE_FILE)
        return open_file(task, route->pattern, &plan->standard[STDIN_FILENO], error);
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
    *sink = (struct sink){.input = input, .open = true};
    ev_io_init(&sink->writable, on_writable, ends[1], EV_WRITE);
    sink->writable.data = sink;
    /* Input may have come while a plugin kept the tasks waiting. */
    if (input->ended || received(input) > 0)
        ev_io_start(server->loop, &sink->writable);
    return true;
}

void input_detach(struct input *input, const struct task *task)
{
    if (!input->sinks)
        return;
    close_sink(&input->sinks[task->local_rank]);
    confirm_if_there_is_room(input);
}
