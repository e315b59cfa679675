/* A file that only one task writes is that task's own descriptor, as under srun. Every other
 * stream is a pipe with an outlet, which sends whole lines on. What goes to the
 * client costs credit, which the hub pays back (hub/services/stdio.c); what goes to a file here
 * needs room in that file's buffer. An outlet that has neither is parked, so its pipe fills and
 * the task blocks in write(). Parked outlets resume in turn, so that no task starves.
 *
 * Credit is checked before a read and charged after it, so it may go below zero by one read. */
#include "pmix_server/step/task_output.h"

#include "common/memory.h"
#include "common/process.h"
#include "common/tail.h"
#include "pmix_server/step/task_files.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/queue.h>
#include <termios.h>
#include <unistd.h>

enum {
    LONGEST_LINE = 1 << 20,
    PIPE_SIZE = 64 << 10, /* the kernel's default */
    /* A task that fills its pipe gets a wider one, so that both ends sleep less often. Not many
     * do: past a quota for all of a user's pipes, the kernel makes new ones tiny. */
    WIDE_PIPE_SIZE = 256 << 10,
    MAX_WIDE_PIPES = 16,
};

/* How long the start of a line waits for its end under -u, or if it may be a prompt. */
static const double UNBUFFERED_DELAY = 0.02;

/* One stream of one task. */
struct outlet {
    TAILQ_ENTRY(outlet) open;
    TAILQ_ENTRY(outlet) parked;
    struct output *output;
    ev_io readable;
    const struct task *task;
    enum stream stream;
    struct file *file; /* NULL for the client */
    bool is_dropped;   /* read only to see that the task writes */
    char label[sizeof "4294967295: "];
    size_t label_length;
    size_t read_size;
    struct buffer unfinished; /* a line that lacks its end so far */
    ev_timer flush;
};

struct output {
    struct server *server;
    TAILQ_HEAD(, outlet) open;
    TAILQ_HEAD(, outlet) parked; /* waiting for credit or for room in a file, in turn */
    int64_t credit;
    uint64_t read, sent;
    struct buffer *error_tails; /* by local rank; NULL until there is one */
    unsigned wide_pipes;
    bool draining, reads_all;
    int terminal;
    struct buffer outgoing;
};

struct output *output_create(struct server *server)
{
    struct output *output = xcalloc(1, sizeof *output);
    output->server = server;
    TAILQ_INIT(&output->open);
    TAILQ_INIT(&output->parked);
    output->credit = server->info.output_credit;
    output->terminal = -1;
    return output;
}

void output_destroy(struct output *output)
{
    assert(TAILQ_EMPTY(&output->open));
    close_once(&output->terminal);
    buffer_free(&output->outgoing);
    for (size_t i = 0; output->error_tails && i < output->server->layout.task_count; i++)
        buffer_free(&output->error_tails[i]);
    free(output->error_tails);
    free(output);
}

static void append_labelled(struct buffer *outgoing, const struct outlet *outlet, struct bytes text)
{
    for (const char *line = text.data, *end = line + text.length; line < end;) {
        const char *newline = memchr(line, '\n', (size_t)(end - line));
        const size_t length = (size_t)((newline ? newline : end) - line);
        char *place = buffer_reserve(outgoing, outlet->label_length + length + 1);
        place = mempcpy(mempcpy(place, outlet->label, outlet->label_length), line, length);
        *place = '\n';
        outgoing->length += outlet->label_length + length + 1;
        line += length + 1;
    }
}

static void emit(struct outlet *outlet, struct bytes text)
{
    struct output *output = outlet->output;
    if (outlet->is_dropped)
        return;
    if (outlet->label_length > 0) {
        output->outgoing.length = 0;
        append_labelled(&output->outgoing, outlet, text);
        text = bytes_of(&output->outgoing);
    }
    output->sent += text.length;
    if (outlet->file) {
        file_write(outlet->file, text);
    } else {
        output->credit -= (int64_t)text.length;
        server_send(output->server,
                    &(struct message){NODE_OUTPUT, .output = {outlet->stream, text}});
    }
}

static void emit_unfinished(struct outlet *outlet, size_t length)
{
    if (length > 0)
        emit(outlet, (struct bytes){outlet->unfinished.data, length});
    buffer_drop(&outlet->unfinished, length);
}

static void on_flush_due(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)events;
    struct outlet *outlet = timer->data;
    if (!ev_is_active(&outlet->readable))
        return; /* the line's end may be among what waits for credit */
    ev_timer_stop(loop, timer);
    emit_unfinished(outlet, outlet->unfinished.length);
}

static void close_outlet(struct outlet *outlet)
{
    struct output *output = outlet->output;
    emit_unfinished(outlet, outlet->unfinished.length);
    ev_timer_stop(output->server->loop, &outlet->flush);
    ev_io_stop(output->server->loop, &outlet->readable);
    /* Closing the master would hang up on a task that has only redirected its output. */
    if (outlet->readable.fd != output->terminal)
        close(outlet->readable.fd);
    TAILQ_REMOVE(&output->open, outlet, open);
    buffer_free(&outlet->unfinished);
    free(outlet);
}

static bool may_read(const struct outlet *outlet)
{
    if (outlet->file)
        return !file_is_full(outlet->file);
    return outlet->is_dropped || outlet->output->credit > 0 || !outlet->output->server->agent;
}

static void widen_pipe(struct outlet *outlet)
{
    if (outlet->read_size == WIDE_PIPE_SIZE || outlet->output->wide_pipes == MAX_WIDE_PIPES)
        return;
    outlet->output->wide_pipes++;
    outlet->read_size = WIDE_PIPE_SIZE;
    fcntl(outlet->readable.fd, F_SETPIPE_SZ, WIDE_PIPE_SIZE);
}

static bool is_alone(const struct server *server)
{
    return server->info.map.task_count == 1 && !server->info.parent_step;
}

/* Two pipes would not keep the order of what a lone task writes to one file. */
static bool has_one_stream(const struct server *server)
{
    const struct launch *launch = &server->launch;
    return launch->pty || (launch->is_for_one_file && is_alone(server));
}

static void keep_tail(const struct outlet *outlet, struct bytes fresh)
{
    struct output *output = outlet->output;
    output->read += fresh.length;
    if (outlet->is_dropped || (outlet->stream != STREAM_ERROR && !has_one_stream(output->server)))
        return;
    if (!output->error_tails)
        output->error_tails =
            xcalloc(output->server->layout.task_count, sizeof *output->error_tails);
    tail_keep(&output->error_tails[outlet->task->local_rank], fresh);
}

/* A lone task's lines can mix only with other steps', so its prompts and progress bars pass. */
static bool is_meant_to_be_seen(const struct server *server, struct bytes unfinished)
{
    const struct launch *launch = &server->launch;
    return launch->unbuffered ||
           (is_alone(server) && !launch->label &&
            (launch->shows_prompts || memchr(unfinished.data, '\r', unfinished.length)));
}

/* Returns false once the outlet is closed. */
static bool read_once(struct outlet *outlet)
{
    struct buffer *unfinished = &outlet->unfinished;
    char *fresh = buffer_reserve(unfinished, outlet->read_size);
    const ssize_t got = read(outlet->readable.fd, fresh, outlet->read_size);
    if (got < 0 && would_block() && !outlet->output->draining)
        return true;
    if (got <= 0) {
        close_outlet(outlet);
        return false;
    }
    unfinished->length += (size_t)got;
    keep_tail(outlet, (struct bytes){fresh, (size_t)got});
    outlet->output->server->tasks[outlet->task->local_rank].last_output = monotonic_seconds();
    if (got == PIPE_SIZE)
        widen_pipe(outlet);
    const char *newline = memrchr(fresh, '\n', (size_t)got);
    const struct server *server = outlet->output->server;
    if (server->launch.pty || (!newline && unfinished->length > LONGEST_LINE))
        emit_unfinished(outlet, unfinished->length);
    else if (newline)
        emit_unfinished(outlet, (size_t)(newline + 1 - unfinished->data));
    if (unfinished->length > 0 && (newline || !ev_is_active(&outlet->flush)) &&
        is_meant_to_be_seen(server, bytes_of(unfinished)))
        ev_timer_again(server->loop, &outlet->flush);
    return true;
}

static void on_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)events;
    struct outlet *outlet = watcher->data;
    struct output *output = outlet->output;
    if (!may_read(outlet)) {
        ev_io_stop(loop, watcher);
        TAILQ_INSERT_TAIL(&output->parked, outlet, parked);
    } else {
        read_once(outlet);
    }
}

void output_say(const struct task *task, enum stream stream, const char *line)
{
    const struct server *server = task->server;
    char *text = xasprintf("%s%s", line, server->launch.pty ? "\r\n" : "\n");
    const struct bytes bytes = {text, strlen(text)};
    struct file *file = files_output(server->files, task, stream);
    if (file && file_is_lent(file))
        file_write(file, bytes);
    struct outlet *outlet;
    TAILQ_FOREACH (outlet, &server->output->open, open)
        if (outlet->task == task && (outlet->stream == stream || has_one_stream(server)))
            emit(outlet, bytes);
    free(text);
}

void output_resume(struct server *server)
{
    struct output *output = server->output;
    if (output->draining)
        return;
    for (struct outlet *next, *outlet = TAILQ_FIRST(&output->parked); outlet; outlet = next) {
        next = TAILQ_NEXT(outlet, parked);
        if (!may_read(outlet))
            continue;
        TAILQ_REMOVE(&output->parked, outlet, parked);
        ev_io_start(server->loop, &outlet->readable);
        read_once(outlet);
    }
}

void output_add_credit(struct output *output, uint32_t bytes)
{
    output->credit += bytes;
    output_resume(output->server);
}

bool output_is_open(const struct output *output)
{
    const struct outlet *outlet;
    TAILQ_FOREACH (outlet, &output->open, open)
        if (!outlet->is_dropped)
            return output->terminal < 0;
    return false;
}

bool output_is_held_up(const struct output *output)
{
    return !TAILQ_EMPTY(&output->parked);
}

void output_report_tails(const struct output *output)
{
    enum { MOST_TAILS = 16 };
    struct server *server = output->server;
    for (size_t i = 0, count = 0;
         i < server->layout.task_count && count < MOST_TAILS && !server->launch.pty; i++) {
        const struct task *task = &server->tasks[i];
        if (!task->has_failed)
            continue;
        count++;
        const struct file *file = files_output(server->files, task, STREAM_ERROR);
        const struct buffer *tail =
            output->error_tails ? &output->error_tails[i] : &(struct buffer){0};
        char *lines = tail_lines(file && file_is_lent(file) ? file_tail(file) : tail);
        if (file || *lines)
            server_send(
                server,
                &(struct message){NODE_ERROR_TAIL,
                                  .error_tail = {task->rank, file ? file_path(file) : "", lines}});
        free(lines);
    }
}

void output_read_all(struct output *output)
{
    output->reads_all = true;
}

uint64_t output_bytes_read(const struct output *output)
{
    return output->read;
}

uint64_t output_bytes_sent(const struct output *output)
{
    return output->sent;
}

bool output_drain(struct output *output)
{
    output->draining = true;
    for (struct outlet *next, *outlet = TAILQ_FIRST(&output->open); outlet; outlet = next) {
        next = TAILQ_NEXT(outlet, open);
        ev_io_stop(output->server->loop, &outlet->readable);
        while (may_read(outlet) && read_once(outlet))
            continue;
    }
    return TAILQ_EMPTY(&output->open);
}

/* Like pipe2: the master is ends[0]. A raw one passes bytes unchanged. */
static int open_terminal(int ends[2], bool raw)
{
    char name[64];
    ends[0] = posix_openpt(O_RDWR | O_NOCTTY | O_CLOEXEC);
    if (ends[0] < 0 || unlockpt(ends[0]) < 0 || ptsname_r(ends[0], name, sizeof name) != 0 ||
        (ends[1] = open(name, O_RDWR | O_NOCTTY | O_CLOEXEC)) < 0)
        return -1;
    struct termios modes;
    if (raw && tcgetattr(ends[1], &modes) == 0) {
        cfmakeraw(&modes);
        tcsetattr(ends[1], TCSANOW, &modes);
    }
    return 0;
}

void output_resize_terminal(const struct output *output, uint32_t rows, uint32_t columns)
{
    const struct winsize size = {.ws_row = (unsigned short)rows, .ws_col = (unsigned short)columns};
    if (output->terminal >= 0)
        ioctl(output->terminal, TIOCSWINSZ, &size);
}

int output_terminal(const struct output *output)
{
    return output->terminal;
}

static bool attach_stream(struct output *output, struct task *task, enum stream stream, int *fd,
                          struct error *error)
{
    const struct server *server = output->server;
    const struct launch *launch = &server->launch;
    const struct route *route = launch_output(launch, task->slot->part, stream);
    const bool is_dropped = route->kind == ROUTE_NOWHERE ||
                            (route->kind == ROUTE_ONE_RANK && route->rank != task->rank);
    if (is_dropped && (!output->reads_all || launch->pty))
        return true;
    struct file *file = files_output(server->files, task, stream);
    if (file && !launch->label && !launch->unbuffered && file_has_one_writer(file)) {
        *fd = file_lend(file);
        return *fd >= 0 ||
               fail_errno(error, "cannot pass rank %u its file (see ulimit -n)", task->rank);
    }

    /* Only a terminal stops the C library from holding output back. */
    int ends[2];
    const bool wants_terminal = stream == STREAM_OUTPUT && (launch->pty || launch->unbuffered);
    if ((wants_terminal ? open_terminal(ends, !launch->pty) : pipe2(ends, O_CLOEXEC)) < 0)
        return fail_errno(error, "cannot open a %s for rank %u (see ulimit -n)",
                          wants_terminal ? "terminal" : "pipe", task->rank);
    *fd = ends[1];
    set_nonblocking(ends[0]);
    if (launch->pty) {
        output->terminal = ends[0];
        output_resize_terminal(output, launch->rows, launch->columns);
    }

    struct outlet *outlet = xcalloc(1, sizeof *outlet);
    *outlet = (struct outlet){.output = output,
                              .task = task,
                              .stream = stream,
                              .file = file,
                              .is_dropped = is_dropped,
                              .read_size = PIPE_SIZE};
    if (launch->label) {
        const int width = snprintf(NULL, 0, "%u", server->info.map.task_count - 1);
        outlet->label_length =
            (size_t)snprintf(outlet->label, sizeof outlet->label, "%*u: ", width, task->rank);
    }
    ev_io_init(&outlet->readable, on_readable, ends[0], EV_READ);
    ev_timer_init(&outlet->flush, on_flush_due, 0, UNBUFFERED_DELAY);
    ev_set_priority(&outlet->flush, -1); /* after any reading */
    outlet->readable.data = outlet->flush.data = outlet;
    ev_io_start(server->loop, &outlet->readable);
    TAILQ_INSERT_TAIL(&output->open, outlet, open);
    return true;
}

bool output_attach(struct output *output, struct task *task, struct exec_plan *plan,
                   struct error *error)
{
    int *fds = plan->standard;
    if (!attach_stream(output, task, STREAM_OUTPUT, &fds[STDOUT_FILENO], error))
        return false;
    if (!has_one_stream(output->server))
        return attach_stream(output, task, STREAM_ERROR, &fds[STDERR_FILENO], error);
    if (fds[STDOUT_FILENO] < 0)
        return true;
    if (output->server->launch.pty)
        fds[STDIN_FILENO] = fcntl(fds[STDOUT_FILENO], F_DUPFD_CLOEXEC, 0);
    fds[STDERR_FILENO] = fcntl(fds[STDOUT_FILENO], F_DUPFD_CLOEXEC, 0);
    return fds[STDERR_FILENO] >= 0 ||
           fail_errno(error, "cannot pass rank %u its streams (see ulimit -n)", task->rank);
}
