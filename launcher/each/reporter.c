#include "launcher/each/reporter.h"

#include "common/memory.h"
#include "common/process.h"
#include "launcher/client/terminal.h"
#include "launcher/records/progress.h"
#include "launcher/records/step_record.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

static const double SECONDS_BETWEEN_LINES = 60;
static const double SECONDS_BETWEEN_RECORDS = 10;

static void update(struct reporter *reporter)
{
    struct list_progress *progress = &reporter->progress;
    if (progress->job_cpus == 0)
        return;
    const uint64_t now = (uint64_t)(1e3 * (monotonic_seconds() - reporter->began));
    const double busy_cpus =
        MIN((double)progress->busy_millicpus / 1e3, (double)progress->job_cpus);
    reporter->cpu_seconds += busy_cpus * (double)(now - progress->milliseconds) / 1e3;
    progress->milliseconds = now;
}

/* Releases the record. */
static void append_to_log(const struct reporter *reporter, json_t *record)
{
    char *text = record_text(record);
    log_file_append(reporter->log, text);
    free(text);
    json_decref(record);
}

/* A line's record is its step's, with more keys. */
static json_t *start_line_record(const struct line *line)
{
    char id[LINE_ID_SIZE];
    line_id_format(line->id, id);
    json_t *record = record_create();
    json_object_set_new(record, "line", json_integer((json_int_t)line->number));
    json_object_set_new(record, "line_id", json_string(id));
    json_object_set_new(record, "try", json_integer(line->failed_tries + 1));
    json_object_set_new(record, "text", json_from_bytes(line->text));
    return record;
}

static void log_progress(struct reporter *reporter)
{
    if (reporter->log) {
        json_t *record = progress_to_json(&reporter->progress, record_create());
        json_object_set_new(record, "time", json_integer(time(NULL)));
        if (reporter->run)
            json_object_set_new(record, "run", reporter->run);
        reporter->run = NULL;
        append_to_log(reporter, record);
    }
    reporter->next_record_at = monotonic_seconds() + SECONDS_BETWEEN_RECORDS;
    reporter->has_news_for_log = false;
}

void reporter_begin(struct reporter *reporter, uint64_t job_cpus)
{
    reporter->progress.job_cpus = job_cpus;
    reporter->began = monotonic_seconds();
    reporter->next_line_at = reporter->began + SECONDS_BETWEEN_LINES;
    printer_end_progress(reporter->printer);
    log_progress(reporter);
}

void reporter_take_load(struct reporter *reporter, struct attempt_counts counts)
{
    update(reporter);
    reporter->progress.busy_millicpus = 1000 * counts.cpus;
    reporter->has_news_for_log = true;
}

void reporter_take_start(struct reporter *reporter, const struct line *line,
                         const struct step_record *record)
{
    reporter->progress.running++;
    if (reporter->log)
        append_to_log(reporter, step_record_to_json(record, start_line_record(line)));
}

void reporter_complain(const struct reporter *reporter, const struct line *line, const char *text)
{
    printer_note(reporter->printer, NOTE_ERROR, "%s:%" PRIu64 ": %s", reporter->progress.file,
                 line->number, text);
}

void reporter_take_end(struct reporter *reporter, const struct line *line,
                       const struct outcome *outcome, bool will_run_again)
{
    const struct step_record *record = outcome->record;
    const bool is_ok = outcome->kind == OUTCOME_RAN && record->result == RESULT_OK;
    reporter->progress.running -= record->backend != NULL;
    reporter->progress.ok += is_ok;
    if (!is_ok && !will_run_again)
        progress_count_failure(
            &reporter->progress,
            &(struct line_failure){line->number, line->text,
                                   record->failure && *record->failure
                                       ? record->failure
                                       : (char *)step_result_name(record->result),
                                   (char *)outcome->error_tail});
    if (!reporter->log || !record->end_ms)
        return;
    json_t *json = step_record_to_json(record, start_line_record(line));
    if (!is_ok) {
        json_object_set_new(json, "again", json_boolean(will_run_again));
        json_object_set_new(json, "stderr", json_from_bytes(outcome->error_tail));
    }
    append_to_log(reporter, json);
}

void reporter_take_bad_line(struct reporter *reporter, const struct line *line, const char *why)
{
    reporter_complain(reporter, line, why);
    progress_count_failure(&reporter->progress,
                           &(struct line_failure){line->number, line->text, (char *)why, ""});
    if (!reporter->log)
        return;
    json_t *json = start_line_record(line);
    json_object_set_new(json, "state", json_string(step_result_name(RESULT_FAILED)));
    json_object_set_new(json, "failure", json_from_bytes(why));
    json_object_set_new(json, "again", json_false());
    json_object_set_new(json, "stderr", json_string(""));
    append_to_log(reporter, json);
}

void reporter_print_progress(struct reporter *reporter, enum note_kind kind)
{
    update(reporter);
    char *text = progress_text(&reporter->progress);
    printer_note(reporter->printer, kind, "%s: %s", reporter->progress.name, text);
    free(text);
}

static unsigned width_for_bar(const struct reporter *reporter)
{
    const char *terminal = getenv("TERM");
    const bool is_dumb = terminal && strcmp(terminal, "dumb") == 0;
    return reporter->options->quiet || is_dumb ? 0 : terminal_error_width();
}

static void show(struct reporter *reporter, double now)
{
    const unsigned width = width_for_bar(reporter);
    if (width > 0) {
        char *bar = progress_bar(&reporter->progress, width);
        printer_show_progress(reporter->printer, bar);
        free(bar);
    } else if (now >= reporter->next_line_at) {
        reporter->next_line_at = now + SECONDS_BETWEEN_LINES;
        reporter_print_progress(reporter, NOTE_WAITING);
    }
}

void reporter_tick(struct reporter *reporter, struct hub_connection *connection)
{
    const double now = monotonic_seconds();
    update(reporter);
    if (connection)
        hub_connection_send(connection,
                            &(struct message){CLIENT_PROGRESS, .list = reporter->progress});
    if (reporter->progress.job_cpus > 0)
        show(reporter, now);

    /* A reader of the log can count its lines' records, but only this tells of a pipe's lines. */
    const struct list_progress *progress = &reporter->progress;
    const bool pipe_has_ended = reporter->may_have_grown && !progress->may_grow;
    reporter->may_have_grown = progress->may_grow;
    const bool is_due =
        pipe_has_ended || (reporter->has_news_for_log && now >= reporter->next_record_at);
    if (reporter->next_record_at == 0 || (progress->job_cpus > 0 && is_due))
        log_progress(reporter);
}

void reporter_conclude(struct reporter *reporter, bool prints_summary)
{
    struct list_progress *progress = &reporter->progress;
    update(reporter);
    progress->state = LIST_ENDED;
    if (progress->milliseconds > 0)
        progress->busy_millicpus =
            (uint64_t)(1e6 * reporter->cpu_seconds / (double)progress->milliseconds);
    log_progress(reporter);

    const bool is_all_ok = progress->ok == progress->lines && !progress->may_grow;
    char *summary = progress_summary(progress);
    if (prints_summary)
        printer_note(reporter->printer, is_all_ok ? NOTE_WAITING : NOTE_ERROR, "%s", summary);
    free(summary);
}
