#include "launcher/hub/backend/runner.h"

#include "common/buffer.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/process.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/wait.h>
#include <unistd.h>

enum { READ_SIZE = 4096, LONGEST_LINE = 64 << 10 };

/* Its end is looked for when its output ends, and soon again. A plugin may leave a process that
 * holds the output open, so it is also looked for now and then. */
static const double FIRST_PAUSE = 0.0005;
static const double LONGEST_PAUSE = 1.0;
static const double SECONDS_TO_OBEY = 5;

struct reader {
    struct runner *runner;
    ev_io readable; /* its descriptor is -1 after the end */
    struct buffer text;
};

struct runner {
    struct ev_loop *loop;
    const struct runner_handlers *handlers; /* NULL once it is abandoned */
    void *owner;
    pid_t pid;
    struct reader readers[STREAM_COUNT];
    ev_timer pause;
    double stopped_at; /* 0 unless it has been */
};

static void take_line(const struct reader *reader, const char *line)
{
    const struct runner *runner = reader->runner;
    log_debug("pid %d says: %s", runner->pid, line);
    if (runner->handlers)
        runner->handlers->said(runner->owner, (enum stream)(reader - runner->readers), line);
}

static void stop_reading(struct reader *reader)
{
    ev_io_stop(reader->runner->loop, &reader->readable);
    close_once(&reader->readable.fd);
}

/* Returns whether there may be more right now. */
static bool read_some(struct reader *reader)
{
    struct buffer *text = &reader->text;
    const ssize_t got = read(reader->readable.fd, buffer_reserve(text, READ_SIZE), READ_SIZE);
    if (got < 0 && would_block())
        return false;
    text->length += (size_t)MAX(got, 0);

    char *rest = buffer_text(text);
    for (char *end; (end = memchr(rest, '\n', text->length - (size_t)(rest - text->data)));) {
        *end = '\0';
        take_line(reader, rest);
        rest = end + 1;
    }
    buffer_drop(text, (size_t)(rest - text->data));
    if (text->length > (got > 0 ? LONGEST_LINE : 0)) {
        take_line(reader, buffer_text(text));
        text->length = 0;
    }
    if (got <= 0)
        stop_reading(reader);
    return got > 0;
}

static void destroy(struct runner *runner)
{
    for (size_t i = 0; i < STREAM_COUNT; i++) {
        stop_reading(&runner->readers[i]);
        buffer_free(&runner->readers[i].text);
    }
    ev_timer_stop(runner->loop, &runner->pause);
    free(runner);
}

static void look_for_end(struct runner *runner, double next_pause)
{
    int wait_status = 0;
    if (waitpid(runner->pid, &wait_status, WNOHANG) == 0) {
        if (runner->stopped_at > 0 && monotonic_seconds() > runner->stopped_at + SECONDS_TO_OBEY)
            kill(runner->pid, SIGKILL);
        runner->pause.repeat = MIN(next_pause, LONGEST_PAUSE);
        ev_timer_again(runner->loop, &runner->pause);
        return;
    }
    log_debug("pid %d has ended with status %d", runner->pid, shell_status(wait_status));
    for (size_t i = 0; i < STREAM_COUNT; i++)
        while (runner->readers[i].readable.fd >= 0 && read_some(&runner->readers[i]))
            continue;
    if (runner->handlers)
        runner->handlers->ended(runner->owner, wait_status);
    destroy(runner);
}

static void on_pause_over(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    look_for_end(timer->data, 2 * timer->repeat);
}

static void on_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop, (void)events;
    struct reader *reader = watcher->data;
    read_some(reader);
    if (watcher->fd < 0)
        look_for_end(reader->runner, FIRST_PAUSE);
}

/* Returns the end to write to, or -1. */
static int open_reader(struct runner *runner, struct reader *reader)
{
    int ends[2] = {-1, -1};
    const bool has_pipe = pipe2(ends, O_CLOEXEC) == 0;
    reader->runner = runner;
    ev_io_init(&reader->readable, on_readable, ends[0], EV_READ);
    reader->readable.data = reader;
    if (has_pipe) {
        set_nonblocking(ends[0]);
        ev_io_start(runner->loop, &reader->readable);
    }
    return ends[1];
}

/* The caller's directory may not exist on the hub's host. */
static const char *directory_of(const struct runner_command *command)
{
    return command->directory && access(command->directory, X_OK) == 0 ? command->directory : NULL;
}

struct runner *runner_start(struct ev_loop *loop, const struct runner_command *command,
                            const struct runner_handlers *handlers, void *owner,
                            struct error *error)
{
    struct runner *runner = xcalloc(1, sizeof *runner);
    *runner = (struct runner){.loop = loop, .handlers = handlers, .owner = owner, .pid = -1};
    ev_timer_init(&runner->pause, on_pause_over, LONGEST_PAUSE, LONGEST_PAUSE);
    runner->pause.data = runner;

    struct subprocess process = {.argv = command->argv->items,
                                 .environment = command->environment->items,
                                 .directory = directory_of(command)};
    /* An input that never ends, even if the hub does. srun passes on the end of its input, and
     * that crashes slurmstepd where the tasks read files instead (22.05 to 26.05). */
    process.fds[STDIN_FILENO] = eventfd(0, EFD_CLOEXEC);
    process.fds[STDOUT_FILENO] = open_reader(runner, &runner->readers[STREAM_OUTPUT]);
    process.fds[STDERR_FILENO] = open_reader(runner, &runner->readers[STREAM_ERROR]);
    if (process.fds[0] < 0 || process.fds[1] < 0 || process.fds[2] < 0)
        fail_errno(error, "cannot start %s", process.argv[0]);
    else
        runner->pid = subprocess_start(&process, error);
    for (size_t i = 0; i < LENGTH_OF(process.fds); i++)
        close_once(&process.fds[i]);
    if (runner->pid < 0) {
        destroy(runner);
        return NULL;
    }
    log_debug("%s is pid %d", process.argv[0], runner->pid);
    ev_timer_start(loop, &runner->pause);
    return runner;
}

void runner_stop(struct runner *runner)
{
    if (runner->stopped_at > 0)
        return;
    runner->stopped_at = monotonic_seconds();
    kill(runner->pid, SIGTERM);
}

bool runner_is_stopped(const struct runner *runner)
{
    return runner && runner->stopped_at > 0;
}

void runner_abandon(struct runner *runner)
{
    if (!runner)
        return;
    runner_stop(runner);
    runner->handlers = NULL;
}
