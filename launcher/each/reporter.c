#include "launcher/each/reporter.h"

#include "common/memory.h"
#include "common/process.h"
#include "launcher/client/terminal.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static const double SECONDS_BETWEEN_LINES = 60;
static const double SECONDS_BETWEEN_RECORDS = 10;

static void update(struct reporter *reporter)
{
    struct progress *progress = &reporter->progress;
    if (progress->job_cpus == 0)
        return;
    const double seconds = monotonic_seconds() - reporter->began;
    const double busy_cpus = MIN(progress->busy_cpus, (double)progress->job_cpus);
    reporter->cpu_seconds += busy_cpus * (seconds - progress->seconds);
    progress->seconds = seconds;
}

static void log_progress(struct reporter *reporter)
{
    list_log_append_progress(reporter->log, &reporter->progress);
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
    reporter->progress.busy_cpus = (double)counts.cpus;
    reporter->has_news_for_log = true;
}

void reporter_take_start(struct reporter *reporter, const struct line *line, const json_t *record)
{
    reporter->progress.running++;
    if (!reporter->log)
        return;
    json_t *own = line_record(line, record);
    list_log_append(reporter->log, own);
    json_decref(own);
}

void reporter_complain(const struct reporter *reporter, const struct line *line, const char *text)
{
    printer_note(reporter->printer, NOTE_ERROR, "%s:%" PRIu64 ": %s", reporter->progress.file,
                 line->number, text);
}

void reporter_take_end(struct reporter *reporter, const struct line *line,
                       const struct outcome *outcome, bool will_run_again)
{
    const bool is_ok = outcome->kind == OUTCOME_OK;
    reporter->progress.running -= outcome->nodes != NULL;
    reporter->progress.ok += is_ok;
    if (!outcome->record || (is_ok && !reporter->log))
        return;

    json_t *record = line_record(line, outcome->record);
    if (!is_ok) {
        json_object_set_new(record, "again", json_boolean(will_run_again));
        json_object_set_new(record, "stderr", json_from_bytes(outcome->error_tail));
    }
    if (!is_ok && !will_run_again)
        progress_count_failure(&reporter->progress, record);
    list_log_append(reporter->log, record);
    json_decref(record);
}

void reporter_take_bad_line(struct reporter *reporter, const struct line *line, const char *why)
{
    reporter_complain(reporter, line, why);
    json_t *failure = json_pack("{s:s, s:o}", "state", "failed", "failure", json_from_bytes(why));
    const struct outcome outcome = {.kind = OUTCOME_REFUSED, .record = failure, .error_tail = ""};
    reporter_take_end(reporter, line, &outcome, false);
    json_decref(failure);
}

static void print_with(const struct reporter *reporter, enum note_kind kind, const char *more)
{
    char *text = progress_text(&reporter->progress);
    printer_note(reporter->printer, kind, "%s: %s%s", reporter->progress.name, text, more);
    free(text);
}

void reporter_print_progress(struct reporter *reporter, enum note_kind kind)
{
    update(reporter);
    print_with(reporter, kind, "");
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
        print_with(reporter, NOTE_WAITING, "");
    }
}

static void tell_hub(const struct reporter *reporter, struct connection *connection)
{
    json_t *json = progress_to_json(&reporter->progress);
    char *text = must(json_dumps(json, JSON_COMPACT));
    connection_send(connection, &(struct message){CLIENT_PROGRESS, .text = {text}});
    free(text);
    json_decref(json);
}

void reporter_tick(struct reporter *reporter, struct connection *connection)
{
    const double now = monotonic_seconds();
    update(reporter);
    if (connection)
        tell_hub(reporter, connection);
    if (reporter->progress.job_cpus > 0)
        show(reporter, now);

    /* A reader of the log can count its lines' records, but only this tells of a pipe's lines. */
    const struct progress *progress = &reporter->progress;
    const bool pipe_has_ended = reporter->may_have_grown && !progress->may_grow;
    reporter->may_have_grown = progress->may_grow;
    if (reporter->next_record_at == 0 || pipe_has_ended ||
        (reporter->has_news_for_log && now >= reporter->next_record_at))
        log_progress(reporter);
}

void reporter_conclude(struct reporter *reporter, bool prints_summary)
{
    struct progress *progress = &reporter->progress;
    update(reporter);
    progress->state = LIST_ENDED;
    if (progress->seconds > 0)
        progress->busy_cpus = reporter->cpu_seconds / progress->seconds;
    log_progress(reporter);

    const bool is_all_ok = progress->ok == progress->lines && !progress->may_grow;
    char *failures = progress_failures_text(progress);
    if (prints_summary)
        print_with(reporter, is_all_ok ? NOTE_WAITING : NOTE_ERROR, failures);
    free(failures);
    json_decref(progress->failures);
    progress->failures = NULL;
}
