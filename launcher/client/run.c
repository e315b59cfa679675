#include "launcher/client/run.h"

#include "common/filename.h"
#include "common/memory.h"
#include "common/number.h"
#include "common/process.h"
#include "launcher/client/feeder.h"
#include "launcher/client/scripts.h"
#include "launcher/client/terminal.h"
#include "launcher/client/world.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { NO_STATUS = -1, SECONDS_FOR_LAST_OUTPUT = 2 };

static const double SECOND_INTERRUPT_WINDOW = 1;

enum phase { PHASE_WAITING, PHASE_RUNNING, PHASE_FINISHED };

struct run {
    struct ev_loop *loop;
    const struct options *options;
    struct submission submission;
    struct client_files files;
    struct printer *printer;
    struct connection *connection;
    struct feeder *feeder;
    int input;

    enum phase phase;
    uint64_t step;
    char *epilog;
    struct started_step started;
    struct strings script_environment;
    int status;
    size_t unconfirmed; /* output that is written, and that the hub has not been told of */

    ev_io signals;
    double last_interrupt;
    bool ending;
    ev_timer impatience; /* with a reader that keeps an ended step's output waiting */
    unsigned seconds_overdue;
};

static int status_from(const char *variable, int otherwise)
{
    uint64_t status = (uint64_t)otherwise;
    number_parse(getenv(variable), UINT8_MAX, &status);
    return (int)status;
}

int status_of_error(const struct error *error)
{
    return error->status == STATUS_FAILED ? status_from("SLURM_EXIT_ERROR", STATUS_FAILED)
                                          : (int)error->status;
}

static void finish(struct run *run, int status)
{
    if (run->status == NO_STATUS)
        run->status = status;
    run->phase = PHASE_FINISHED;
    feeder_destroy(run->feeder);
    run->feeder = NULL;
    connection_close(run->connection);
    run->connection = NULL;
    printer_finish(run->printer);
}

static void on_error(void *owner, const struct error *error)
{
    struct run *run = owner;
    printer_note(run->printer, NOTE_ERROR, "%s", error->text);
    finish(run, status_of_error(error));
}

static void send_message(struct run *run, const struct message *message)
{
    if (run->connection)
        connection_send(run->connection, message);
}

static void send_signal(struct run *run, int number, bool ends_step)
{
    send_message(run, &(struct message){CLIENT_SIGNAL, .client_signal = {number, ends_step}});
}

static void on_written(void *owner, size_t bytes)
{
    struct run *run = owner;
    run->unconfirmed += bytes;
    if (run->unconfirmed >= WRITTEN_BATCH) {
        send_message(run, &(struct message){CLIENT_WRITTEN, .count = {(uint32_t)run->unconfirmed}});
        run->unconfirmed = 0;
    }
}

/* A reader that has had enough, as in `pxrun yes | head`, is no error to speak of. */
static void on_write_failed(void *owner, const char *target, int cause)
{
    struct run *run = owner;
    run->status = cause == EPIPE ? STATUS_SIGNALLED + SIGPIPE : STATUS_FAILED;
    if (cause != EPIPE)
        printer_note(run->printer, NOTE_ERROR, "cannot write to %s: %s", target, strerror(cause));
    send_signal(run, SIGKILL, true);
}

static bool run_script(const struct run *run, const char *option, const char *path,
                       struct error *error)
{
    return script_run(option, path, &run->options->parts[0].argv, &run->script_environment, error);
}

/* As under srun, -D does not move the files that pxrun itself opens. */
static char *path_of(const struct run *run, const char *pattern)
{
    const struct launch *launch = &run->submission.launch;
    const struct filename_values values = {.environment = &launch->programs[0].environment,
                                           .job_name = launch->job_name,
                                           .step = run->step};
    return filename_expand(pattern, &values);
}

/* Their names may hold the step's number, so this waits until the step is placed. */
static bool open_files(struct run *run, bool append, struct error *error)
{
    bool opened = true;
    if (run->files.input) {
        char *path = path_of(run, run->files.input);
        run->input = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
        opened = run->input >= 0 || fail_errno(error, "cannot open %s", path);
        free(path);
    }
    for (enum stream stream = 0; opened && stream < STREAM_COUNT; stream++) {
        if (!run->files.output[stream])
            continue;
        char *path = path_of(run, run->files.output[stream]);
        opened = printer_redirect(run->printer, stream, path, append, error);
        free(path);
    }
    return opened;
}

static bool is_ignored(const struct run *run, int number)
{
    return run->options->ignored_signals >> (number - 1) & 1;
}

static void take_placed(struct run *run, const struct placed_step *placed)
{
    struct error error;
    run->step = placed->number;
    free(run->epilog);
    run->epilog = xstrdup(placed->epilog);
    scripts_describe_step(&run->script_environment, placed);
    printer_end_progress(run->printer);
    /* Opening may block, as on a FIFO. No task runs yet, so a signal may simply end pxrun. */
    sigset_t endings, before;
    sigemptyset(&endings);
    for (const int *number = (const int[]){SIGINT, SIGTERM, SIGHUP, 0}; *number; number++)
        if (!is_ignored(run, *number))
            sigaddset(&endings, *number);
    sigprocmask(SIG_UNBLOCK, &endings, &before);
    const bool opened = open_files(run, placed->append, &error);
    sigprocmask(SIG_SETMASK, &before, NULL);
    if (opened && run_script(run, "--prolog", placed->prolog, &error))
        send_message(run, &(struct message){.type = CLIENT_PROCEED});
    else
        on_error(run, &error);
}

static void take_started(struct run *run, const struct started_step *started)
{
    run->started = *started;
    const struct launch *launch = &run->submission.launch;
    run->phase = PHASE_RUNNING;
    printer_end_progress(run->printer);
    if (launch->pty) {
        terminal_make_raw();
        printer_set_raw(run->printer, true);
    }
    if (launch->input.kind == ROUTE_CLIENT || launch->input.kind == ROUTE_ONE_RANK) {
        run->feeder = feeder_create(run->loop, run->connection, run->input);
        feeder_want(run->feeder);
    }
}

static void take_finished(struct run *run, const struct command_result *result)
{
    int status = (int)result->status;
    if (result->gave_up_waiting)
        status = status_from("SLURM_EXIT_IMMEDIATE", status);
    else if (run->phase == PHASE_WAITING && status == STATUS_FAILED)
        status = status_of_error(&(struct error){.status = STATUS_FAILED});
    finish(run, status);
}

static void on_message(void *owner, const struct message *message)
{
    struct run *run = owner;
    if (message->type == TELL_OUTPUT)
        printer_output(run->printer, &message->output);
    else if (message->type == TELL_WANT_INPUT && run->feeder)
        feeder_want(run->feeder);
    else if (message->type == TELL_PLACED)
        take_placed(run, &message->placed);
    else if (message->type == TELL_STARTED)
        take_started(run, &message->started);
    else if (message->type == TELL_FINISHED)
        take_finished(run, &message->result);
}

static void on_impatience(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)events;
    struct run *run = timer->data;
    printer_discard(run->printer);
    if (run->phase != PHASE_FINISHED && ++run->seconds_overdue > run->started.node_timeout) {
        struct error error;
        fail(&error,
             "the step has not ended %u s after SIGKILL (--node-timeout), so pxrun leaves it; "
             "a node or a file system may be stuck",
             run->started.node_timeout);
        on_error(run, &error);
    }
    if (run->phase == PHASE_FINISHED)
        ev_break(loop, EVBREAK_ALL);
}

static void end_step(struct run *run, int number)
{
    if (run->phase != PHASE_RUNNING) {
        run->status = STATUS_SIGNALLED + number;
        ev_break(run->loop, EVBREAK_ALL);
        return;
    }
    send_signal(run, number, true);
    if (!run->ending) {
        ev_timer_set(&run->impatience, run->started.kill_wait + SECONDS_FOR_LAST_OUTPUT, 1);
        ev_timer_start(run->loop, &run->impatience);
    }
    run->ending = true;
}

static void take_interrupt(struct run *run)
{
    const double now = monotonic_seconds();
    const bool again = now - run->last_interrupt < SECOND_INTERRUPT_WINDOW;
    run->last_interrupt = now;
    if (run->phase != PHASE_RUNNING || run->options->interrupt_quits || again || run->ending) {
        end_step(run, run->ending && run->phase == PHASE_RUNNING ? SIGKILL : SIGINT);
    } else if (run->options->interrupt_passes) {
        send_signal(run, SIGINT, false);
    } else {
        printer_note(run->printer, NOTE_ERROR, "interrupt: one more within 1 s ends the step");
        send_message(run, &(struct message){.type = CLIENT_ASK_STATES});
    }
}

static void take_signal(struct run *run, int number)
{
    struct message resize = {.type = CLIENT_RESIZE};
    switch (number) {
    case SIGINT:
        take_interrupt(run);
        break;
    case SIGTERM:
    case SIGHUP:
    case SIGQUIT:
        end_step(run, number);
        break;
    case SIGUSR1:
    case SIGUSR2:
    case SIGALRM:
        send_signal(run, number, false);
        break;
    case SIGWINCH:
        terminal_size(&resize.size.rows, &resize.size.columns);
        if (run->submission.launch.pty)
            send_message(run, &resize);
        break;
    default:
        break;
    }
}

static void on_signal(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop, (void)events;
    struct run *run = watcher->data;
    for (int number; (number = signals_next(watcher->fd));)
        if (!is_ignored(run, number))
            take_signal(run, number);
}

static bool watch_signals(struct run *run, struct error *error)
{
    /* The last four are only kept from stopping or killing pxrun: the call fails instead. */
    static const int watched[] = {SIGINT,   SIGTERM, SIGQUIT, SIGUSR1, SIGUSR2, SIGALRM,
                                  SIGWINCH, SIGPIPE, SIGXFSZ, SIGTTIN, SIGTTOU};
    sigset_t set;
    sigemptyset(&set);
    for (size_t i = 0; i < LENGTH_OF(watched); i++)
        sigaddset(&set, watched[i]);
    for (int number = 1; number < NSIG; number++)
        if (is_ignored(run, number))
            sigaddset(&set, number);
    struct sigaction hangup;
    if (sigaction(SIGHUP, NULL, &hangup) < 0 || hangup.sa_handler != SIG_IGN) /* as by nohup */
        sigaddset(&set, SIGHUP);
    const int fd = signals_open(&set);
    if (fd < 0)
        return fail_errno(error, "cannot watch for signals");
    ev_io_init(&run->signals, on_signal, fd, EV_READ);
    ev_init(&run->impatience, on_impatience);
    run->signals.data = run->impatience.data = run;
    ev_io_start(run->loop, &run->signals);
    return true;
}

static bool submit(struct run *run, const struct job *job, struct error *error)
{
    static const struct connection_handlers handlers = {on_message, on_error};
    if (!world_describe(run->options, &run->submission, &run->files, error) ||
        !watch_signals(run, error))
        return false;
    if (run->options->pty && !run->submission.launch.pty)
        printer_note(run->printer, NOTE_REMARK,
                     "--pty has no effect, because standard input is no terminal");
    const struct message request = {CLIENT_RUN, .submission = run->submission};
    run->connection = connection_open(run->loop, job, run->printer, &request, &handlers, run);
    return true;
}

int run_step(struct ev_loop *loop, const struct options *options, const struct job *job)
{
    static const struct printer_handlers handlers = {on_written, on_write_failed};
    struct run run = {.loop = loop, .options = options, .input = STDIN_FILENO, .status = NO_STATUS};
    run.printer = printer_create(loop, options, &handlers, &run);
    struct error error;
    if (submit(&run, job, &error))
        ev_run(loop, 0);
    else
        on_error(&run, &error);
    finish(&run, STATUS_FAILED);
    terminal_restore();
    printer_set_raw(run.printer, false);
    if (run.step && !run_script(&run, "--epilog", run.epilog, &error))
        printer_note(run.printer, NOTE_ERROR, "%s", error.text);
    printer_destroy(run.printer);
    ev_io_stop(loop, &run.signals);
    ev_timer_stop(loop, &run.impatience);
    free(run.epilog);
    submission_free(&run.submission);
    strings_free(&run.script_environment);
    return run.status;
}
