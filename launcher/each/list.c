/* The hub decides when and where a line runs, so the list only keeps it supplied: a window of lines
 * waits there, enough to fill any gap at once and to choose among. Nothing else is held, which is
 * why a list may be of any length.
 *
 * Events only change the state. Before the loop sleeps, `advance` acts on it. */
#include "launcher/each/list.h"

#include "common/log.h"
#include "common/memory.h"
#include "common/number.h"
#include "launcher/client/run.h"
#include "launcher/client/signals.h"
#include "launcher/each/backlog.h"
#include "launcher/each/placeholders.h"
#include "launcher/each/reporter.h"
#include "launcher/each/resume.h"
#include "launcher/records/progress.h"
#include "launcher/slurm/job_end.h"
#include "placement/model/allocation_json.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sysexits.h>

enum {
    SMALLEST_WINDOW = 64,
    LARGEST_WINDOW = 1024, /* each line in it has a copy of the environment */
    MAX_LOST_TRIES = 8,    /* more than that, and it is the line that brings nodes down */
    LINES_READ_IN_ONE_TURN = 10000,
};

static const double TICK_SECONDS = 0.5;

struct list {
    struct list_setup setup;
    const struct each_options *each;
    struct reporter reporter;
    struct attempts *attempts;
    struct job_end *job_end;
    bool knows_job; /* a hub has described it */
    struct hub_connection *connection;
    bool hub_is_ready;
    ev_prepare turn;
    ev_idle has_more_to_read;
    ev_timer tick;

    struct backlog backlog;
    size_t window;
    bool is_at_barrier, has_read_all;
    uint64_t lines_without_time;
    bool has_hopeless_line; /* one that could not be started */
    bool has_got_further;   /* a line has been tried, or been ok, for the first time */

    bool is_stopping;  /* no further line starts */
    int ending_signal; /* that the running ones have been sent */
    int status;        /* of whatever stopped the list; 0 if the counts decide */
    bool has_silence_limit;
};

static bool is_from_pipe(const struct list *list)
{
    return !source_is_file(reader_source(list->setup.reader));
}

/* `why` may be NULL if it has been said. */
static void stop(struct list *list, int status, const char *why)
{
    if (list->is_stopping)
        return;
    log_debug("the list is stopping");
    if (why)
        printer_note(list->setup.printer, NOTE_ERROR, "%s", why);
    list->is_stopping = true;
    list->status = status;
    attempts_withdraw_waiting(list->attempts);
}

static void disconnect(struct list *list)
{
    hub_connection_close(list->connection);
    list->connection = NULL;
    list->hub_is_ready = list->has_silence_limit = false;
    attempts_set_connection(list->attempts, NULL);
}

/* What the lines do */

static void stop_if_too_many_failed(struct list *list)
{
    const unsigned most = list->each->max_failures;
    if (most == 0 || list->reporter.progress.failed < most)
        return;
    char *why =
        xasprintf("%u line%s failed, so no more start (--max-failures)", most, plural(most));
    stop(list, STATUS_FAILED, why);
    free(why);
}

static enum time_left time_left_for(struct list *list, const struct line *line)
{
    const unsigned limit = line->shared->options->time_limit;
    return limit ? job_end_allows(list->job_end, limit) : TIME_IS_ENDLESS;
}

static bool on_may_start(void *owner, const struct line *line)
{
    struct list *list = owner;
    return !list->is_stopping && time_left_for(list, line) <= TIME_IS_ENOUGH;
}

static void on_started(void *owner, const struct line *line, const struct step_record *record)
{
    struct list *list = owner;
    list->has_got_further |= line->past.tries == 0;
    reporter_take_start(&list->reporter, line, record);
    reporter_take_load(&list->reporter, attempts_count(list->attempts));

    const unsigned limit = list->setup.options->time_limit;
    if (limit && !list->has_silence_limit) {
        time_limit_silence(limit, attempts_latest_start(list->attempts), list->connection);
        list->has_silence_limit = true;
    }
}

enum sequel {
    SEQUEL_NONE, /* the line counts, as ok or as failed */
    SEQUEL_RETRY,
    SEQUEL_REPEAT,   /* at no cost */
    SEQUEL_NEXT_RUN, /* the list is being ended, and that was not the line's fault */
};

static enum sequel sequel_of(const struct list *list, const struct line *line,
                             const struct outcome *outcome)
{
    const enum step_result result = outcome->record->result;
    if (outcome->kind == OUTCOME_ABANDONED)
        return SEQUEL_NEXT_RUN;
    if (outcome->kind == OUTCOME_REFUSED || result == RESULT_OK)
        return SEQUEL_NONE;
    if (list->ending_signal || printer_has_lost_reader(list->setup.printer) ||
        result == RESULT_INTERRUPTED)
        return SEQUEL_NEXT_RUN;
    if (result == RESULT_LOST && line->lost_tries < MAX_LOST_TRIES)
        return SEQUEL_REPEAT;
    const bool has_tries_left = line->failed_tries < line->shared->options->retries;
    if (result != RESULT_CANCELLED && has_tries_left && !list->is_stopping)
        return SEQUEL_RETRY;
    return SEQUEL_NONE;
}

static void complain(const struct list *list, const struct line *line,
                     const struct outcome *outcome, enum sequel sequel)
{
    const struct strings *complaints = outcome->complaints;
    for (size_t i = 0; sequel != SEQUEL_NEXT_RUN && i < complaints->count; i++) {
        struct buffer text = {0};
        buffer_printf(&text, "%s", complaints->items[i]);
        const bool is_last = i + 1 == complaints->count;
        if (is_last && sequel == SEQUEL_RETRY)
            buffer_printf(&text, "; retry %u of %u follows", line->failed_tries + 1,
                          line->shared->options->retries);
        else if (is_last && sequel == SEQUEL_REPEAT)
            buffer_printf(&text, "; it will run again");
        reporter_complain(&list->reporter, line, buffer_text(&text));
        buffer_free(&text);
    }
}

static void on_ended(void *owner, struct line *line, const struct outcome *outcome)
{
    struct list *list = owner;
    if (outcome->kind == OUTCOME_WITHDRAWN) {
        backlog_put_back(&list->backlog, line);
        return;
    }
    const enum sequel sequel = sequel_of(list, line, outcome);
    const bool has_run = outcome->kind == OUTCOME_RAN;
    list->has_hopeless_line |= outcome->kind == OUTCOME_REFUSED;
    list->has_got_further |=
        has_run && outcome->record->result == RESULT_OK && !line->past.has_been_ok;
    complain(list, line, outcome, sequel);
    reporter_take_end(&list->reporter, line, outcome, sequel != SEQUEL_NONE);
    reporter_take_load(&list->reporter, attempts_count(list->attempts));

    const struct strings *complaints = outcome->complaints;
    if (has_run && outcome->record->result == RESULT_INTERRUPTED)
        stop(list, 0, "Slurm is ending the job's tasks, so no more lines start");
    else if (outcome->kind == OUTCOME_ABANDONED)
        stop(list, 0, complaints->count > 0 ? complaints->items[complaints->count - 1] : NULL);
    stop_if_too_many_failed(list);

    if (sequel != SEQUEL_RETRY && sequel != SEQUEL_REPEAT) {
        line_destroy(line);
        return;
    }
    line->failed_tries += sequel == SEQUEL_RETRY;
    line->lost_tries += sequel == SEQUEL_REPEAT;
    free(line->failed_on);
    const struct step_record *record = outcome->record;
    line->failed_on = xstrdup(record->failed_node ? record->failed_node : record->nodes);
    backlog_put_back(&list->backlog, line);
}

/* Signals */

static void end_lines(struct list *list, const struct client_signal *signal)
{
    char *why = xasprintf("the list got signal %d (%s), so no more lines start", signal->number,
                          strsignal(signal->number));
    stop(list, 0, why);
    free(why);
    if (!list->ending_signal)
        list->ending_signal = signal->number;
    signal_limit_waits(signal, attempts_latest_start(list->attempts), list->setup.printer,
                       list->connection);
    attempts_signal(list->attempts, signal);
    list->has_silence_limit = true;
}

static void heed_warning(struct list *list, int number)
{
    char *why = xasprintf("Slurm has sent the job signal %d (%s), so no more lines start", number,
                          strsignal(number));
    stop(list, 0, why);
    free(why);
}

static void on_signal(void *owner, const struct client_signal *signal)
{
    struct list *list = owner;
    if (signal->ends_step) {
        end_lines(list, signal);
        return;
    }
    if (signal->from_slurm)
        heed_warning(list, signal->number);
    if (signal->number == SIGSTOP)
        attempts_withdraw_waiting(list->attempts);
    attempts_signal(list->attempts, signal);
    if (signal->number == SIGSTOP && list->connection) {
        printer_end_progress(list->setup.printer);
        hub_connection_flush(list->connection);
    }
}

static bool on_first_interrupt(void *owner)
{
    struct list *list = owner;
    if (attempts_count(list->attempts).running == 0)
        return false;
    reporter_print_progress(&list->reporter, NOTE_ERROR);
    printer_note(list->setup.printer, NOTE_ERROR, "interrupt: one more within 1 s ends the list");
    return true;
}

/* The hub */

static bool check_against_job(const struct list *list, struct allocation *allocation,
                              struct error *error)
{
    /* A node that is lost now may be back when the line's turn comes. */
    for (size_t i = 0; i < allocation->node_count; i++)
        allocation->nodes[i].lost = false;
    if (list->setup.counts.some_have_options)
        return check_sizes(list->setup.reader, allocation, error);
    const bool may_have_options =
        is_from_pipe(list) && list->setup.options->parts[0].argv.count == 0;
    return may_have_options || check_default_size(list->setup.reader, allocation, error);
}

static void take_allocation(struct list *list, const char *text)
{
    struct error error;
    json_t *json = json_loads(text, 0, NULL);
    struct allocation *allocation = allocation_from_json(json, &error);
    json_decref(json);
    if (allocation && check_against_job(list, allocation, &error)) {
        uint64_t cpus = 0;
        for (size_t i = 0; i < allocation->node_count; i++)
            cpus += (uint64_t)hwloc_bitmap_weight(allocation->nodes[i].held.cpus);
        list->window = MIN(SMALLEST_WINDOW + cpus, LARGEST_WINDOW);
        list->knows_job = true;
        reporter_begin(&list->reporter, cpus);
    } else {
        stop(list, status_of_error(&error), error.text);
    }
    allocation_destroy(allocation);
}

/* Submitting the same script again will not cure a job whose agents never started. */
static void lose_hub(struct list *list, const char *why)
{
    stop(list, list->knows_job ? 0 : status_of_error(&(struct error){.status = STATUS_FAILED}),
         why);
    disconnect(list);
}

static void on_message(void *owner, const struct message *message)
{
    struct list *list = owner;
    if (message->type == TELL_JSON) {
        if (!list->knows_job)
            take_allocation(list, message->text.text);
        list->hub_is_ready = true;
        reporter_tick(&list->reporter, list->connection);
    } else if (message->type == TELL_FINISHED && message->result.status != 0) {
        lose_hub(list, NULL);
    } else if (message->type == TELL_CANCELLED) {
        if (message->client_signal.ends_step)
            stop(list, STATUS_FAILED, "the list was cancelled by pxrun --cancel");
        on_signal(list, &message->client_signal);
    } else if (message->type == TELL_WARNED) {
        heed_warning(list, message->client_signal.number);
    }
}

static void on_connection_ended(void *owner, const struct error *error)
{
    struct list *list = owner;
    printer_note(list->setup.printer, NOTE_ERROR, "%s", error->text);
    lose_hub(list, NULL);
}

static void on_line_message(void *owner, uint32_t id, const struct message *message)
{
    const struct list *list = owner;
    attempts_receive(list->attempts, id, message);
}

/* A hub makes way for another when its step numbers are used up, or to start the agents afresh. The
 * next one is not called until there is a line for it. */
static void on_dropped(void *owner)
{
    struct list *list = owner;
    if (list->hub_is_ready)
        disconnect(list);
}

static void connect_to_hub(struct list *list)
{
    static const struct hub_connection_handlers handlers = {on_message, on_connection_ended};
    static const struct command_handlers line_handlers = {on_line_message, on_dropped};
    const struct list_setup *setup = &list->setup;
    list->connection =
        hub_connection_open(setup->loop, setup->job, setup->printer,
                            &(struct message){.type = CLIENT_DESCRIBE}, &handlers, list);
    hub_connection_carry_commands(list->connection, &line_handlers);
    attempts_set_connection(list->attempts, list->connection);
}

/* Keeping the hub supplied */

/* Returns false if there is no use in trying again in this turn. */
static bool read_line(struct list *list)
{
    struct list_progress *progress = &list->reporter.progress;
    struct line *line;
    struct error error;
    const enum reading reading = reader_next(list->setup.reader, &line, &error);
    if (is_from_pipe(list)) {
        progress->lines += line || reading == READ_SKIPPED_LINE;
        progress->ok += reading == READ_SKIPPED_LINE;
        progress->skipped += reading == READ_SKIPPED_LINE;
    }
    switch (reading) {
    case READ_LINE:
        backlog_add(&list->backlog, line);
        break;
    case READ_BAD_LINE:
        reporter_take_bad_line(&list->reporter, line, error.text);
        line_destroy(line);
        stop_if_too_many_failed(list);
        break;
    case READ_BARRIER:
        list->is_at_barrier = true;
        break;
    case READ_END:
        list->has_read_all = true;
        progress->may_grow = false;
        break;
    case READ_FAILURE:
        stop(list, error.status == STATUS_USAGE ? STATUS_USAGE : 0, error.text);
        break;
    case READ_SKIPPED_LINE:
    case READ_WAITING:
        break;
    }
    return reading != READ_WAITING || backlog_admit_tried(&list->backlog);
}

static bool pass_barrier(struct list *list)
{
    if (attempts_count(list->attempts).all > 0)
        return false;
    if (list->lines_without_time > 0 || list->has_hopeless_line)
        stop(list, list->lines_without_time > 0 ? 0 : STATUS_FAILED,
             "some lines above a wait have not run, so none below it starts");
    list->is_at_barrier = false;
    return true;
}

static void turn_away(struct list *list, struct line *line)
{
    const bool all_are_alike = line->program->count > 0;
    if (job_end_never_allows(list->job_end, line->shared->options->time_limit)) {
        reporter_take_bad_line(&list->reporter, line,
                               "its time limit is not under the whole job's, so no such job can "
                               "run it; give the line a smaller -t, or the job a larger one");
        list->has_hopeless_line = true;
        if (all_are_alike)
            stop(list, STATUS_FAILED, NULL);
    } else if (list->lines_without_time++ == 0) {
        reporter_complain(&list->reporter, line,
                          "its time limit would pass the job's end, so it is left for a later job, "
                          "as are all others like it");
    }
    if (all_are_alike)
        stop(list, 0, NULL);
    line_destroy(line);
}

/* Left to itself, the hub runs ahead of the client. A line that must ask starts only when the ends
 * before it are counted and logged. */
static bool needs_permission(const struct list *list, enum time_left time_left)
{
    return list->setup.log || list->each->max_failures > 0 || time_left == TIME_IS_ENOUGH;
}

static bool submit_first_pending(struct list *list)
{
    const struct attempt_counts counts = attempts_count(list->attempts);
    const unsigned most = list->each->max_running;
    if (!list->hub_is_ready || counts.all - counts.running >= list->window ||
        (most && counts.all >= most))
        return false;
    struct line *line = backlog_first(&list->backlog);
    const enum time_left time_left = time_left_for(list, line);
    if (time_left == TIME_IS_BEING_ASKED)
        return false;

    backlog_remove_first(&list->backlog);
    if (time_left == TIME_IS_SHORT) {
        turn_away(list, line);
        return true;
    }
    attempts_submit(list->attempts, line, needs_permission(list, time_left));
    return true;
}

/* Returns false if there is nothing to do but wait. */
static bool take_one_step(struct list *list)
{
    /* A file is read once more, to be checked against the job, so it must not have been begun. */
    const bool awaits_job = !list->knows_job && !is_from_pipe(list);
    if (backlog_first(&list->backlog) || awaits_job) {
        if (!list->connection)
            connect_to_hub(list);
        return !awaits_job && submit_first_pending(list);
    }
    if ((list->is_at_barrier || list->has_read_all) && backlog_admit_tried(&list->backlog))
        return true;
    if (list->is_at_barrier)
        return pass_barrier(list);
    return !list->has_read_all && read_line(list);
}

static bool is_over(const struct list *list)
{
    return attempts_count(list->attempts).all == 0 &&
           (list->is_stopping || (list->has_read_all && backlog_is_empty(&list->backlog)));
}

static void advance(struct ev_loop *loop, ev_prepare *watcher, int events)
{
    (void)events;
    struct list *list = watcher->data;
    attempts_advance(list->attempts);
    const struct error *fault = attempts_fault(list->attempts);
    if (fault)
        stop(list, status_of_error(fault), fault->text);
    if (log_file_has_failed(list->setup.log))
        stop(list, STATUS_FAILED, "no more lines start, since the log would not have them");
    if (printer_has_lost_reader(list->setup.printer) && !list->ending_signal) {
        stop(list, STATUS_SIGNALLED + SIGPIPE, NULL);
        list->ending_signal = SIGPIPE;
        attempts_signal(list->attempts, &(struct client_signal){SIGKILL, .ends_step = true});
    }

    /* Skipping the lines of an endless pipe must not make pxrun deaf. */
    unsigned steps = 0;
    while (!list->is_stopping && steps < LINES_READ_IN_ONE_TURN && take_one_step(list))
        steps++;
    if (steps == LINES_READ_IN_ONE_TURN)
        ev_idle_start(loop, &list->has_more_to_read);
    if (is_over(list))
        ev_break(loop, EVBREAK_ALL);
}

static void on_more_to_read(struct ev_loop *loop, ev_idle *watcher, int events)
{
    (void)events;
    ev_idle_stop(loop, watcher);
}

static void on_tick(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct list *list = timer->data;
    log_file_check(list->setup.log);
    reporter_tick(&list->reporter, list->hub_is_ready ? list->connection : NULL);
}

static void run_lines(struct list *list)
{
    struct ev_loop *loop = list->setup.loop;
    ev_prepare_init(&list->turn, advance);
    ev_set_priority(&list->turn, EV_MINPRI + 1); /* before the connection writes */
    ev_idle_init(&list->has_more_to_read, on_more_to_read);
    ev_timer_init(&list->tick, on_tick, TICK_SECONDS, TICK_SECONDS);
    list->turn.data = list->tick.data = list;
    ev_now_update(loop);
    ev_prepare_start(loop, &list->turn);
    ev_timer_start(loop, &list->tick);
    reporter_tick(&list->reporter, NULL);
    while (!is_over(list))
        ev_run(loop, 0);
    ev_prepare_stop(loop, &list->turn);
    ev_idle_stop(loop, &list->has_more_to_read);
    ev_timer_stop(loop, &list->tick);

    disconnect(list);
    backlog_free(&list->backlog);
    log_file_check(list->setup.log);
}

static bool has_lines_left(const struct list *list)
{
    const struct list_progress *progress = &list->reporter.progress;
    return list->status == 0 && (progress->may_grow || progress_lines_left(progress) > 0);
}

/* A script submits itself again on status 75, which must come to an end. But Ctrl-C is a person's.
 */
static bool would_get_further(const struct list *list)
{
    return (list->has_got_further || list->ending_signal == SIGINT) &&
           !log_file_has_failed(list->setup.log);
}

static void advise(const struct list *list)
{
    const struct list_source *source = reader_source(list->setup.reader);
    if (source_was_edited(source))
        printer_note(list->setup.printer, NOTE_REMARK,
                     "%s was edited while it ran; the changes count only in the next run",
                     source_name(source));
    if (!has_lines_left(list))
        return;
    if (!would_get_further(list))
        printer_note(
            list->setup.printer, NOTE_ERROR,
            "no line was tried or finished for the first time, so the status is 1 and not 75; "
            "unless the lines go on from checkpoints, give those that are left more time");
    else if (!list->setup.log)
        printer_note(list->setup.printer, NOTE_REMARK,
                     "with --log=FILE --resume, the same command would go on where it stopped");
}

static int final_status(const struct list *list)
{
    if (list->status != 0)
        return list->status;
    if (has_lines_left(list))
        return would_get_further(list) ? EX_TEMPFAIL : STATUS_FAILED;
    const bool has_lost =
        log_file_has_failed(list->setup.log) || printer_lost_bytes(list->setup.printer) > 0;
    return list->reporter.progress.failed > 0 || has_lost ? STATUS_FAILED : 0;
}

static struct list_progress first_progress(const struct list_setup *setup)
{
    const struct list_source *source = reader_source(setup->reader);
    const char *name = setup->options->job_name;
    return (struct list_progress){
        .name = xstrdup(name && !has_placeholder(name) ? name : source_name(source)),
        .file = xstrdup(source_name(source)),
        .lines = setup->counts.lines,
        .may_grow = !source_is_file(source),
        .ok = setup->counts.skipped,
        .skipped = setup->counts.skipped};
}

int list_run(const struct list_setup *setup)
{
    static const struct signal_handlers signal_handlers = {on_signal, on_first_interrupt, NULL};
    static const struct attempt_handlers handlers = {on_may_start, on_started, on_ended};
    const struct options *options = setup->options;
    struct list list = {
        .setup = *setup,
        .each = &options->each,
        .reporter = {.options = options,
                     .printer = setup->printer,
                     .log = setup->log,
                     .run = setup->log ? run_describe(options, setup->log_path) : NULL,
                     .progress = first_progress(setup)},
        .job_end = job_end_create(setup->loop, setup->job->id)};
    backlog_init(&list.backlog);
    struct line_files *files =
        line_files_create(options, setup->printer, setup->began,
                          (const char *[]){options->each.file, setup->log_path, NULL});
    list.attempts = attempts_create(setup->loop, options, files, setup->printer, &handlers, &list);
    list.has_read_all = !is_from_pipe(&list) && setup->counts.skipped == setup->counts.lines;

    struct error error;
    struct signal_watch *signals =
        signal_watch_create(setup->loop, options, &signal_handlers, &list, &error);
    if (!signals)
        stop(&list, status_of_error(&error), error.text);
    run_lines(&list);

    /* As for any program in a pipeline, a reader that has had enough is nothing to speak of. */
    const bool is_silent = list.ending_signal == SIGPIPE || (!list.knows_job && list.status != 0);
    reporter_conclude(&list.reporter, !is_silent);
    advise(&list);
    printer_drain(setup->printer);
    const int status = final_status(&list);

    signal_watch_destroy(signals);
    attempts_destroy(list.attempts);
    line_files_destroy(files);
    progress_free(&list.reporter.progress);
    job_end_destroy(list.job_end);
    return status;
}
