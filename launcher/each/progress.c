#include "launcher/each/progress.h"

#include "common/buffer.h"
#include "common/memory.h"
#include "common/number.h"
#include "common/strings.h"
#include "launcher/records/file.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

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

void progress_count_failure(struct progress *progress, const json_t *record)
{
    progress->failed++;
    if (json_array_size(progress->failures) == MAX_FAILURES_KEPT)
        return;
    if (!progress->failures)
        progress->failures = json_array();
    char *text = xstrndup(text_at(record, "text"), LONGEST_TEXT_KEPT);
    json_array_append_new(progress->failures,
                          json_pack("{s:O?, s:o, s:O?, s:O?}", "line",
                                    json_object_get(record, "line"), "text", json_from_bytes(text),
                                    "failure", json_object_get(record, "failure"), "stderr",
                                    json_object_get(record, "stderr")));
    free(text);
}

static uint64_t lines_left(const struct progress *progress)
{
    return progress->lines - MIN(progress->ok + progress->failed, progress->lines);
}

/* Negative if there is no telling. A running line is taken to be half done. */
static double seconds_left(const struct progress *progress)
{
    const uint64_t done_now = progress->ok + progress->failed - progress->skipped;
    if (progress->state != LIST_RUNNING || progress->may_grow || done_now == 0)
        return -1;
    const double half_done = (double)MIN(progress->running, done_now) / 2;
    const double left = MAX((double)lines_left(progress) - half_done, 0);
    return progress->seconds * left / ((double)done_now + half_done);
}

static unsigned busy_percent(const struct progress *progress)
{
    const double share = progress->busy_cpus / (double)MAX(progress->job_cpus, 1);
    return (unsigned)(100 * MAX(MIN(share, 1), 0) + 0.5);
}

static void set_count(json_t *object, const char *key, uint64_t count)
{
    json_object_set_new(object, key, json_integer((json_int_t)count));
}

json_t *progress_to_json(const struct progress *progress)
{
    json_t *json = must(json_object());
    json_object_set_new(json, "list", json_from_bytes(progress->name));
    json_object_set_new(json, "file", json_from_bytes(progress->file));
    json_object_set_new(json, "state", json_string(state_names[progress->state]));
    set_count(json, "lines", progress->lines);
    json_object_set_new(json, "may_grow", json_boolean(progress->may_grow));
    set_count(json, "ok", progress->ok);
    set_count(json, "skipped", progress->skipped);
    set_count(json, "failed", progress->failed);
    set_count(json, "running", progress->running);
    set_count(json, "seconds", (uint64_t)(progress->seconds + 0.5));
    const double left = seconds_left(progress);
    json_object_set_new(json, "seconds_left",
                        left < 0 ? json_null() : json_integer((json_int_t)left));
    set_count(json, "job_cpus", progress->job_cpus);
    json_object_set_new(json, "busy_cpus", json_real(progress->busy_cpus));
    json_object_set_new(json, "failures",
                        progress->failures ? json_copy(progress->failures) : json_array());
    return json;
}

bool progress_from_json(const json_t *json, struct progress *progress)
{
    json_t *failures = json_object_get(json, "failures");
    *progress =
        (struct progress){.name = text_at(json, "list"),
                          .file = text_at(json, "file"),
                          .lines = count_at(json, "lines"),
                          .may_grow = json_is_true(json_object_get(json, "may_grow")),
                          .ok = count_at(json, "ok"),
                          .skipped = MIN(count_at(json, "skipped"), count_at(json, "ok")),
                          .failed = count_at(json, "failed"),
                          .running = count_at(json, "running"),
                          .seconds = (double)count_at(json, "seconds"),
                          .job_cpus = count_at(json, "job_cpus"),
                          .busy_cpus = json_number_value(json_object_get(json, "busy_cpus")),
                          .failures = json_is_array(failures) ? json_copy(failures) : NULL};
    for (enum list_state state = 0; state < LIST_STATE_COUNT; state++)
        if (strcmp(text_at(json, "state"), state_names[state]) == 0)
            progress->state = state;
    return json_is_string(json_object_get(json, "list"));
}

static void append_duration(struct buffer *text, double seconds)
{
    const uint64_t whole = (uint64_t)MIN(seconds + 0.5, UINT32_MAX);
    buffer_printf(text, "%" PRIu64 ":%02" PRIu64 ":%02" PRIu64, whole / 3600, whole / 60 % 60,
                  whole % 60);
}

static void append_count(struct buffer *text, uint64_t count, const char *what)
{
    if (count > 0)
        buffer_printf(text, ", %" PRIu64 " %s", count, what);
}

char *progress_text(const struct progress *progress)
{
    struct buffer text = {0};
    buffer_printf(&text, "%" PRIu64 " of %" PRIu64 "%s line%s ok", progress->ok, progress->lines,
                  progress->may_grow ? "+" : "", plural(progress->lines));
    if (progress->state != LIST_RUNNING && progress->skipped > 0)
        buffer_printf(&text, " (%" PRIu64 " of them earlier)", progress->skipped);
    append_count(&text, progress->failed, "failed");

    if (progress->state == LIST_RUNNING) {
        buffer_printf(&text, ", %" PRIu64 " running, %u%% busy", progress->running,
                      busy_percent(progress));
    } else if (progress->state == LIST_KILLED) {
        append_count(&text, progress->running, "running when last heard of");
        buffer_printf(&text, "; no pxrun has the log open, so the list seems to have been killed");
    } else {
        append_count(&text, lines_left(progress), "left to run");
    }

    if (progress->state == LIST_ENDED && progress->ok + progress->failed > progress->skipped) {
        buffer_printf(&text, ", in ");
        append_duration(&text, progress->seconds);
        buffer_printf(&text, ", %u%% busy", busy_percent(progress));
    } else if (seconds_left(progress) >= 0) {
        buffer_printf(&text, ", ");
        append_duration(&text, seconds_left(progress));
        buffer_printf(&text, " left");
    }
    return buffer_take(&text);
}

char *progress_bar(const struct progress *progress, unsigned width)
{
    enum { WIDEST = 30, NARROWEST = 5, AROUND = sizeof "[] " };
    char *text = progress_text(progress);
    const size_t room = width - MIN(width, strlen(text) + AROUND);
    /* In fives, so that it does not twitch with each digit of the text. */
    const size_t length = MIN(room, WIDEST) / NARROWEST * NARROWEST;
    struct buffer bar = {0};
    if (length > 0 && !progress->may_grow && progress->lines > 0) {
        const size_t done = length * (progress->lines - lines_left(progress)) / progress->lines;
        buffer_printf(&bar, "[");
        for (size_t i = 0; i < length; i++)
            buffer_printf(&bar, "%c", i < done ? '#' : '.');
        buffer_printf(&bar, "] ");
    }
    buffer_printf(&bar, "%.*s", (int)MAX(width, 1) - 1, text);
    free(text);
    return buffer_take(&bar);
}

static void append_printable(struct buffer *text, const char *before, const char *users_text)
{
    char *printable = xstrdup(users_text);
    make_printable(printable);
    buffer_printf(text, "%s%s", before, printable);
    free(printable);
}

char *progress_failures_text(const struct progress *progress)
{
    struct buffer text = {0};
    const size_t count = json_array_size(progress->failures);
    for (size_t i = 0; i < count; i++) {
        const json_t *failure = json_array_get(progress->failures, i);
        append_printable(&text, "\n  ", progress->file);
        buffer_printf(&text, ":%" PRIu64, count_at(failure, "line"));
        append_printable(&text, ": ", text_at(failure, "text"));
        append_printable(&text, "\n      ", text_at(failure, "failure"));
        struct strings lines = {0};
        strings_split(&lines, text_at(failure, "stderr"), "\r\n");
        for (size_t k = 0; k < lines.count; k++)
            append_printable(&text, "\n      | ", lines.items[k]);
        strings_free(&lines);
    }
    if (progress->failed > count)
        buffer_printf(&text, "\n  and %" PRIu64 " more", progress->failed - count);
    return buffer_take(&text);
}

char *list_progress_text(const json_t *json)
{
    struct progress progress;
    progress_from_json(json, &progress);
    char *text = progress_text(&progress);
    json_decref(progress.failures);
    return text;
}

void list_progress_print(FILE *out, const json_t *json)
{
    struct progress progress;
    progress_from_json(json, &progress);
    struct buffer name = {0};
    append_printable(&name, "", progress.name);
    char *counts = progress_text(&progress), *failures = progress_failures_text(&progress);
    fprintf(out, "%s: %s%s\n", buffer_text(&name), counts, failures);
    buffer_free(&name);
    free(counts);
    free(failures);
    json_decref(progress.failures);
}
