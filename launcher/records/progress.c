#include "launcher/records/progress.h"

#include "launcher/records/file.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MAX_FAILURES_KEPT = 5, LONGEST_TEXT_KEPT = 200 };

static const char *const state_names[LIST_STATE_COUNT] = {"running", "ended", "killed"};

static const char *text_at(const json_t *object, const char *key)
{
    const char *text = json_string_value(json_object_get(object, key));
    return text ? text : "";
}

static uint64_t count_at(const json_t *object, const char *key)
{
    return (uint64_t)MAX(json_integer_value(json_object_get(object, key)), 0);
}

void progress_count_failure(struct list_progress *progress, const struct line_failure *failure)
{
    progress->failed++;
    if (progress->failure_count == MAX_FAILURES_KEPT)
        return;
    progress->failures =
        xreallocarray(progress->failures, progress->failure_count + 1, sizeof *failure);
    progress->failures[progress->failure_count++] = (struct line_failure){
        failure->line, xstrndup(failure->text, LONGEST_TEXT_KEPT),
        xstrdup(failure->failure ? failure->failure : ""), xstrdup(failure->error_tail)};
}

void progress_free(struct list_progress *progress)
{
    schema_free(&list_progress_schema, progress);
}

uint64_t progress_lines_left(const struct list_progress *progress)
{
    return progress->lines - MIN(progress->ok + progress->failed, progress->lines);
}

/* A running line is taken to be half done. */
double progress_seconds_left(const struct list_progress *progress)
{
    const uint64_t done_now = progress->ok + progress->failed - progress->skipped;
    if (progress->state != LIST_RUNNING || progress->may_grow || done_now == 0)
        return -1;
    const double half_done = (double)MIN(progress->running, done_now) / 2;
    const double left = MAX((double)progress_lines_left(progress) - half_done, 0);
    return (double)progress->milliseconds / 1e3 * left / ((double)done_now + half_done);
}

static void set_count(json_t *object, const char *key, uint64_t count)
{
    json_object_set_new(object, key, json_integer((json_int_t)count));
}

static json_t *failures_to_json(const struct list_progress *progress)
{
    json_t *list = must(json_array());
    for (size_t i = 0; i < progress->failure_count; i++) {
        const struct line_failure *failure = &progress->failures[i];
        json_array_append_new(list,
                              json_pack("{s:I, s:o, s:o, s:o}", "line", (json_int_t)failure->line,
                                        "text", json_from_bytes(failure->text), "failure",
                                        json_from_bytes(failure->failure), "stderr",
                                        json_from_bytes(failure->error_tail)));
    }
    return list;
}

json_t *progress_to_json(const struct list_progress *progress, json_t *json)
{
    json_object_set_new(json, "list", json_from_bytes(progress->name));
    json_object_set_new(json, "file", json_from_bytes(progress->file));
    json_object_set_new(json, "state", json_string(state_names[progress->state]));
    set_count(json, "lines", progress->lines);
    json_object_set_new(json, "may_grow", json_boolean(progress->may_grow));
    set_count(json, "ok", progress->ok);
    set_count(json, "skipped", progress->skipped);
    set_count(json, "failed", progress->failed);
    set_count(json, "running", progress->running);
    set_count(json, "seconds", (progress->milliseconds + 500) / 1000);
    const double left = progress_seconds_left(progress);
    json_object_set_new(json, "seconds_left",
                        left < 0 ? json_null() : json_integer((json_int_t)left));
    set_count(json, "job_cpus", progress->job_cpus);
    json_object_set_new(json, "busy_cpus", json_real((double)progress->busy_millicpus / 1e3));
    json_object_set_new(json, "failures", failures_to_json(progress));
    return json;
}

json_t *progress_to_row(const struct list_progress *progress)
{
    json_t *json = progress_to_json(progress, must(json_object()));
    json_t *name = json_object_get(json, "list");
    return json_pack("{s:n, s:s, s:O, s:O, s:I, s:n, s:O, s:n, s:n, s:[s, O], s:o}", "step",
                     "state", state_names[progress->state], "name", name, "label", name, "tasks",
                     (json_int_t)progress->running, "nodes", "seconds",
                     json_object_get(json, "seconds"), "inside", "waits_for", "command", "--each",
                     json_object_get(json, "file"), "list", json);
}

/* The record of a line has the same keys. */
static void count_failure_from_json(struct list_progress *progress, const json_t *json)
{
    progress_count_failure(progress, &(struct line_failure){count_at(json, "line"),
                                                            (char *)text_at(json, "text"),
                                                            (char *)text_at(json, "failure"),
                                                            (char *)text_at(json, "stderr")});
}

struct list_progress progress_from_json(const json_t *json)
{
    const double busy_cpus = json_number_value(json_object_get(json, "busy_cpus"));
    struct list_progress progress = {
        .name = xstrdup(text_at(json, "list")),
        .file = xstrdup(text_at(json, "file")),
        .lines = count_at(json, "lines"),
        .may_grow = json_is_true(json_object_get(json, "may_grow")),
        .ok = count_at(json, "ok"),
        .skipped = MIN(count_at(json, "skipped"), count_at(json, "ok")),
        .running = count_at(json, "running"),
        .milliseconds = 1000 * count_at(json, "seconds"),
        .job_cpus = count_at(json, "job_cpus"),
        .busy_millicpus = (uint64_t)(1e3 * MIN(MAX(busy_cpus, 0), UINT32_MAX))};
    for (enum list_state state = 0; state < LIST_STATE_COUNT; state++)
        if (strcmp(text_at(json, "state"), state_names[state]) == 0)
            progress.state = state;
    const json_t *failures = json_object_get(json, "failures");
    for (size_t i = 0; i < json_array_size(failures); i++)
        count_failure_from_json(&progress, json_array_get(failures, i));
    progress.failed = count_at(json, "failed");
    return progress;
}

/* Keeps the latest record of progress, and those of lines since then, each with its NUL. */
static void keep_latest(void *kept, const char *record)
{
    struct buffer *records = kept;
    const bool is_of_line = record_find_value(record, RECORD_KEY("line_id")) != NULL;
    const bool is_progress = !is_of_line && record_find_value(record, RECORD_KEY("list"));
    if (is_progress)
        records->length = 0;
    if (is_progress || (is_of_line && records->length > 0))
        buffer_append(records, record, strlen(record) + 1);
}

static void count_line_record(struct list_progress *progress, const json_t *record)
{
    const char *state = text_at(record, "state");
    const uint64_t millicpus = 1000 * count_at(record, "cpus");
    if (!*state)
        return;
    if (strcmp(state, "running") == 0) {
        progress->running++;
        progress->busy_millicpus += millicpus;
        return;
    }
    progress->busy_millicpus -= MIN(millicpus, progress->busy_millicpus);
    if (json_is_string(json_object_get(record, "nodes")) && progress->running > 0)
        progress->running--;
    if (strcmp(state, "ok") == 0)
        progress->ok++;
    else if (!json_is_true(json_object_get(record, "again")))
        count_failure_from_json(progress, record);
}

static void bring_up_to_date(struct list_progress *progress, const struct buffer *records)
{
    const char *end = records->data + records->length;
    for (const char *next = records->data; (next += strlen(next) + 1) < end;) {
        json_t *record = json_loads(next, 0, NULL);
        count_line_record(progress, record);
        json_decref(record);
    }
    progress->lines = MAX(progress->lines, progress->ok + progress->failed + progress->running);
}

bool progress_from_log(const char *path, struct list_progress *progress)
{
    const bool is_being_written = records_are_being_written(path);
    struct buffer records = {0};
    json_t *latest = NULL;
    if (records_read(path, keep_latest, &records, &(struct error){0}) && records.length > 0)
        latest = json_loads(records.data, 0, NULL);
    const bool is_of_list = json_is_string(json_object_get(latest, "list"));
    if (is_of_list) {
        *progress = progress_from_json(latest);
        bring_up_to_date(progress, &records);
        const uint64_t now = (uint64_t)time(NULL), then = count_at(latest, "time");
        if (progress->state == LIST_RUNNING && is_being_written)
            progress->milliseconds += 1000 * (now - MIN(then, now));
        else if (progress->state == LIST_RUNNING)
            progress->state = LIST_KILLED;
    }
    json_decref(latest);
    buffer_free(&records);
    return is_of_list;
}
