/* Runs a child process: passes on its lines or collects its output, holds it to a deadline, stops
 * it, and reports its end. The parent never waits for the child's chdir or exec. */
#ifndef COMMON_RUNNER_H
#define COMMON_RUNNER_H

#include "common/buffer.h"

#include <ev.h>
#include <poll.h>

/* Only `argv` or `function` is needed. Nothing in it has to outlive runner_start. */
struct runner_spec {
    char *const *argv;
    const char *path; /* NULL for argv[0]; it is looked up in PATH */
    /* Work that may block, in place of a program. The child prints `output` afterwards. */
    bool (*function)(struct buffer *output);
    const char *name;         /* in messages; NULL for argv[0] */
    char *const *environment; /* NULL for this process's */
    const char *directory;    /* NULL, or one that cannot be entered, for this process's */
    int fds[3];               /* 0 for no input, and for output that the runner reads */
    double seconds;           /* after which it is killed and has failed; 0 for no limit */
    bool own_session;         /* out of reach of Ctrl-C; SIGKILL then goes to its whole group */
    bool ends_with_parent;    /* by SIGTERM */
};

struct runner_end {
    int wait_status;           /* as if it had exited with 127, if it never ran */
    const struct error *error; /* NULL on success; else as in "ssh exited with status 255" */
    const char *output;        /* both streams, unless `said` has had them */
};

struct runner_handlers {
    /* May be NULL. `stream` is STDOUT_FILENO or STDERR_FILENO. */
    void (*said)(void *owner, int stream, char *line);
    /* Called once, after the last line. The runner is gone when it returns. */
    void (*ended)(void *owner, const struct runner_end *end);
};

struct runner;

/* A failure to start is reported through `ended` too. Without a loop, only runner_wait calls the
 * handlers. */
struct runner *runner_start(struct ev_loop *loop, const struct runner_spec *spec,
                            const struct runner_handlers *handlers, void *owner);

/* These four accept NULL. */
void runner_signal(const struct runner *runner, int number);
/* Sends SIGTERM, and from the loop SIGKILL if that is not enough. */
void runner_stop(struct runner *runner);
/* Stops it, and calls no handler any more. The loop must go on running. */
void runner_abandon(struct runner *runner);
/* Sends the signal, or none for 0, and forgets the runner at once. */
void runner_forget(struct runner *runner, int signal_number);

/* Blocks for at most `seconds`, and calls the handlers meanwhile. Returns true once `ended` has
 * been called. It returns sooner when one of the `others` is ready. */
bool runner_wait(struct runner *runner, double seconds, struct pollfd others[], size_t count);
/* Runs it to its end, and appends what it prints, also if it fails. */
bool runner_capture(const struct runner_spec *spec, struct buffer *output, struct error *error);

/* Runners watch SIGCHLD themselves. A process whose own signalfd takes it must pass it on. */
void runners_take_sigchld(void);
/* For a process that reaps all of its children itself. It uses no runner_wait, and offers each
 * child to runners_take_reaped, which returns whether it was a runner's. */
void runners_leave_sigchld(void);
bool runners_take_reaped(pid_t pid, int wait_status);

#endif
