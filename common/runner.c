/* The child is forked and not spawned, because posix_spawn would hold the parent for as long as the
 * child hangs in a user's file system. It leaves the errno of a failed exec in a shared page.
 *
 * While any runner is at work, SIGCHLD is blocked and comes through one signalfd that all watch.
 * Signals merge, so each one makes every runner ask for its own child's status. A runner that was
 * forgotten stays on the list until then, and so leaves no zombie. */
#include "common/runner.h"

#include "common/log.h"
#include "common/memory.h"
#include "common/process.h"

#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/queue.h>
#include <sys/wait.h>
#include <unistd.h>

enum { READ_SIZE = 64 << 10, LONGEST_LINE = 64 << 10, LONGEST_OUTPUT = 256 << 20 };

static const double SECONDS_TO_OBEY = 5;

struct runner_pipe {
    ev_io readable; /* first; its descriptor is -1 after the end */
    struct buffer text;
};

struct runner {
    LIST_ENTRY(runner) link;
    struct ev_loop *loop;
    const struct runner_handlers *handlers; /* NULL once it is forgotten */
    void *owner;
    char *name;
    pid_t pid; /* 0 once it has been reaped, or if it never was */
    bool own_session, is_stopped;
    int wait_status;
    int *start_errno;
    double seconds;
    struct runner_pipe pipes[2]; /* output and errors; the first has both if they are collected */
    ev_io sigchld;
    ev_timer timer;     /* to the deadline, or once it is stopped to SIGKILL */
    struct error error; /* its text is empty while all is well */
};

static struct {
    LIST_HEAD(, runner) list;
    size_t at_work;
    int sigchld;      /* a signalfd, while any is at work */
    bool was_blocked; /* before the first of them */
    bool leaves_sigchld;
} runners;

static sigset_t only_sigchld(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGCHLD);
    return signals;
}

static void watch_sigchld(void)
{
    if (runners.at_work++ > 0)
        return;
    const sigset_t signals = only_sigchld();
    sigset_t before;
    sigprocmask(SIG_BLOCK, &signals, &before);
    runners.was_blocked = sigismember(&before, SIGCHLD);
    runners.sigchld = signals_open(&signals);
}

/* A program that this process executes next must find the mask as it was. */
static void unwatch_sigchld(void)
{
    if (--runners.at_work > 0)
        return;
    const sigset_t signals = only_sigchld();
    close_once(&runners.sigchld);
    if (!runners.was_blocked)
        sigprocmask(SIG_UNBLOCK, &signals, NULL);
}

void runner_signal(const struct runner *runner, int number)
{
    if (!runner || runner->pid == 0)
        return;
    if (number == SIGKILL && runner->own_session)
        kill(-runner->pid, number);
    kill(runner->pid, number);
}

static void close_pipe(const struct runner *runner, struct runner_pipe *pipe)
{
    if (runner->loop)
        ev_io_stop(runner->loop, &pipe->readable);
    close_once(&pipe->readable.fd);
}

void runner_forget(struct runner *runner, int signal_number)
{
    if (!runner)
        return;
    runner_signal(runner, signal_number);
    for (size_t i = 0; i < LENGTH_OF(runner->pipes); i++) {
        close_pipe(runner, &runner->pipes[i]);
        buffer_free(&runner->pipes[i].text);
    }
    if (runner->loop) {
        ev_io_stop(runner->loop, &runner->sigchld);
        ev_timer_stop(runner->loop, &runner->timer);
    }
    munmap(runner->start_errno, sizeof *runner->start_errno);
    free(runner->name);
    unwatch_sigchld();
    runner->handlers = NULL;
    if (runner->pid == 0) {
        LIST_REMOVE(runner, link);
        free(runner);
    }
}

void runners_leave_sigchld(void)
{
    runners.leaves_sigchld = true;
}

static void take_exit(struct runner *runner)
{
    runner->pid = 0;
    if (!runner->handlers) {
        LIST_REMOVE(runner, link);
        free(runner);
    } else if (runner->loop) {
        ev_feed_event(runner->loop, &runner->sigchld, EV_CUSTOM);
    }
}

void runners_take_sigchld(void)
{
    for (struct runner *next, *runner = LIST_FIRST(&runners.list); runner; runner = next) {
        next = LIST_NEXT(runner, link);
        if (runner->pid != 0 && waitpid(runner->pid, &runner->wait_status, WNOHANG) != 0)
            take_exit(runner);
    }
}

bool runners_take_reaped(pid_t pid, int wait_status)
{
    struct runner *runner;
    LIST_FOREACH (runner, &runners.list, link) {
        if (runner->pid == pid) {
            runner->wait_status = wait_status;
            take_exit(runner);
            return true;
        }
    }
    return false;
}

static void say(const struct runner *runner, const struct runner_pipe *pipe, char *line)
{
    log_debug("%s says: %s", runner->name, line);
    runner->handlers->said(runner->owner, STDOUT_FILENO + (int)(pipe - runner->pipes), line);
}

static void pass_on_lines(const struct runner *runner, struct runner_pipe *pipe, bool is_at_end)
{
    struct buffer *text = &pipe->text;
    char *rest = buffer_text(text);
    for (char *end; (end = memchr(rest, '\n', text->length - (size_t)(rest - text->data)));) {
        *end = '\0';
        say(runner, pipe, rest);
        rest = end + 1;
    }
    buffer_drop(text, (size_t)(rest - text->data));
    if (text->length > (is_at_end ? 0 : LONGEST_LINE)) {
        say(runner, pipe, buffer_text(text));
        text->length = 0;
    }
}

/* Returns whether there may be more right now. */
static bool read_pipe(struct runner *runner, struct runner_pipe *pipe)
{
    if (pipe->readable.fd < 0)
        return false;
    char bytes[READ_SIZE];
    const ssize_t got = read(pipe->readable.fd, bytes, sizeof bytes);
    const bool waits_for_more = got < 0 && would_block() && runner->pid != 0;
    buffer_append(&pipe->text, bytes, (size_t)MAX(got, 0));
    const bool is_at_end = got <= 0 && !waits_for_more;
    if (runner->handlers->said)
        pass_on_lines(runner, pipe, is_at_end);
    if (pipe->text.length > LONGEST_OUTPUT) {
        fail(&runner->error, "%s printed more than %d MiB", runner->name, LONGEST_OUTPUT >> 20);
        runner_signal(runner, SIGKILL);
    }
    if (is_at_end || pipe->text.length > LONGEST_OUTPUT)
        close_pipe(runner, pipe);
    return got > 0;
}

static void fail_to_start(struct runner *runner, int cause)
{
    runner->wait_status = W_EXITCODE(STATUS_NOT_FOUND, 0);
    fail(&runner->error, "cannot start %s%s: %s", runner->name,
         cause == EAGAIN ? " (see ulimit -u)" : "", strerror(cause));
}

static void report_end(struct runner *runner)
{
    struct buffer *output = &runner->pipes[0].text;
    const char *text = buffer_text(output);
    if (*runner->start_errno) {
        fail_to_start(runner, *runner->start_errno);
    } else if (runner->wait_status != 0 && !*runner->error.text) {
        const size_t quoted = output->length - (*text && text[output->length - 1] == '\n');
        char *how = describe_end(runner->wait_status);
        fail(&runner->error, "%s %s%s%.*s", runner->name, how, *text ? ": " : "",
             (int)MIN(quoted, 1000), text);
        free(how);
    }
    const struct error *error = *runner->error.text ? &runner->error : NULL;
    log_debug("%s has ended: %s", runner->name, error ? error->text : "with success");
    runner->handlers->ended(runner->owner, &(struct runner_end){runner->wait_status, error, text});
    runner_forget(runner, 0);
}

/* A process that it has left behind may hold the pipes open, so their end is not waited for. */
static bool finish_if_ended(struct runner *runner)
{
    if (runner->pid != 0)
        return false;
    for (size_t i = 0; i < LENGTH_OF(runner->pipes); i++)
        while (read_pipe(runner, &runner->pipes[i]))
            continue;
    report_end(runner);
    return true;
}

/* A child that hangs on a file system may not even die of SIGKILL, so this waits for nothing. */
static void expire(struct runner *runner)
{
    runner_signal(runner, SIGKILL);
    runner->wait_status = W_EXITCODE(0, SIGKILL);
    fail(&runner->error, "%s gave no answer within %g s", runner->name, runner->seconds);
    report_end(runner);
}

static void on_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop, (void)events;
    read_pipe(watcher->data, (struct runner_pipe *)watcher);
}

static void on_sigchld(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop, (void)events;
    if (!runners.leaves_sigchld && signals_next(runners.sigchld))
        runners_take_sigchld();
    finish_if_ended(watcher->data);
}

static void on_timer(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct runner *runner = timer->data;
    if (runner->is_stopped)
        runner_signal(runner, SIGKILL);
    else if (!finish_if_ended(runner))
        expire(runner);
}

static _Noreturn void become_child(const struct runner_spec *spec, const int fds[3], pid_t parent,
                                   int *start_errno)
{
    signals_reset();
    if (spec->own_session)
        setsid();
    if (spec->ends_with_parent && (prctl(PR_SET_PDEATHSIG, SIGTERM) < 0 || getppid() != parent))
        _exit(STATUS_FAILED);
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++)
        dup2(fds[fd], fd);
    /* A child that hangs must not keep the parent's sockets open. */
    if (spec->function || spec->directory)
        close_other_descriptors(-1);
    if (spec->directory)
        (void)!chdir(spec->directory);
    if (spec->function) {
        memset(&runners, 0, sizeof runners);
        log_fd = -1;
        environ = spec->environment ? (char **)spec->environment : environ;
        struct buffer output = {0};
        const bool succeeded = spec->function(&output);
        _exit(write_all(STDOUT_FILENO, output.data, output.length) && succeeded ? 0 : 1);
    }
    execvpe(spec->path ? spec->path : spec->argv[0], spec->argv,
            spec->environment ? spec->environment : environ);
    *start_errno = errno;
    _exit(STATUS_NOT_FOUND);
}

/* Returns the end to write to, or -1. */
static int open_pipe(struct runner_pipe *pipe)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    set_nonblocking(ends[0]);
    ev_io_set(&pipe->readable, ends[0], EV_READ);
    return ends[1];
}

static void fork_child(struct runner *runner, const struct runner_spec *spec)
{
    int fds[3] = {spec->fds[0], spec->fds[1], spec->fds[2]};
    if (!fds[STDIN_FILENO])
        fds[STDIN_FILENO] = open("/dev/null", O_RDONLY | O_CLOEXEC);
    if (!fds[STDOUT_FILENO])
        fds[STDOUT_FILENO] = open_pipe(&runner->pipes[0]);
    if (!fds[STDERR_FILENO] && runner->handlers->said)
        fds[STDERR_FILENO] = open_pipe(&runner->pipes[1]);
    else if (!fds[STDERR_FILENO] && spec->fds[STDOUT_FILENO])
        fds[STDERR_FILENO] = open_pipe(&runner->pipes[0]);
    else if (!fds[STDERR_FILENO])
        fds[STDERR_FILENO] = fcntl(fds[STDOUT_FILENO], F_DUPFD_CLOEXEC, 0);

    const pid_t parent = getpid();
    const bool has_fds = runners.sigchld >= 0 && fds[0] >= 0 && fds[1] >= 0 && fds[2] >= 0;
    const pid_t pid = has_fds ? fork() : -1;
    if (pid == 0)
        become_child(spec, fds, parent, runner->start_errno);
    if (pid < 0)
        *runner->start_errno = has_fds ? errno : EMFILE;
    runner->pid = MAX(pid, 0);
    for (size_t i = 0; i < LENGTH_OF(fds); i++)
        if (!spec->fds[i])
            close_once(&fds[i]);
}

static void join_loop(struct runner *runner)
{
    if (runner->pid == 0) {
        ev_feed_event(runner->loop, &runner->sigchld, EV_CUSTOM);
        return;
    }
    if (!runners.leaves_sigchld)
        ev_io_start(runner->loop, &runner->sigchld);
    for (size_t i = 0; i < LENGTH_OF(runner->pipes); i++)
        if (runner->pipes[i].readable.fd >= 0)
            ev_io_start(runner->loop, &runner->pipes[i].readable);
    if (runner->seconds > 0)
        ev_timer_start(runner->loop, &runner->timer);
}

static void log_start(const struct runner *runner, char *const argv[])
{
    struct buffer line = {0};
    for (; log_fd >= 0 && argv && *argv; argv++) /* what follows '=' may be a variable's value */
        buffer_printf(&line, " %.*s", (int)strcspn(*argv, "="), *argv);
    log_debug("%s is process %d:%s", runner->name, runner->pid, buffer_text(&line));
    buffer_free(&line);
}

struct runner *runner_start(struct ev_loop *loop, const struct runner_spec *spec,
                            const struct runner_handlers *handlers, void *owner)
{
    int *page = mmap(NULL, sizeof *page, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    struct runner *runner = xcalloc(1, sizeof *runner);
    *runner = (struct runner){.loop = loop,
                              .handlers = handlers,
                              .owner = owner,
                              .name = xstrdup(spec->name ? spec->name : spec->argv[0]),
                              .own_session = spec->own_session,
                              .start_errno = must(page == MAP_FAILED ? NULL : page),
                              .seconds = spec->seconds};
    LIST_INSERT_HEAD(&runners.list, runner, link);
    watch_sigchld();
    for (size_t i = 0; i < LENGTH_OF(runner->pipes); i++) {
        ev_io_init(&runner->pipes[i].readable, on_readable, -1, EV_READ);
        runner->pipes[i].readable.data = runner;
    }
    ev_io_init(&runner->sigchld, on_sigchld, runners.sigchld, EV_READ);
    ev_timer_init(&runner->timer, on_timer, spec->seconds, 0);
    runner->sigchld.data = runner->timer.data = runner;

    fork_child(runner, spec);
    log_start(runner, spec->argv);
    if (loop)
        join_loop(runner);
    return runner;
}

void runner_stop(struct runner *runner)
{
    if (!runner || runner->is_stopped)
        return;
    runner->is_stopped = true;
    runner_signal(runner, SIGTERM);
    runner->timer.repeat = SECONDS_TO_OBEY;
    if (runner->loop)
        ev_timer_again(runner->loop, &runner->timer);
}

static void ignore_end(void *owner, const struct runner_end *end)
{
    (void)owner, (void)end;
}

void runner_abandon(struct runner *runner)
{
    static const struct runner_handlers deaf = {.ended = ignore_end};
    runner_stop(runner);
    if (runner)
        runner->handlers = &deaf;
}

bool runner_wait(struct runner *runner, double seconds, struct pollfd others[], size_t count)
{
    enum { OWN = 3, MOST_OTHERS = 2, LONGEST_POLL = 3600 };
    const double deadline = monotonic_seconds() + seconds;
    for (bool goes_on = true;;) {
        runners_take_sigchld();
        if (finish_if_ended(runner))
            return true;
        if (!goes_on)
            return false;
        struct pollfd fds[OWN + MOST_OTHERS] = {{runners.sigchld, POLLIN, 0},
                                                {runner->pipes[0].readable.fd, POLLIN, 0},
                                                {runner->pipes[1].readable.fd, POLLIN, 0}};
        for (size_t i = 0; i < count; i++)
            fds[OWN + i] = others[i];
        const double left = MAX(deadline - monotonic_seconds(), 0);
        poll(fds, OWN + count, left > 0 ? 1 + (int)(1000 * MIN(left, LONGEST_POLL)) : 0);
        signals_next(runners.sigchld);
        for (size_t i = 0; i < LENGTH_OF(runner->pipes); i++)
            read_pipe(runner, &runner->pipes[i]);
        goes_on = left > 0;
        for (size_t i = 0; i < count; i++) {
            others[i].revents = fds[OWN + i].revents;
            goes_on &= others[i].revents == 0;
        }
    }
}

struct capture {
    struct buffer *output;
    struct error *error;
    bool succeeded;
};

static void on_captured(void *owner, const struct runner_end *end)
{
    struct capture *capture = owner;
    buffer_printf(capture->output, "%s", end->output);
    capture->succeeded = !end->error;
    if (end->error)
        *capture->error = *end->error;
}

bool runner_capture(const struct runner_spec *spec, struct buffer *output, struct error *error)
{
    static const struct runner_handlers handlers = {.ended = on_captured};
    struct capture capture = {.output = output, .error = error};
    struct runner *runner = runner_start(NULL, spec, &handlers, &capture);
    if (!runner_wait(runner, spec->seconds > 0 ? spec->seconds : INFINITY, NULL, 0))
        expire(runner);
    return capture.succeeded;
}
