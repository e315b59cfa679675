/* A single step: one client command, with the caller's streams, terminal and signals. It adds what
 * only the client can know to the status: output that it could not write, and input that it could
 * not read.
 *
 * Nothing here waits outside the loop, so a signal is heard in every state. */
#include "launcher/client/run.h"

#include "common/memory.h"
#include "common/number.h"
#include "common/process.h"
#include "launcher/client/client_command.h"
#include "launcher/client/feeder.h"
#include "launcher/client/log_file.h"
#include "launcher/client/mpir.h"
#include "launcher/client/signals.h"
#include "launcher/client/submission.h"
#include "launcher/client/terminal.h"
#include "launcher/records/step_record.h"
#include "launcher/slurm/no_kill.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* Seconds that the hub may be silent before the step has started. */
enum { SHORTEST_IMMEDIATE_SILENCE = 3, SILENCE_BEYOND_TIME_LIMIT = 10 };

/* A FIFO cannot be watched for its first reader. */
static const double FIFO_RETRY_SECONDS = 0.02;
enum { FIFO_TRIES_BEFORE_NOTE = 100 };

struct run {
    struct ev_loop *loop;
    const struct options *options;
    const struct job *job;
    struct submission submission;
    struct client_files files; /* those that are yet to be opened */
    struct client_command command;
    struct printer *printer;
    struct signal_watch *signals;
    struct hub_connection *connection;
    struct feeder *feeder;
    struct log_file *log;
    int input;
    off_t input_start;

    bool appends;
    unsigned fifo_tries;
    ev_timer fifo_retry, time_limit;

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

static bool has_tasks(const struct run *run)
{
    return run->command.state == COMMAND_RUNNING;
}

static int status_from_hub(const struct run *run)
{
    const struct client_command *command = &run->command;
    const int status = (int)command->result.status;
    if (command->result.gave_up_waiting)
        return status_from("SLURM_EXIT_IMMEDIATE", status);
    if (!client_command_has_started(command) && (command->own_failure || status == STATUS_FAILED))
        return status_of_failure();
    return status;
}

static void report_interruption(const struct run *run)
{
    char *label = xstrdup(run->submission.label);
    make_printable(label);
    printer_note(run->printer, NOTE_ERROR,
                 "step %" PRIu64 " (%.80s) was interrupted, and has ended with status %d",
                 run->command.step.number, label, run->status);
    free(label);
}

static void check_input(struct run *run)
{
    const int cause = run->feeder ? feeder_error(run->feeder) : 0;
    if (!cause)
        return;
    struct error error;
    fail(&error, "cannot read the input, so the tasks got only a part of it: %s", strerror(cause));
    printer_note(run->printer, NOTE_ERROR, "%s", error.text);
    client_command_fail(&run->command, error.text);
    run->status = MAX(run->status, STATUS_FAILED);
}

static void on_finished(void *owner)
{
    struct run *run = owner;
    if (run->command.connection) {
        run->status = status_from_hub(run);
        if (run->ending_signal == SIGINT)
            report_interruption(run);
    }
    check_input(run);
    ev_timer_stop(run->loop, &run->fifo_retry);
    ev_timer_stop(run->loop, &run->time_limit);
    feeder_destroy(run->feeder);
    run->feeder = NULL;
    mpir_stop();
    hub_connection_close(run->connection);
    run->connection = run->command.connection = NULL;
    ev_break(run->loop, EVBREAK_ALL);
}

static void on_over(void *owner)
{
    const struct run *run = owner;
    ev_break(run->loop, EVBREAK_ALL);
}

static void leave_hub(struct run *run, int status)
{
    run->status = status;
    client_command_abandon(&run->command);
}

static void on_error(void *owner, const struct error *error)
{
    struct run *run = owner;
    printer_note(run->printer, NOTE_ERROR, "%s", error->text);
    if (run->ending_signal)
        leave_hub(run, STATUS_SIGNALLED + run->ending_signal);
    else if (run->command.state == COMMAND_WAITING && run->options->immediate)
        leave_hub(run, status_from("SLURM_EXIT_IMMEDIATE", status_of_error(error)));
    else
        leave_hub(run, status_of_error(error));
}

static void on_credited(void *owner, size_t bytes)
{
    struct run *run = owner;
    client_command_credit(&run->command, bytes);
}

/* As for any program in a pipeline, that is the end, and no error to speak of. */
static void on_reader_left(void *owner)
{
    struct run *run = owner;
    /* A signal to the whole pipeline ends the reader first, while the tasks save their work. */
    const struct client_signal kill_step = {SIGKILL, .ends_step = true, .for_lost_reader = true};
    if (has_tasks(run) && !run->ending_signal)
        client_command_signal(&run->command, &kill_step);
}

static bool open_input(struct run *run, struct error *error)
{
    char *path =
        client_file_path(run->files.input, &run->submission.launch, run->command.step.number);
    run->input = client_file_open_input(path, error);
    free(path);
    run->files.input = NULL;
    run->input_start = 0;
    return run->input >= 0;
}

static bool open_log(struct run *run, struct error *error)
{
    if (!run->options->log || run->log)
        return true;
    char *path =
        client_file_path(run->options->log, &run->submission.launch, run->command.step.number);
    run->log = log_file_open(path, RECORD_SHARED, run->printer, error);
    free(path);
    return run->log != NULL;
}

/* Returns false with no error if it will try again. */
static bool open_output(struct run *run, enum stream stream, struct error *error)
{
    char *path = client_file_path(run->files.output[stream], &run->submission.launch,
                                  run->command.step.number);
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
    if (opened &&
        client_files_make(&run->submission.launch, run->command.step.number, run->appends, &error))
        client_command_proceed(&run->command, &run->options->parts[0].argv);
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

static void on_placed(void *owner, const struct placed_step *placed)
{
    struct run *run = owner;
    note_acceptance(run);
    run->appends = placed->append;
    printer_end_progress(run->printer);
    open_files(run);
}

static void on_time_limit(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct run *run = timer->data;
    if (!run->ending_signal)
        time_limit_silence(0, &run->command.step, run->connection);
}

static void log_record(const struct run *run)
{
    if (!run->log)
        return;
    char *text = step_record_text(&run->command.record);
    log_file_append(run->log, text);
    free(text);
}

static void on_started(void *owner)
{
    struct run *run = owner;
    const struct launch *launch = &run->submission.launch;
    note_acceptance(run);
    log_record(run);
    printer_end_progress(run->printer);
    hub_connection_limit_silence(run->connection, 0, NULL);
    mpir_start(run->loop, run->connection, run->job->id, run->command.step.number);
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
        if (!plugin_option(launch, "node-check")) /* or the hub asks, once the nodes have passed */
            feeder_want(run->feeder);
    }
}

static void on_tries_again(void *owner)
{
    struct run *run = owner;
    log_record(run);
    schema_free(&step_record_schema, &run->command.record);
    ev_timer_stop(run->loop, &run->time_limit);
    hub_connection_limit_silence(run->connection, 0, NULL);
    mpir_stop();
    feeder_destroy(run->feeder);
    run->feeder = NULL;
    if (run->submission.policy.input_rewinds)
        lseek(run->input, run->input_start, SEEK_SET);
}

static void on_output(void *owner, const struct output_chunk *chunk)
{
    const struct run *run = owner;
    printer_output(run->printer, chunk);
}

static void on_message(void *owner, const struct message *message)
{
    struct run *run = owner;
    if (message->type == TELL_WANT_INPUT && run->feeder)
        feeder_want(run->feeder);
    else if (message->type == TELL_REFUSED)
        leave_hub(run, RUN_REFUSED);
    else
        client_command_receive(&run->command, message);
}

static void end_command(struct run *run, const struct client_signal *signal)
{
    const bool shortens_wait = !run->ending_signal || signal->number == SIGKILL;
    if (!run->ending_signal && signal->number == SIGINT && has_tasks(run))
        printer_note(run->printer, NOTE_WAITING,
                     "interrupt: the tasks have %u s to end (--kill-wait); one more kills them",
                     run->command.step.kill_wait);
    if (!run->ending_signal)
        run->ending_signal = signal->number;
    signal_limit_waits(signal, &run->command.step, run->printer,
                       shortens_wait ? run->connection : NULL);
    client_command_signal(&run->command, signal);
    if (run->command.state < COMMAND_RUNNING)
        leave_hub(run, STATUS_SIGNALLED + signal->number);
}

static void on_resized(void *owner)
{
    struct run *run = owner;
    struct message resize = {.type = CLIENT_RESIZE};
    terminal_size(&resize.size.rows, &resize.size.columns);
    if (run->submission.launch.pty)
        client_command_send(&run->command, &resize);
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

    client_command_signal(&run->command, signal);
    if (signal->number == SIGSTOP) {
        terminal_restore();
        if (run->connection)
            hub_connection_flush(run->connection);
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
    client_command_send(&run->command, &(struct message){.type = CLIENT_ASK_STATES});
    return true;
}

/* Nothing runs yet, so a command that has a bound of its own loses nothing by leaving. */
static void limit_silence_before_start(struct run *run)
{
    const struct options *options = run->options;
    if (options->immediate) {
        const unsigned seconds = MAX(options->immediate_wait, SHORTEST_IMMEDIATE_SILENCE);
        hub_connection_limit_silence(run->connection, seconds, "--immediate");
    } else if (options->time_limit) {
        const unsigned beyond = MIN(run->job->options.node_timeout, SILENCE_BEYOND_TIME_LIMIT);
        hub_connection_limit_silence(run->connection, options->time_limit + beyond, "--time");
    }
}

/* Each try is confirmed if it has input, so that none of the last try's reaches it. */
static void prepare_for_tries(struct run *run)
{
    struct policy *policy = &run->submission.policy;
    const enum route_kind input = run->submission.launch.input.kind;
    if (policy->retries == 0 && !plugin_option(&run->submission.launch, "node-check"))
        return;
    struct stat status;
    const bool is_known =
        run->files.input ? stat(run->files.input, &status) == 0 : fstat(STDIN_FILENO, &status) == 0;
    policy->input_rewinds = is_known ? S_ISREG(status.st_mode) : run->files.input != NULL;
    policy->confirm |= input == ROUTE_CLIENT || input == ROUTE_ONE_RANK;
    run->input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);

    uint64_t nodes = 1;
    number_parse(getenv("SLURM_JOB_NUM_NODES"), UINT32_MAX, &nodes);
    if (policy->retries > 0 && run->job->id && nodes > 1 && !run->options->quiet &&
        !slurm_job_shows_no_kill(run->job->id))
        printer_note(run->printer, NOTE_REMARK,
                     "pxrun finds no --no-kill among the job's options; without it Slurm ends the "
                     "job when a node fails, and --retries cannot use a spare");
}

static bool submit(struct run *run, struct error *error)
{
    static const struct signal_handlers signal_handlers = {on_signal, on_first_interrupt,
                                                           on_resized};
    static const struct hub_connection_handlers handlers = {on_message, on_error};
    if (!submission_build(run->options, &run->submission, &run->files, error))
        return false;
    run->submission.policy.returns_refusal = run->options->as_srun;
    prepare_for_tries(run);
    run->submission.launch.hold_tasks = mpir_is_debugged();
    if (run->options->log && (run->options->as_srun || client_file_is_per_step(run->options->log)))
        run->submission.policy.confirm = true;
    else if (!open_log(run, error))
        return false;
    run->signals = signal_watch_create(run->loop, run->options, &signal_handlers, run, error);
    if (!run->signals)
        return false;

    const struct message request = {CLIENT_RUN, .submission = run->submission};
    run->connection =
        hub_connection_open(run->loop, run->job, run->printer, &request, &handlers, run);
    run->command.connection = run->connection;
    limit_silence_before_start(run);
    return true;
}

static void on_amended(void *owner, const struct message *message)
{
    *(bool *)owner |= message->type == TELL_FINISHED;
}

static void on_not_amended(void *owner, const struct error *error)
{
    (void)error;
    *(bool *)owner = true;
}

/* A step is ok only once its output is written, and the hub has recorded it before that. */
static void settle_record(struct run *run)
{
    static const struct hub_connection_handlers handlers = {on_amended, on_not_amended};
    struct client_command *command = &run->command;
    if (printer_lost_bytes(run->printer) > 0)
        client_command_fail(command, "output was lost");
    const bool is_amended = client_command_settle_record(command);
    command->step.number = command->record.number; /* it may never have been placed */
    if (command->record.end_ms && open_log(run, &(struct error){0}))
        log_record(run);
    if (!is_amended || !run->submission.state_folder)
        return;
    const struct message amend = {CLIENT_AMEND,
                                  .amendment = {run->submission.state_folder, command->record}};
    bool is_over = false;
    struct hub_connection *connection =
        hub_connection_open(run->loop, run->job, run->printer, &amend, &handlers, &is_over);
    while (!is_over)
        ev_run(run->loop, EVRUN_ONCE);
    hub_connection_close(connection);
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
    static const struct client_command_handlers command_handlers = {
        on_placed, on_started, on_output, on_finished, on_over, on_tries_again};
    struct run run = {.loop = loop, .options = options, .job = job, .input = STDIN_FILENO};
    run.printer = printer_create(loop, options, &handlers, &run);
    run.command = (struct client_command){.loop = loop,
                                          .printer = run.printer,
                                          .options = options,
                                          .handlers = &command_handlers,
                                          .owner = &run};
    ev_init(&run.fifo_retry, on_fifo_retry);
    ev_init(&run.time_limit, on_time_limit);
    run.fifo_retry.data = run.time_limit.data = &run;

    sigset_t callers_mask;
    sigprocmask(SIG_BLOCK, NULL, &callers_mask);
    struct error error;
    const bool is_submitted = submit(&run, &error);
    if (!is_submitted && options->as_srun) {
        leave_hub(&run, RUN_REFUSED);
    } else if (!is_submitted) {
        printer_note(run.printer, NOTE_ERROR, "%s", error.text);
        leave_hub(&run, status_of_error(&error));
    }
    while (run.command.state < COMMAND_FINISHED)
        ev_run(loop, 0);
    printer_drain(run.printer);
    terminal_restore();
    printer_set_raw(run.printer, false);
    settle_record(&run);
    client_command_run_epilog(&run.command);
    while (run.command.state < COMMAND_OVER)
        ev_run(loop, 0);
    printer_drain(run.printer);

    const int status = final_status(&run);
    client_command_free(&run.command);
    log_file_close(run.log);
    signal_watch_destroy(run.signals);
    printer_destroy(run.printer);
    submission_free(&run.submission);
    if (status == RUN_REFUSED)
        sigprocmask(SIG_SETMASK, &callers_mask, NULL);
    return status;
}
