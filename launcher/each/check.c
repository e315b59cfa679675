#include "launcher/each/check.h"

#include "common/memory.h"
#include "common/number.h"
#include "launcher/each/line_sizes.h"
#include "launcher/each/shell_check.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_ERRORS_NAMED = 5 };

struct bad_lines {
    const struct list_source *source;
    struct error *error;
    uint64_t count;
};

static void add_finding(struct bad_lines *findings, const char *place, const struct error *cause)
{
    struct error *error = findings->error;
    if (++findings->count == 1)
        fail(error, "%s%.350s", place, cause->text);
    else if (findings->count <= MAX_ERRORS_NAMED)
        fail(error, "%s\npxrun: %s%.350s", error->text, place, cause->text);
    error->status = cause->status;
}

static void add_bad_line(struct bad_lines *findings, uint64_t number, const struct error *cause)
{
    char *place = xasprintf("%s:%" PRIu64 ": ", source_name(findings->source), number);
    add_finding(findings, place, cause);
    free(place);
}

static bool conclude(struct reader *reader, const struct bad_lines *findings)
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

static void add_unparsed_lines(struct bad_lines *findings, struct syntax_check *syntax)
{
    struct error cause;
    fail_usage(&cause, "bash cannot read it as a command of its own; a loop, an if, a quote or a "
                       "here-document must end on the line where it begins, or go into a script");
    syntax_check_finish(syntax);
    const uint64_t *numbers = (const uint64_t *)syntax->bad_lines.data;
    for (size_t i = 0; i < syntax->bad_lines.length / sizeof *numbers; i++)
        add_bad_line(findings, numbers[i], &cause);
    buffer_free(&syntax->bad_lines);
}

bool check_syntax(struct reader *reader, struct line_counts *counts, struct error *error)
{
    struct bad_lines findings = {reader_source(reader), error, 0};
    struct syntax_check syntax = {0};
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
        if (line && reading == READ_LINE && line->program->count == 0)
            syntax_check_add(&syntax, line->number, line->command);
        else if (line && reading == READ_BAD_LINE)
            add_bad_line(&findings, line->number, &cause);
        else if (reading == READ_FAILURE)
            add_finding(&findings, "", &cause);
        line_destroy(line);
    } while (reading != READ_END && reading != READ_FAILURE);
    add_unparsed_lines(&findings, &syntax);
    return conclude(reader, &findings);
}

bool check_sizes(struct reader *reader, const struct allocation *allocation, struct error *error)
{
    struct bad_lines findings = {reader_source(reader), error, 0};
    struct line_sizes *sizes = line_sizes_create(allocation);
    enum reading reading;
    do {
        struct line *line;
        struct error cause;
        reading = reader_next(reader, &line, &cause);
        if (reading == READ_LINE && !line_sizes_get(sizes, line->shared, &cause))
            add_bad_line(&findings, line->number, &cause);
        line_destroy(line);
    } while (reading != READ_END && reading != READ_FAILURE);
    line_sizes_destroy(sizes);
    return conclude(reader, &findings);
}

bool check_default_size(struct reader *reader, const struct allocation *allocation,
                        struct error *error)
{
    struct line_options *shared = reader_default_options(reader, error);
    struct line_sizes *sizes = line_sizes_create(allocation);
    const bool is_good = shared && line_sizes_get(sizes, shared, error);
    line_sizes_destroy(sizes);
    line_options_release(shared);
    return is_good;
}
