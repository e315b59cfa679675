/* A step has a record of its start, and later one of its end, which replaces it. Steps stand in a
 * queue from the first until they and all before them have ended, so memory stays small unless one
 * step spans many others. What has no end when the file does still runs if the hub says so, or if
 * the file's writer lives. Otherwise its job ended before a record could be written. */
#include "launcher/records/step_history.h"

#include "common/memory.h"
#include "launcher/records/file.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Seconds by which the hub's clock and this host's may differ, with the time of its answer. */
enum { CLOCK_ALLOWANCE = 60 };

struct reading {
    const struct step_history *history;
    void (*visit)(void *context, json_t *step);
    void *context;
    json_t *queue;   /* by key_of, in order of insertion */
    json_t *recent;  /* likewise: the hub's, until the file shows them too */
    json_t *amended; /* likewise: later records of ends, which replace the first */
    time_t now;
};

/* Jobs may share a log, and a requeued job numbers its steps anew. The caller frees the key. */
static char *key_of(const json_t *record)
{
    const char *job = json_string_value(json_object_get(record, "job"));
    return xasprintf("%s %" JSON_INTEGER_FORMAT " %.3f", job ? job : "",
                     json_integer_value(json_object_get(record, "step")),
                     json_number_value(json_object_get(record, "start")));
}

static bool has_ended(const json_t *record)
{
    return json_object_get(record, "end") != NULL;
}

/* The index among the live steps, or SIZE_MAX. */
static size_t find_live(const struct reading *reading, const json_t *record)
{
    const json_t *live = reading->history->live;
    const double start = json_number_value(json_object_get(record, "start"));
    for (size_t i = 0; i < json_array_size(live); i++) {
        const json_t *step = json_array_get(live, i);
        const double seconds = json_number_value(json_object_get(step, "seconds"));
        if (json_equal(json_object_get(step, "step"), json_object_get(record, "step")) &&
            start > (double)reading->now - seconds - CLOCK_ALLOWANCE)
            return i;
    }
    return SIZE_MAX;
}

static void give(const struct reading *reading, json_t *record)
{
    json_object_del(record, "pxrun");
    json_object_del(record, "amends");
    reading->visit(reading->context, record);
}

static void give_ended(const struct reading *reading, json_t *record)
{
    if (!reading->history->with_ended)
        return;
    /* It may have ended between the hub's answer and now. */
    if (json_number_value(json_object_get(record, "end")) >
        (double)(reading->now - CLOCK_ALLOWANCE))
        json_array_remove(reading->history->live, find_live(reading, record));
    give(reading, record);
}

static void give_unended(const struct reading *reading, json_t *record, bool writer_lives)
{
    if (find_live(reading, record) != SIZE_MAX)
        return;
    if (writer_lives) {
        const double start = json_number_value(json_object_get(record, "start"));
        const double seconds = MAX((double)reading->now - start, 0);
        json_object_set_new(record, "seconds", json_integer((json_int_t)seconds));
        /* The hub shows a list as one row. */
        if (reading->history->with_ended || !reading->history->live)
            give(reading, record);
    } else if (reading->history->with_ended) {
        static const char *const unknown[] = {"end", "status", "cpu_seconds", "max_rss_mib",
                                              "max_rss_rank"};
        for (size_t i = 0; i < LENGTH_OF(unknown); i++)
            if (!json_object_get(record, unknown[i]))
                json_object_set_new(record, unknown[i], json_null());
        json_object_set_new(record, "seconds", json_null());
        json_object_set_new(record, "state", json_string("interrupted"));
        json_object_set_new(record, "failure", json_string("its end was never recorded"));
        give(reading, record);
    }
}

static void give_those_due(struct reading *reading)
{
    for (void *first; (first = json_object_iter(reading->queue));) {
        json_t *record = json_object_iter_value(first);
        if (!has_ended(record))
            return;
        give_ended(reading, record);
        json_object_del(reading->queue, json_object_iter_key(first));
    }
}

static bool is_wanted(const struct reading *reading, const json_t *record)
{
    const char *wanted = reading->history->only_job;
    const char *job = json_string_value(json_object_get(record, "job"));
    return json_is_integer(json_object_get(record, "step")) && !json_object_get(record, "list") &&
           (!wanted || (job && strcmp(job, wanted) == 0));
}

static void take_line(void *context, const char *line)
{
    struct reading *reading = context;
    json_t *record = json_loads(line, JSON_DISABLE_EOF_CHECK, NULL);
    if (is_wanted(reading, record)) {
        char *key = key_of(record);
        json_t *amended = has_ended(record) ? json_object_get(reading->amended, key) : NULL;
        if (has_ended(record))
            json_object_del(reading->recent, key);
        if (!json_object_get(record, "amends"))
            json_object_set(reading->queue, key, amended ? amended : record);
        free(key);
        give_those_due(reading);
    }
    json_decref(record);
}

static void keep_by_key(json_t *records, json_t *record)
{
    char *key = key_of(record);
    json_object_set(records, key, record);
    free(key);
}

static void keep_if_amendment(void *amended, const char *line)
{
    json_t *record = record_find_value(line, RECORD_KEY("amends"))
                         ? json_loads(line, JSON_DISABLE_EOF_CHECK, NULL)
                         : NULL;
    if (record)
        keep_by_key(amended, record);
    json_decref(record);
}

bool step_history_visit(const struct step_history *history,
                        void (*visit)(void *context, json_t *step), void *context,
                        struct error *error)
{
    struct reading reading = {history, visit, context, .now = time(NULL)};
    reading.amended = must(json_object());
    if (history->path && !records_read(history->path, keep_if_amendment, reading.amended, error)) {
        json_decref(reading.amended);
        return false;
    }

    reading.queue = must(json_object());
    reading.recent = must(json_object());
    for (size_t i = 0; i < json_array_size(history->recent); i++) {
        json_t *record = json_array_get(history->recent, i);
        keep_by_key(reading.recent, record);
        if (json_object_get(record, "amends"))
            keep_by_key(reading.amended, record);
    }
    const bool writer_lives = history->path && records_are_being_written(history->path);
    const bool is_read = !history->path || records_read(history->path, take_line, &reading, error);
    json_object_update(reading.queue, reading.recent);

    const char *key;
    json_t *record;
    json_object_foreach(reading.queue, key, record)
    {
        if (has_ended(record))
            give_ended(&reading, record);
        else
            give_unended(&reading, record, writer_lives);
    }
    for (size_t i = 0; i < json_array_size(history->live); i++)
        visit(context, json_array_get(history->live, i));
    json_decref(reading.queue);
    json_decref(reading.recent);
    json_decref(reading.amended);
    return is_read;
}
