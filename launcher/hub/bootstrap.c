#include "launcher/hub/bootstrap.h"

#include "common/memory.h"
#include "common/process.h"

#include <fcntl.h>
#include <libgen.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

enum { READ_SIZE = 4096, LONGEST_LINE = 4096 };

struct starter {
    pid_t pid; /* 0 once it has ended */
    const char *node;
    int input; /* an agent that still waits for its parent gives up when this closes */
};

struct listener {
    struct bootstrap *bootstrap;
    ev_io readable;
    int writer;
    struct buffer text;
};

struct bootstrap {
    const struct bootstrap_handlers *handlers;
    void *owner;
    struct listener streams[2]; /* standard output and error, which all starters share */
    size_t starter_count;
    struct starter *starters;
};

/* A login script may print before the agent does, and need not end its line. */
static bool take_answer(struct bootstrap *bootstrap, char *line, const char *word, bool ready)
{
    char *node = strstr(line, word);
    char *text = node ? strchr(node += strlen(word), ' ') : NULL;
    if (!text)
        return false;
    *text++ = '\0';
    bootstrap->handlers->answered(bootstrap->owner, node, ready, text);
    return true;
}

static bool listen_once(struct listener *listener)
{
    struct bootstrap *bootstrap = listener->bootstrap;
    struct buffer *text = &listener->text;
    const ssize_t got = read(listener->readable.fd, buffer_reserve(text, READ_SIZE), READ_SIZE);
    text->length += (size_t)MAX(got, 0);
    for (char *end; (end = memchr(text->data, '\n', text->length));) {
        *end = '\0';
        text->data[strcspn(text->data, "\r")] = '\0';
        if (!take_answer(bootstrap, text->data, ANSWER_READY " ", true) &&
            !take_answer(bootstrap, text->data, ANSWER_FAILED " ", false))
            bootstrap->handlers->said(bootstrap->owner, text->data);
        buffer_drop(text, (size_t)(end + 1 - text->data));
    }
    if (text->length > LONGEST_LINE)
        text->length = 0;
    return got > 0;
}

static void on_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop, (void)events;
    listen_once(watcher->data);
}

struct bootstrap *bootstrap_create(struct ev_loop *loop, const struct bootstrap_handlers *handlers,
                                   void *owner, struct error *error)
{
    int ends[2][2];
    if (pipe2(ends[0], O_CLOEXEC) < 0 || pipe2(ends[1], O_CLOEXEC) < 0) {
        fail_errno(error, "cannot start the agents");
        return NULL;
    }
    struct bootstrap *bootstrap = xcalloc(1, sizeof *bootstrap);
    *bootstrap = (struct bootstrap){.handlers = handlers, .owner = owner};
    for (size_t i = 0; i < LENGTH_OF(bootstrap->streams); i++) {
        struct listener *listener = &bootstrap->streams[i];
        *listener = (struct listener){.bootstrap = bootstrap, .writer = ends[i][1]};
        set_nonblocking(ends[i][0]);
        ev_io_init(&listener->readable, on_readable, ends[i][0], EV_READ);
        listener->readable.data = listener;
        ev_io_start(loop, &listener->readable);
    }
    return bootstrap;
}

bool bootstrap_run(struct bootstrap *bootstrap, char *const argv[], char *const environment[],
                   const char *node, struct briefing briefing, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno(error, "cannot start %s", argv[0]);
    snprintf(briefing.name, sizeof briefing.name, "%s", node ? node : "");
    char *line = briefing_format(&briefing);
    write_all(ends[1], line, strlen(line));
    free(line);
    const struct command command = {
        .argv = argv,
        .environment = environment,
        .fds = {ends[0], bootstrap->streams[0].writer, bootstrap->streams[1].writer}};
    const pid_t pid = command_start(&command, error);
    close(ends[0]);
    if (pid < 0) {
        close(ends[1]);
        return false;
    }
    bootstrap->starters = xreallocarray(bootstrap->starters, bootstrap->starter_count + 1,
                                        sizeof *bootstrap->starters);
    bootstrap->starters[bootstrap->starter_count++] = (struct starter){pid, node, ends[1]};
    return true;
}

static struct starter *reap_one(struct bootstrap *bootstrap, int *wait_status)
{
    for (pid_t pid; (pid = waitpid(-1, wait_status, WNOHANG)) > 0;) {
        for (size_t i = 0; i < bootstrap->starter_count; i++) {
            if (bootstrap->starters[i].pid == pid) {
                bootstrap->starters[i].pid = 0;
                return &bootstrap->starters[i];
            }
        }
    }
    return NULL;
}

void bootstrap_reap(struct bootstrap *bootstrap)
{
    int wait_status;
    for (const struct starter *starter; (starter = reap_one(bootstrap, &wait_status));) {
        for (size_t i = 0; i < LENGTH_OF(bootstrap->streams); i++)
            while (listen_once(&bootstrap->streams[i]))
                continue;
        bootstrap->handlers->ended(bootstrap->owner, starter->node, wait_status);
    }
}

/* Returns whether any was still there to get it. Signal 0 only asks. */
static bool signal_all(struct bootstrap *bootstrap, int number)
{
    int wait_status;
    while (reap_one(bootstrap, &wait_status))
        continue;
    bool any = false;
    for (size_t i = 0; i < bootstrap->starter_count; i++)
        any |= bootstrap->starters[i].pid > 0 && kill(bootstrap->starters[i].pid, number) == 0;
    return any;
}

static void wait_at_most(struct bootstrap *bootstrap, double seconds)
{
    static const struct timespec interval = {.tv_nsec = 50000000};
    sigset_t child_ended;
    sigemptyset(&child_ended);
    sigaddset(&child_ended, SIGCHLD);
    const double deadline = monotonic_seconds() + seconds;
    while (signal_all(bootstrap, 0) && monotonic_seconds() < deadline)
        sigtimedwait(&child_ended, NULL, &interval);
}

void bootstrap_await_end(struct bootstrap *bootstrap, double seconds)
{
    enum { SECONDS_AFTER_SIGNAL = 2 };
    for (size_t i = 0; i < bootstrap->starter_count; i++)
        close_once(&bootstrap->starters[i].input);
    wait_at_most(bootstrap, seconds);
    signal_all(bootstrap, SIGTERM);
    wait_at_most(bootstrap, SECONDS_AFTER_SIGNAL);
    signal_all(bootstrap, SIGKILL);
}

char *bootstrap_find_agent(struct error *error)
{
    static const char *const beside_pxrun[] = {"../pmix_server", "../libexec/" PACKAGE};
    char *self = realpath("/proc/self/exe", NULL);
    const char *folder = self ? dirname(self) : NULL;
    char *found = NULL;
    for (size_t i = 0; folder && !found && i < LENGTH_OF(beside_pxrun); i++) {
        char *path = xasprintf("%s/%s/pxrund", folder, beside_pxrun[i]);
        found = realpath(path, NULL);
        free(path);
    }
    free(self);
    if (!found && !(found = realpath(PKGLIBEXECDIR "/pxrund", NULL)))
        fail_errno(error, "cannot find the agent " PKGLIBEXECDIR "/pxrund");
    return found;
}
