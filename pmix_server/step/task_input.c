/* Offsets count from the start of the input. The newest bytes are in `recent`, from
 * `recent_start` on. When a chunk comes and some task has not read those, they move to the spool,
 * a nameless file. If that cannot be written they stay in memory.
 *
 * The hub sends the next chunk once every node has confirmed the last and some task wants more.
 * So a node holds input back by not confirming. */
#include "pmix_server/step/task_input.h"

#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/step/task_files.h"
#include "pmix_server/step/task_output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum {
    MAX_UNREAD = 1 << 30,
    MAX_UNREAD_IN_MEMORY = 4 << 20,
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
    struct buffer recent;
    uint64_t recent_start;
    bool ended;
    bool owes_stored, may_want_more, noted_limit;
    int spool;
    int spool_failure;    /* errno of the last try */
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

void input_destroy(struct input *input)
{
    for (size_t i = 0; i < sink_count(input); i++)
        close_sink(&input->sinks[i]);
    close_once(&input->spool);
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
    if (input->noted_limit)
        return;
    input->noted_limit = true;
    if (memory_is_full)
        server_note(server,
                    "standard input waits for the slowest task, since what that has not read "
                    "cannot be kept (%s); make room in TMPDIR or, if only rank 0 reads, use -i 0",
                    strerror(input->spool_failure));
    else
        server_note(server,
                    "a task has left %d MiB of standard input unread, so input "
                    "waits for it; if only rank 0 reads, use -i 0",
                    MAX_UNREAD >> 20);
}

static void fault(struct input *input)
{
    struct error error;
    fail_errno(&error, "cannot read back the standard input that was kept in TMPDIR");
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
    if (sink->offset >= input->recent_start)
        return (struct bytes){input->recent.data + (sink->offset - input->recent_start),
                              (size_t)(received(input) - sink->offset)};
    const size_t wanted = (size_t)MIN(sizeof copy, input->recent_start - sink->offset);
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

static int open_spool_in(const char *folder)
{
    char *path = xasprintf("%s/pxrun-input-XXXXXX", folder);
    const int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    free(path);
    return fd;
}

static bool spool_recent(struct input *input)
{
    if (input->spool < 0) {
        const char *folder = variable_value(&input->server->tasks[0].environment, "TMPDIR");
        if (folder && *folder)
            input->spool = open_spool_in(folder);
        if (input->spool < 0)
            input->spool = open_spool_in(FALLBACK_DIRECTORY);
        if (input->spool < 0)
            return false;
        input->spool_start = input->recent_start;
    }
    for (size_t done = 0; done < input->recent.length;) {
        const size_t place = ring_place(input, input->recent_start + done);
        const size_t length = MIN(input->recent.length - done, SPOOL_SIZE - place);
        const ssize_t written =
            pwrite(input->spool, input->recent.data + done, length, (off_t)place);
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

static void forget_recent(struct input *input, uint64_t until)
{
    buffer_drop(&input->recent, (size_t)(until - input->recent_start));
    input->recent_start = until;
}

static void make_room(struct input *input)
{
    const uint64_t slowest = slowest_offset(input);
    if (slowest >= input->recent_start) {
        close_once(&input->spool);
        forget_recent(input, slowest);
    }
    if (input->recent.length == 0)
        return;
    if (spool_recent(input))
        forget_recent(input, received(input));
    else
        input->spool_failure = errno;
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
        make_room(input);
        buffer_append(&input->recent, chunk.data, chunk.length);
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
    *sink = (struct sink){.input = input, .open = true};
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
