#include "launcher/each/check.h"

#include "common/memory.h"
#include "common/number.h"
#include "placement/plan.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ERRORS_NAMED = 5 };

struct findings {
    const struct list_source *source;
    struct error *error;
    uint64_t count;
};

static void add_finding(struct findings *findings, const char *place, const struct error *cause)
{
    struct error *error = findings->error;
    if (++findings->count == 1)
        fail(error, "%s%.350s", place, cause->text);
    else if (findings->count <= MAX_ERRORS_NAMED)
        fail(error, "%s\npxrun: %s%.350s", error->text, place, cause->text);
    error->status = cause->status;
}

static void add_bad_line(struct findings *findings, const struct line *line,
                         const struct error *cause)
{
    assert(line);
    char *place = xasprintf("%s:%" PRIu64 ": ", source_name(findings->source), line->number);
    add_finding(findings, place, cause);
    free(place);
}

static bool conclude(struct reader *reader, const struct findings *findings)
{
    reader_rewind(reader);
    if (findings->count <= MAX_ERRORS_NAMED)
        return findings->count == 0;
    struct error *error = findings->error;
    const enum exit_status status = error->status;
    const uint64_t more = findings->count - MAX_ERRORS_NAMED;
    fail(error, "%s\npxrun: and %" PRIu64 " more bad line%s", error->text, more, plural(more));
    error->status = status;
    return false;
}

static bool ends_in_blank(const char *text)
{
    return strchr(SHELL_BLANKS, text[strlen(text) - 1]) != NULL;
}

bool check_syntax(struct reader *reader, struct line_counts *counts, struct error *error)
{
    struct findings findings = {reader_source(reader), error, 0};
    enum reading reading;
    do {
        struct line *line;
        struct error cause;
        reading = reader_next(reader, &line, &cause);
        counts->lines += line || reading == READ_SKIPPED_LINE;
        counts->skipped += reading == READ_SKIPPED_LINE;
        counts->some_have_options |= line && line->command != line->text;
        if (line && !counts->first_with_last_blank && ends_in_blank(line->text))
            counts->first_with_last_blank = line->number;
        if (reading == READ_BAD_LINE)
            add_bad_line(&findings, line, &cause);
        else if (reading == READ_FAILURE)
            add_finding(&findings, "", &cause);
        line_destroy(line);
    } while (reading != READ_END && reading != READ_FAILURE);
    return conclude(reader, &findings);
}

static bool fits(const struct line_options *shared, const struct allocation *allocation,
                 struct error *error)
{
    const struct placement_input input = {
        .part_count = 1, .parts = &shared->options->parts[0].request, .allocation = allocation};
    struct plan *plan;
    if (plan_create(&input, &plan, error) != PLAN_PLACED)
        return false;
    plan_destroy(plan);
    return true;
}

/* Lines that differ only in their names or files need one plan between them. */
static struct line_id size_of(const struct line_options *shared)
{
    const struct part_settings *part = &shared->submission.parts[0];
    struct buffer key = {0};
    for (size_t i = 0; i < part->count; i++)
        buffer_printf(&key, "%d %d %s\n", (int)part->settings[i].key,
                      (int)part->settings[i].origin.source, part->settings[i].value);
    const struct line_id id = {.hash = hash_of_text(buffer_text(&key))};
    buffer_free(&key);
    return id;
}

bool check_sizes(struct reader *reader, const struct allocation *allocation, struct error *error)
{
    struct findings findings = {reader_source(reader), error, 0};
    struct history *fitting = history_create();
    enum reading reading;
    do {
        struct line *line;
        struct error cause;
        reading = reader_next(reader, &line, &cause);
        if (reading == READ_LINE) {
            const struct line_id size = size_of(line->shared);
            if (history_is_ok(fitting, size) || fits(line->shared, allocation, &cause))
                history_set_ok(fitting, size, true);
            else
                add_bad_line(&findings, line, &cause);
        }
        line_destroy(line);
    } while (reading != READ_END && reading != READ_FAILURE);
    history_destroy(fitting);
    return conclude(reader, &findings);
}

bool check_default_size(struct reader *reader, const struct allocation *allocation,
                        struct error *error)
{
    struct line_options *shared = reader_default_options(reader, error);
    const bool is_good = shared && fits(shared, allocation, error);
    line_options_release(shared);
    return is_good;
}
