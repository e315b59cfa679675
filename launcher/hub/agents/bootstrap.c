#include "launcher/hub/agents/bootstrap.h"

#include "common/log.h"
#include "common/memory.h"
#include "common/process.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/wait.h>
#include <unistd.h>

enum { READ_SIZE = 4096, LONGEST_LINE = 4096, STANDARD_STREAMS = 3 };

struct line_reader {
    struct child *child;
    ev_io readable; /* its descriptor is -1 after the end */
    struct buffer text;
};

struct child {
    struct bootstrap *bootstrap;
    const char *title;
    unsigned component;
    bool serves_one_node;
    pid_t pid; /* 0 once it has ended */
    int input; /* an agent that still waits for its parent gives up when this closes */
    struct line_reader outputs[2];
    SLIST_ENTRY(child) next;
};

struct bootstrap {
    struct ev_loop *loop;
    const struct bootstrap_handlers *handlers;
    void *owner;
    SLIST_HEAD(, child) children;
    bool was_killed;
};

/* A login script may print before the agent does, and need not end its line. */
static bool take_answer(const struct child *child, char *line, const char *word, bool ready)
{
    char *found = strstr(line, word);
    if (!found)
        return false;
    char *node = found + strlen(word);
    char *space = strchr(node, ' ');
    if (!space)
        return false;
    *space = '\0';
    const struct bootstrap *bootstrap = child->bootstrap;
    bootstrap->handlers->answered(bootstrap->owner, child->component, node, ready, space + 1);
    return true;
}

static void take_line(const struct child *child, char *line)
{
    line[strcspn(line, "\r")] = '\0';
    log_debug("%s says: %s", child->title, line);
    if (!take_answer(child, line, ANSWER_READY " ", true) &&
        !take_answer(child, line, ANSWER_FAILED " ", false))
        child->bootstrap->handlers->said(child->bootstrap->owner, line);
}

static void stop_reading(struct line_reader *reader)
{
    ev_io_stop(reader->child->bootstrap->loop, &reader->readable);
    close_once(&reader->readable.fd);
}

/* Returns whether there may be more right now. */
static bool read_lines(struct line_reader *reader)
{
    if (reader->readable.fd < 0)
        return false;
    struct buffer *text = &reader->text;
    const ssize_t got = read(reader->readable.fd, buffer_reserve(text, READ_SIZE), READ_SIZE);
    if (got < 0 && would_block())
        return false;
    if (got > 0)
        text->length += (size_t)got;
    else
        stop_reading(reader);
    for (char *end; (end = memchr(text->data, '\n', text->length));) {
        *end = '\0';
        take_line(reader->child, text->data);
        buffer_drop(text, (size_t)(end + 1 - text->data));
    }
    if (text->length > LONGEST_LINE || (got <= 0 && text->length > 0)) {
        take_line(reader->child, buffer_text(text));
        text->length = 0;
    }
    return got > 0;
}

static void on_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop, (void)events;
    read_lines(watcher->data);
}

static void start_reading(struct child *child, struct line_reader *reader, int fd)
{
    reader->child = child;
    set_nonblocking(fd);
    ev_io_init(&reader->readable, on_readable, fd, EV_READ);
    reader->readable.data = reader;
    ev_io_start(child->bootstrap->loop, &reader->readable);
}

struct bootstrap *bootstrap_create(struct ev_loop *loop, const struct bootstrap_handlers *handlers,
                                   void *owner)
{
    struct bootstrap *bootstrap = xcalloc(1, sizeof *bootstrap);
    *bootstrap = (struct bootstrap){.loop = loop, .handlers = handlers, .owner = owner};
    return bootstrap;
}

void bootstrap_destroy(struct bootstrap *bootstrap)
{
    for (struct child *child; (child = SLIST_FIRST(&bootstrap->children));) {
        SLIST_REMOVE_HEAD(&bootstrap->children, next);
        for (size_t i = 0; i < LENGTH_OF(child->outputs); i++) {
            stop_reading(&child->outputs[i]);
            buffer_free(&child->outputs[i].text);
        }
        close_once(&child->input);
        free(child);
    }
    free(bootstrap);
}

static void log_command(char *const argv[])
{
    struct buffer line = {0};
    for (; *argv; argv++)
        buffer_printf(&line, " %s", *argv);
    log_debug("running%s", buffer_text(&line));
    buffer_free(&line);
}

/* Sets `ours` and `theirs` to the two ends of a pipe for each of a child's standard streams. */
static bool make_pipes(int ours[STANDARD_STREAMS], int theirs[STANDARD_STREAMS])
{
    for (int stream = 0; stream < STANDARD_STREAMS; stream++) {
        int ends[2];
        if (pipe2(ends, O_CLOEXEC) < 0)
            return false;
        const bool is_input = stream == STDIN_FILENO;
        ours[stream] = ends[is_input];
        theirs[stream] = ends[!is_input];
    }
    return true;
}

static void close_all(int fds[STANDARD_STREAMS])
{
    for (int stream = 0; stream < STANDARD_STREAMS; stream++)
        close_once(&fds[stream]);
}

bool bootstrap_run(struct bootstrap *bootstrap, const struct bootstrap_command *command,
                   struct briefing briefing, struct error *error)
{
    log_command(command->argv);
    struct subprocess process = {
        .argv = command->argv, .environment = command->environment, .fds = {-1, -1, -1}};
    int ours[STANDARD_STREAMS] = {-1, -1, -1};
    pid_t pid = -1;
    if (make_pipes(ours, process.fds)) {
        snprintf(briefing.name, sizeof briefing.name, "%s", command->node ? command->node : "");
        char *line = briefing_format(&briefing);
        write_all(ours[STDIN_FILENO], line, strlen(line)); /* it fits in the pipe */
        free(line);
        pid = subprocess_start(&process, error);
    } else {
        fail_errno(error, "cannot start %s", command->argv[0]);
    }
    close_all(process.fds);
    if (pid < 0) {
        close_all(ours);
        return false;
    }
    struct child *child = xcalloc(1, sizeof *child);
    *child = (struct child){.bootstrap = bootstrap,
                            .title = command->title,
                            .component = command->component,
                            .serves_one_node = command->node != NULL,
                            .pid = pid,
                            .input = ours[STDIN_FILENO]};
    set_nonblocking(child->input);
    start_reading(child, &child->outputs[0], ours[STDOUT_FILENO]);
    start_reading(child, &child->outputs[1], ours[STDERR_FILENO]);
    SLIST_INSERT_HEAD(&bootstrap->children, child, next);
    return true;
}

bool bootstrap_request_callback(struct bootstrap *bootstrap, const struct callback_request *request)
{
    char *line = callback_request_format(request);
    bool had_room = true;
    const struct child *child;
    /* A pipe takes so short a line whole, or not at all. */
    SLIST_FOREACH (child, &bootstrap->children, next)
        if (child->pid > 0 && write(child->input, line, strlen(line)) < 0 && would_block())
            had_room = false;
    free(line);
    return had_room;
}

static void reap(struct child *child)
{
    int wait_status;
    if (child->pid == 0 || waitpid(child->pid, &wait_status, WNOHANG) <= 0)
        return;
    child->pid = 0;
    for (size_t i = 0; i < LENGTH_OF(child->outputs); i++)
        while (read_lines(&child->outputs[i]))
            continue;
    struct bootstrap *bootstrap = child->bootstrap;
    bootstrap->was_killed |= shell_status(wait_status) == STATUS_SIGNALLED + SIGKILL;
    char *end = describe_end(wait_status);
    char *how = xasprintf("%s %s", child->title, end);
    log_debug("%s", how);
    bootstrap->handlers->ended(bootstrap->owner, child->serves_one_node, how);
    free(how);
    free(end);
}

void bootstrap_reap(struct bootstrap *bootstrap)
{
    struct child *child;
    SLIST_FOREACH (child, &bootstrap->children, next)
        reap(child);
}

bool bootstrap_has_ended(const struct bootstrap *bootstrap)
{
    const struct child *child;
    SLIST_FOREACH (child, &bootstrap->children, next)
        if (child->pid > 0)
            return false;
    return true;
}

bool bootstrap_was_killed(const struct bootstrap *bootstrap)
{
    return bootstrap->was_killed;
}

static void signal_all(struct bootstrap *bootstrap, int number)
{
    const struct child *child;
    SLIST_FOREACH (child, &bootstrap->children, next)
        if (child->pid > 0)
            kill(child->pid, number);
}

static void wait_at_most(struct bootstrap *bootstrap, double seconds)
{
    static const struct timespec interval = {.tv_nsec = 50000000};
    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    const double deadline = monotonic_seconds() + seconds;
    bootstrap_reap(bootstrap);
    while (!bootstrap_has_ended(bootstrap) && monotonic_seconds() < deadline) {
        sigtimedwait(&child_ended, NULL, &interval);
        bootstrap_reap(bootstrap);
    }
}

void bootstrap_await_end(struct bootstrap *bootstrap, double seconds)
{
    enum { SECONDS_AFTER_SIGNAL = 2 };
    struct child *child;
    SLIST_FOREACH (child, &bootstrap->children, next)
        close_once(&child->input);
    wait_at_most(bootstrap, seconds);
    signal_all(bootstrap, SIGTERM);
    wait_at_most(bootstrap, SECONDS_AFTER_SIGNAL);
    signal_all(bootstrap, SIGKILL);
}
