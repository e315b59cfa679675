#include "launcher/client/signals.h"

#include "common/log.h"
#include "common/memory.h"
#include "common/process.h"
#include "launcher/slurm/job_shell.h"

#include <stdlib.h>
#include <unistd.h>

static const double SECOND_INTERRUPT_WINDOW = 1;

struct signal_watch {
    struct ev_loop *loop;
    const struct options *options;
    const struct signal_handlers *handlers;
    void *owner;
    ev_io readable;
    double last_interrupt;
    bool is_ending;
};

static bool is_ignored_by_option(const struct options *options, int number)
{
    return options->ignored_signals >> (number - 1) & 1;
}

static void relay(struct signal_watch *watch, struct client_signal signal)
{
    watch->is_ending |= signal.ends_step;
    watch->handlers->relay(watch->owner, &signal);
}

static void take_interrupt(struct signal_watch *watch, bool from_slurm)
{
    const double now = monotonic_seconds();
    const bool is_second = now - watch->last_interrupt < SECOND_INTERRUPT_WINDOW;
    watch->last_interrupt = now;

    struct client_signal signal = {.number = SIGINT, .ends_step = true, .from_slurm = from_slurm};
    if (watch->is_ending) {
        signal.number = SIGKILL;
    } else if (!is_second && !watch->options->interrupt_quits) {
        if (watch->options->interrupt_passes)
            signal.ends_step = false;
        else if (watch->handlers->report(watch->owner))
            return;
    }
    relay(watch, signal);
}

/* By SIGTSTP itself, so that the shell says "Stopped", and so that the kernel ignores it where no
 * shell is left to continue pxrun. */
static void stop_with_tasks(struct signal_watch *watch)
{
    relay(watch, (struct client_signal){.number = SIGSTOP});
    sigset_t stop;
    sigemptyset(&stop);
    sigaddset(&stop, SIGTSTP);
    raise(SIGTSTP);
    sigprocmask(SIG_UNBLOCK, &stop, NULL);
    sigprocmask(SIG_BLOCK, &stop, NULL);

    log_debug("pxrun has been continued");
    ev_now_update(watch->loop);
    relay(watch, (struct client_signal){.number = SIGCONT});
}

static void take_signal(struct signal_watch *watch, int number, pid_t sender)
{
    switch (number) {
    case SIGINT:
        take_interrupt(watch, is_slurmstepd(sender));
        break;
    case SIGTERM:
    case SIGHUP:
    case SIGQUIT:
        relay(watch, (struct client_signal){
                         .number = number, .ends_step = true, .from_slurm = is_slurmstepd(sender)});
        break;
    case SIGUSR1:
    case SIGUSR2:
    case SIGALRM:
        relay(watch, (struct client_signal){.number = number,
                                            .from_slurm = is_slurmstepd(sender) ||
                                                          job_shell_traps_warning()});
        break;
    case SIGTSTP:
        /* Slurm is suspending the job, and will stop and continue each process itself. */
        if (!is_slurmstepd(sender))
            stop_with_tasks(watch);
        break;
    case SIGWINCH:
        if (watch->handlers->resized)
            watch->handlers->resized(watch->owner);
        break;
    default:
        break;
    }
}

static void on_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop, (void)events;
    struct signal_watch *watch = watcher->data;
    pid_t sender;
    for (int number; (number = signals_next_from(watcher->fd, &sender));) {
        log_debug("got signal %d from process %d", number, sender);
        if (!is_ignored_by_option(watch->options, number))
            take_signal(watch, number, sender);
    }
}

static void list_watched(const struct options *options, sigset_t *set)
{
    /* The last four are only kept from stopping or killing pxrun: the call fails instead. */
    static const int always[] = {SIGINT,   SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM,
                                 SIGWINCH, SIGPIPE, SIGXFSZ, SIGTTIN, SIGTTOU};
    /* nohup ignores the first, and a shell the second where it could not continue the command. */
    static const int unless_ignored[] = {SIGHUP, SIGTSTP};
    sigemptyset(set);
    for (size_t i = 0; i < LENGTH_OF(always); i++)
        sigaddset(set, always[i]);
    for (size_t i = 0; i < LENGTH_OF(unless_ignored); i++) {
        struct sigaction inherited;
        if (sigaction(unless_ignored[i], NULL, &inherited) < 0 || inherited.sa_handler != SIG_IGN)
            sigaddset(set, unless_ignored[i]);
    }
    for (int number = 1; number < NSIG; number++)
        if (is_ignored_by_option(options, number))
            sigaddset(set, number);
}

struct signal_watch *signal_watch_create(struct ev_loop *loop, const struct options *options,
                                         const struct signal_handlers *handlers, void *owner,
                                         struct error *error)
{
    sigset_t set;
    list_watched(options, &set);
    const int fd = signals_open(&set);
    if (fd < 0) {
        fail_errno(error, "cannot watch for signals");
        return NULL;
    }
    struct signal_watch *watch = xcalloc(1, sizeof *watch);
    *watch = (struct signal_watch){
        .loop = loop, .options = options, .handlers = handlers, .owner = owner};
    ev_io_init(&watch->readable, on_readable, fd, EV_READ);
    watch->readable.data = watch;
    ev_io_start(loop, &watch->readable);
    return watch;
}

void signal_watch_destroy(struct signal_watch *watch)
{
    if (!watch)
        return;
    ev_io_stop(watch->loop, &watch->readable);
    close(watch->readable.fd);
    free(watch);
}

static double stall_limit(const struct client_signal *signal, uint32_t kill_wait)
{
    enum { SHORTEST = 2, LONGEST = 10 };
    /* Slurm's SIGKILL follows, and would leave no time to say what was lost. */
    if (signal->from_slurm)
        return MAX((double)kill_wait - SHORTEST, SHORTEST);
    if (signal->number == SIGTERM || signal->number == SIGHUP)
        return MIN((double)kill_wait + SHORTEST, LONGEST);
    return SHORTEST; /* someone waits at the keyboard */
}

/* The tasks of a client that leaves are killed, so it must not leave a hub that is merely slow. */
static unsigned silence_limit(int signal_number, const struct started_step *started)
{
    enum { AFTER_SIGKILL = 2 };
    if (signal_number == SIGKILL)
        return AFTER_SIGKILL;
    return (unsigned)MIN((uint64_t)started->kill_wait + started->node_timeout + 1, UINT32_MAX);
}

void signal_limit_waits(const struct client_signal *signal, const struct started_step *started,
                        struct printer *printer, struct hub_connection *connection)
{
    printer_limit_stalls(printer, stall_limit(signal, started->kill_wait));
    if (connection)
        hub_connection_limit_silence(connection, silence_limit(signal->number, started),
                                     "the tasks are killed as soon as the hub goes on");
}

void time_limit_silence(unsigned seconds_left, const struct started_step *started,
                        struct hub_connection *connection)
{
    hub_connection_limit_silence(connection, seconds_left + silence_limit(SIGTERM, started),
                                 "--time, then --kill-wait and --node-timeout");
}
