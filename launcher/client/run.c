/* The hub runs the step and decides how it ends. The client prepares what must happen on its own
 * host, carries the streams and the signals, and adds what only it can know to the status: output
 * that it could not write, and input that it could not read.
 *
 * Nothing here waits outside the loop, so a signal is heard in every state. */
#include "launcher/client/run.h"

#include "common/log.h"
#include "common/memory.h"
#include "common/number.h"
#include "common/process.h"
#include "launcher/client/feeder.h"
#include "launcher/client/log_file.h"
#include "launcher/client/scripts.h"
#include "launcher/client/signals.h"
#include "launcher/client/submission.h"
#include "launcher/client/terminal.h"
#include "launcher/inspect/mpir.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Seconds that the hub may be silent before the step has started. */
enum { SHORTEST_IMMEDIATE_SILENCE = 3, SILENCE_BEYOND_TIME_LIMIT = 10 };

/* A FIFO cannot be watched for its first reader. */
static const double FIFO_RETRY_SECONDS = 0.02;
enum { FIFO_TRIES_BEFORE_NOTE = 100 };

enum run_state {
    RUN_WAITING,
    RUN_OPENING_FILES, /* this and the next only after TELL_PLACED */
    RUN_IN_PROLOG,
    RUN_RUNNING,
    RUN_ENDING,   /* the tasks have been told to end */
    RUN_DRAINING, /* the step is over, and output may wait for its reader */
    RUN_IN_EPILOG,
    RUN_DONE,
};

struct run {
    struct ev_loop *loop;
    const struct options *options;
    const struct job *job;
    struct submission submission;
    struct client_files files; /* those that are yet to be opened */
    struct printer *printer;
    struct signal_watch *signals;
    struct connection *connection;
    struct scripts *scripts;
    struct feeder *feeder;
    struct log_file *log;
    int input;

    enum run_state state;
    struct started_step step;
    bool appends;
    unsigned fifo_tries;
    ev_timer fifo_retry, time_limit;
    size_t unconfirmed; /* output that is credited, and that the hub has not been told of */

    int status;
    int ending_signal;
    bool is_accepted;
};

static int status_from(const char *variable, int otherwise)
{
    uint64_t status = (uint64_t)otherwise;
    number_parse(getenv(variable), UINT8_MAX, &status);
    return (int)status;
}

int status_of_error(const struct error *error)
{
    if (error->status == STATUS_FAILED)
        return status_from("SLURM_EXIT_ERROR", STATUS_FAILED);
    return (int)error->status;
}

static int status_of_failure(void)
{
    return status_of_error(&(struct error){.status = STATUS_FAILED});
}

static void set_state(struct run *run, enum run_state state)
{
    static const char *const names[] = {"waiting", "opening files", "in the prolog", "running",
                                        "ending",  "draining",      "in the epilog", "done"};
    log_debug("the command is %s", names[state]);
    run->state = state;
}

static bool has_tasks(const struct run *run)
{
    return run->state == RUN_RUNNING || run->state == RUN_ENDING;
}

static void send_message(struct run *run, const struct message *message)
{
    if (run->connection)
        connection_send(run->connection, message);
}

static void send_signal(struct run *run, const struct client_signal *signal)
{
    send_message(run, &(struct message){CLIENT_SIGNAL, .client_signal = *signal});
}

static void finish(struct run *run, int status)
{
    run->status = status;
    const int input_error = run->feeder ? feeder_error(run->feeder) : 0;
    if (input_error) {
        printer_note(run->printer, NOTE_ERROR,
                     "cannot read the input, so the tasks got only a part of it: %s",
                     strerror(input_error));
        run->status = MAX(status, STATUS_FAILED);
    }
    set_state(run, RUN_DRAINING);
    ev_timer_stop(run->loop, &run->fifo_retry);
    ev_timer_stop(run->loop, &run->time_limit);
    feeder_destroy(run->feeder);
    run->feeder = NULL;
    mpir_stop();
    connection_close(run->connection);
    run->connection = NULL;
    ev_break(run->loop, EVBREAK_ALL);
}

static void on_error(void *owner, const struct error *error)
{
    struct run *run = owner;
    printer_note(run->printer, NOTE_ERROR, "%s", error->text);
    if (run->ending_signal)
        finish(run, STATUS_SIGNALLED + run->ending_signal);
    else if (run->state == RUN_WAITING && run->options->immediate)
        finish(run, status_from("SLURM_EXIT_IMMEDIATE", status_of_error(error)));
    else
        finish(run, status_of_error(error));
}

static void on_credited(void *owner, size_t bytes)
{
    struct run *run = owner;
    run->unconfirmed += bytes;
    if (run->unconfirmed >= WRITTEN_BATCH) {
        send_message(run, &(struct message){CLIENT_WRITTEN, .count = {(uint32_t)run->unconfirmed}});
        run->unconfirmed = 0;
    }
}

/* As for any program in a pipeline, that is the end, and no error to speak of. */
static void on_reader_left(void *owner)
{
    struct run *run = owner;
    /* A signal to the whole pipeline ends the reader first, while the tasks save their work. */
    if (run->state == RUN_RUNNING)
        send_signal(run, &(struct client_signal){
                             .number = SIGKILL, .ends_step = true, .for_lost_reader = true});
}

static void follow_prolog(struct run *run, enum script_state prolog)
{
    if (prolog == SCRIPT_RUNNING) {
        if (run->state != RUN_IN_PROLOG)
            set_state(run, RUN_IN_PROLOG);
    } else if (prolog == SCRIPT_FAILED) {
        finish(run, status_of_failure());
    } else {
        set_state(run, RUN_WAITING);
        send_message(run, &(struct message){.type = CLIENT_PROCEED});
    }
}

static bool open_input(struct run *run, struct error *error)
{
    char *path = client_file_path(run->files.input, &run->submission.launch, run->step.number);
    run->input = client_file_open_input(path, error);
    free(path);
    run->files.input = NULL;
    return run->input >= 0;
}

static bool open_log(struct run *run, struct error *error)
{
    if (!run->options->log || run->log)
        return true;
    char *path = client_file_path(run->options->log, &run->submission.launch, run->step.number);
    run->log = log_file_open(path, RECORD_SHARED, run->printer, error);
    free(path);
    return run->log != NULL;
}

/* Returns false with no error if it will try again. */
static bool open_output(struct run *run, enum stream stream, struct error *error)
{
    char *path =
        client_file_path(run->files.output[stream], &run->submission.launch, run->step.number);
    const int fd = client_file_open_output(path, run->appends, error);
    if (fd >= 0) {
        printer_redirect(run->printer, stream, fd, path);
        run->files.output[stream] = NULL;
    } else if (errno == ENXIO) {
        if (++run->fifo_tries == FIFO_TRIES_BEFORE_NOTE)
            printer_note(run->printer, NOTE_WAITING, "waiting for a reader to open the FIFO %s",
                         path);
        ev_timer_set(&run->fifo_retry, FIFO_RETRY_SECONDS, 0);
        ev_timer_start(run->loop, &run->fifo_retry);
    }
    free(path);
    return fd >= 0;
}

/* Their names may hold the step's number, so this waits until the step is placed. */
static void open_files(struct run *run)
{
    struct error error;
    bool opened = open_log(run, &error) && (!run->files.input || open_input(run, &error));
    for (enum stream stream = 0; opened && stream < STREAM_COUNT; stream++)
        opened = !run->files.output[stream] || open_output(run, stream, &error);
    if (opened)
        follow_prolog(run, scripts_start(run->scripts, SCRIPT_PROLOG));
    else if (!ev_is_active(&run->fifo_retry))
        on_error(run, &error);
}

static void on_fifo_retry(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    open_files(timer->data);
}

/* Under the name srun, nothing is said until it is certain that the step is pxrun's to run. */
static void note_acceptance(struct run *run)
{
    const struct strings *notes = &run->options->notes;
    for (size_t i = 0; run->options->as_srun && !run->is_accepted && i < notes->count; i++)
        printer_note(run->printer, NOTE_REMARK, "%s", notes->items[i]);
    if (run->options->pty && !run->submission.launch.pty && !run->is_accepted)
        printer_note(run->printer, NOTE_REMARK,
                     "--pty has no effect, because standard input is no terminal");
    run->is_accepted = true;
}

static void take_placed(struct run *run, const struct placed_step *placed)
{
    note_acceptance(run);
    set_state(run, RUN_OPENING_FILES);
    run->step.number = placed->number;
    run->appends = placed->append;
    scripts_destroy(run->scripts);
    run->scripts = scripts_create(placed, run->options, &run->options->parts[0].argv, run->printer);
    printer_end_progress(run->printer);
    open_files(run);
}

/* The hub keeps the time limit, on the job's clock. This is only for a hub that cannot. */
static void on_time_limit(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct run *run = timer->data;
    const struct client_signal hubs_own = {.number = SIGTERM};
    if (run->state == RUN_RUNNING)
        connection_limit_silence(run->connection, signal_silence_limit(&hubs_own, &run->step),
                                 "--time, then --kill-wait and --node-timeout");
}

static void take_started(struct run *run, const struct started_step *started)
{
    const struct launch *launch = &run->submission.launch;
    note_acceptance(run);
    run->step = *started;
    set_state(run, RUN_RUNNING);
    printer_end_progress(run->printer);
    connection_limit_silence(run->connection, 0, NULL);
    mpir_start(run->loop, run->connection, run->job->id, started->number);
    if (run->options->time_limit) {
        ev_timer_set(&run->time_limit, run->options->time_limit, 0);
        ev_timer_start(run->loop, &run->time_limit);
    }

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
    else if (!has_tasks(run) && status == STATUS_FAILED)
        status = status_of_failure();
    if (run->ending_signal == SIGINT) {
        char *label = xstrdup(run->submission.label);
        make_printable(label);
        printer_note(run->printer, NOTE_ERROR,
                     "step %" PRIu64 " (%.80s) was interrupted, and has ended with status %d",
                     run->step.number, label, status);
        free(label);
    }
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
    else if (message->type == TELL_RECORD && run->log)
        log_file_append(run->log, message->text.text);
    else if (message->type == TELL_REFUSED)
        finish(run, RUN_REFUSED);
    else if (message->type == TELL_FINISHED)
        take_finished(run, &message->result);
}

static void end_command(struct run *run, const struct client_signal *signal)
{
    if (!run->ending_signal)
        run->ending_signal = signal->number;
    printer_limit_stalls(run->printer, signal_stall_limit(signal, run->step.kill_wait));
    /* At the job's end, Slurm signals the scripts itself. */
    if (!signal->from_slurm)
        scripts_signal(run->scripts, signal->number);
    send_signal(run, signal);

    if (run->state < RUN_RUNNING) {
        finish(run, STATUS_SIGNALLED + signal->number);
    } else if (run->state == RUN_RUNNING || (has_tasks(run) && signal->number == SIGKILL)) {
        set_state(run, RUN_ENDING);
        connection_limit_silence(run->connection, signal_silence_limit(signal, &run->step),
                                 "the tasks are killed as soon as the hub goes on");
    }
}

static void on_resized(void *owner)
{
    struct run *run = owner;
    struct message resize = {.type = CLIENT_RESIZE};
    terminal_size(&resize.size.rows, &resize.size.columns);
    if (run->submission.launch.pty)
        send_message(run, &resize);
}

static void on_signal(void *owner, const struct client_signal *signal)
{
    struct run *run = owner;
    if (signal->ends_step) {
        end_command(run, signal);
        return;
    }
    /* With -X, Ctrl-C is the tasks' to deal with, if there are any. */
    if (signal->number == SIGINT && !has_tasks(run)) {
        end_command(run, &(struct client_signal){.number = SIGINT,
                                                 .ends_step = true,
                                                 .from_slurm = signal->from_slurm});
        return;
    }

    send_signal(run, signal);
    if (signal->number == SIGSTOP) {
        terminal_restore();
        if (run->connection)
            connection_flush(run->connection);
    } else if (signal->number == SIGCONT && has_tasks(run) && run->submission.launch.pty) {
        terminal_make_raw();
        on_resized(run);
    }
}

static bool on_first_interrupt(void *owner)
{
    struct run *run = owner;
    if (!has_tasks(run))
        return false;
    printer_note(run->printer, NOTE_ERROR, "interrupt: one more within 1 s ends the step");
    send_message(run, &(struct message){.type = CLIENT_ASK_STATES});
    return true;
}

static void on_child_ended(void *owner)
{
    struct run *run = owner;
    if (run->state == RUN_IN_PROLOG) {
        follow_prolog(run, scripts_poll(run->scripts));
    } else if (run->state == RUN_IN_EPILOG && scripts_poll(run->scripts) != SCRIPT_RUNNING) {
        set_state(run, RUN_DONE);
        ev_break(run->loop, EVBREAK_ALL);
    }
}

/* Nothing runs yet, so a command that has a bound of its own loses nothing by leaving. */
static void limit_silence_before_start(struct run *run)
{
    const struct options *options = run->options;
    if (options->immediate) {
        const unsigned seconds = MAX(options->immediate_wait, SHORTEST_IMMEDIATE_SILENCE);
        connection_limit_silence(run->connection, seconds, "--immediate");
    } else if (options->time_limit) {
        const unsigned beyond = MIN(run->job->options.node_timeout, SILENCE_BEYOND_TIME_LIMIT);
        connection_limit_silence(run->connection, options->time_limit + beyond, "--time");
    }
}

static bool submit(struct run *run, struct error *error)
{
    static const struct signal_handlers signal_handlers = {on_signal, on_first_interrupt,
                                                           on_resized, on_child_ended};
    static const struct connection_handlers handlers = {on_message, on_error};
    if (!submission_build(run->options, &run->submission, &run->files, error))
        return false;
    run->submission.policy.returns_refusal = run->options->as_srun;
    run->submission.launch.hold_tasks = mpir_is_debugged();
    if (run->options->log && (run->options->as_srun || client_file_is_per_step(run->options->log)))
        run->submission.policy.confirm = true;
    else if (!open_log(run, error))
        return false;
    run->signals = signal_watch_create(run->loop, run->options, &signal_handlers, run, error);
    if (!run->signals)
        return false;

    const struct message request = {CLIENT_RUN, .submission = run->submission};
    run->connection = connection_open(run->loop, run->job, run->printer, &request, &handlers, run);
    limit_silence_before_start(run);
    return true;
}

static void run_epilog(struct run *run)
{
    if (scripts_start(run->scripts, SCRIPT_EPILOG) != SCRIPT_RUNNING)
        return;
    set_state(run, RUN_IN_EPILOG);
    while (run->state == RUN_IN_EPILOG)
        ev_run(run->loop, 0);
}

static int final_status(const struct run *run)
{
    if (printer_has_lost_reader(run->printer) && !run->ending_signal)
        return STATUS_SIGNALLED + SIGPIPE;
    const bool has_lost = printer_lost_bytes(run->printer) > 0 || log_file_has_failed(run->log);
    if (run->status != 0 || !has_lost)
        return run->status;
    return run->ending_signal ? STATUS_SIGNALLED + run->ending_signal : STATUS_FAILED;
}

int run_step(struct ev_loop *loop, const struct options *options, const struct job *job)
{
    static const struct printer_handlers handlers = {on_credited, on_reader_left};
    struct run run = {.loop = loop, .options = options, .job = job, .input = STDIN_FILENO};
    run.printer = printer_create(loop, options, &handlers, &run);
    ev_init(&run.fifo_retry, on_fifo_retry);
    ev_init(&run.time_limit, on_time_limit);
    run.fifo_retry.data = run.time_limit.data = &run;

    sigset_t callers_mask;
    sigprocmask(SIG_BLOCK, NULL, &callers_mask);
    struct error error;
    const bool is_submitted = submit(&run, &error);
    if (!is_submitted && options->as_srun) {
        finish(&run, RUN_REFUSED);
    } else if (!is_submitted) {
        printer_note(run.printer, NOTE_ERROR, "%s", error.text);
        finish(&run, status_of_error(&error));
    }
    while (run.state < RUN_DRAINING)
        ev_run(loop, 0);
    printer_drain(run.printer);
    terminal_restore();
    printer_set_raw(run.printer, false);
    run_epilog(&run);
    printer_drain(run.printer);

    const int status = final_status(&run);
    scripts_destroy(run.scripts);
    log_file_close(run.log);
    signal_watch_destroy(run.signals);
    printer_destroy(run.printer);
    submission_free(&run.submission);
    if (status == RUN_REFUSED)
        sigprocmask(SIG_SETMASK, &callers_mask, NULL);
    return status;
}
