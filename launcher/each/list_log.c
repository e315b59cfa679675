/* A log of a million lines has half a gigabyte, and parsing it all would take most of a minute. So
 * the readers here only search each record for the few keys that they need. That is safe: inside a
 * JSON string a quote has a backslash before it, so "key": cannot stand there. */
#include "launcher/each/list_log.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

json_t *line_record(const struct line *line, const json_t *step_record)
{
    char id[LINE_ID_SIZE];
    line_id_format(line->id, id);
    json_t *record = record_create();
    json_object_set_new(record, "line", json_integer((json_int_t)line->number));
    json_object_set_new(record, "line_id", json_string(id));
    json_object_set_new(record, "try", json_integer(line->failed_tries + 1));
    json_object_update(record, (json_t *)step_record);
    json_object_set_new(record, "text", json_from_bytes(line->text));
    return record;
}

void list_log_append(struct log_file *log, const json_t *record)
{
    if (!log)
        return;
    char *text = record_text(record);
    log_file_append(log, text);
    free(text);
}

void list_log_append_progress(struct log_file *log, const struct progress *progress)
{
    json_t *record = record_create(), *json = progress_to_json(progress);
    json_object_update(record, json);
    json_object_set_new(record, "time", json_integer(time(NULL)));
    list_log_append(log, record);
    json_decref(json);
    json_decref(record);
}

#define KEY(name) "\"" name "\":"

/* Where the key's value starts, or NULL. */
static const char *find_value(const char *record, const char *key)
{
    const char *found = strstr(record, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), " ") : NULL;
}

static void take_for_history(void *history, const char *record)
{
    const char *value = find_value(record, KEY("line_id"));
    struct line_id id;
    if (!value || *value != '"' || !line_id_scan(value + 1, &id))
        return;
    const char *state = find_value(record, KEY("state"));
    history_set_ok(history, id, state && starts_with(state, "\"ok\""));
}

bool list_log_read_history(const char *path, struct history *history, struct error *error)
{
    return records_read(path, take_for_history, history, error);
}

/* Keeps the latest record of progress, and those of lines since then, each with its NUL. */
static void take_for_progress(void *kept, const char *record)
{
    struct buffer *records = kept;
    const bool is_of_line = find_value(record, KEY("line_id")) != NULL;
    const bool is_progress = !is_of_line && find_value(record, KEY("list"));
    if (is_progress)
        records->length = 0;
    if (is_progress || (is_of_line && records->length > 0))
        buffer_append(records, record, strlen(record) + 1);
}

static void count_line_record(struct progress *progress, const json_t *record)
{
    const char *state = json_string_value(json_object_get(record, "state"));
    if (!state)
        return;
    const double cpus = json_number_value(json_object_get(record, "cpus"));
    progress->busy_cpus += strcmp(state, "running") == 0 ? cpus : -cpus;
    if (strcmp(state, "running") == 0) {
        progress->running++;
        return;
    }
    if (json_is_string(json_object_get(record, "nodes")) && progress->running > 0)
        progress->running--;
    if (strcmp(state, "ok") == 0)
        progress->ok++;
    else if (!json_is_true(json_object_get(record, "again")))
        progress_count_failure(progress, record);
}

static json_t *bring_up_to_date(const json_t *checkpoint, const struct buffer *records,
                                bool is_being_written)
{
    struct progress progress;
    const bool is_progress = progress_from_json(checkpoint, &progress);
    const char *end = records->data + records->length;
    for (const char *next = records->data; (next += strlen(next) + 1) < end;) {
        json_t *record = json_loads(next, 0, NULL);
        count_line_record(&progress, record);
        json_decref(record);
    }
    progress.lines = MAX(progress.lines, progress.ok + progress.failed + progress.running);

    const double age = (double)time(NULL) - json_number_value(json_object_get(checkpoint, "time"));
    if (progress.state == LIST_RUNNING && is_being_written)
        progress.seconds += MAX(age, 0);
    else if (progress.state == LIST_RUNNING)
        progress.state = LIST_KILLED;
    json_t *json = is_progress ? progress_to_json(&progress) : NULL;
    json_decref(progress.failures);
    return json;
}

json_t *list_progress_from_log(const char *path)
{
    const bool is_being_written = records_are_being_written(path);
    struct buffer records = {0};
    json_t *checkpoint = NULL;
    if (records_read(path, take_for_progress, &records, &(struct error){0}) && records.length > 0)
        checkpoint = json_loads(records.data, 0, NULL);
    json_t *json = checkpoint ? bring_up_to_date(checkpoint, &records, is_being_written) : NULL;
    json_decref(checkpoint);
    buffer_free(&records);
    return json;
}
