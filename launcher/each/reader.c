#include "launcher/each/reader.h"

#include "common/memory.h"
#include "launcher/options/lines.h"

#include <stdlib.h>
#include <string.h>

#define SEPARATOR "--"
#define BARRIER "wait"
#define NO_BREAK_SPACE "\xc2\xa0"

struct reader {
    const struct strings *program;
    struct list_source *source;
    struct history *history;
    struct options_cache *cache;
};

struct reader *reader_create(const struct options *command, struct list_source *source,
                             struct history *history)
{
    struct reader *reader = xcalloc(1, sizeof *reader);
    *reader = (struct reader){.program = &command->parts[0].argv,
                              .source = source,
                              .history = history,
                              .cache = options_cache_create(command)};
    return reader;
}

void reader_destroy(struct reader *reader)
{
    if (!reader)
        return;
    options_cache_destroy(reader->cache);
    free(reader);
}

const struct list_source *reader_source(const struct reader *reader)
{
    return reader->source;
}

struct line_options *reader_default_options(struct reader *reader, struct error *error)
{
    return options_cache_get(reader->cache, "", error);
}

void reader_rewind(struct reader *reader)
{
    source_rewind(reader->source);
    if (reader->history)
        history_rewind(reader->history);
}

static bool starts_with_word(const char *text, const char *word)
{
    return starts_with(text, word) && strchr(SHELL_BLANKS, text[strlen(word)]);
}

static bool is_before_separator(const char *rest)
{
    return strchr(SHELL_BLANKS, *rest) && starts_with_word(rest + 1, SEPARATOR);
}

static bool is_no_break_space(const char *rest)
{
    return starts_with(rest, NO_BREAK_SPACE);
}

static bool is_last_backslash(const char *rest)
{
    return strcmp(rest, "\\") == 0;
}

static bool is_comment(const char *text)
{
    text += strspn(text, SHELL_BLANKS);
    return *text == '#' || *text == '\0';
}

/* Returns the line's options, which the caller frees, and leaves its command. */
static char *take_options(struct line *line, struct error *error)
{
    const char *text = line->text;
    if (*text != '-')
        return xstrdup("");
    const char *end =
        starts_with_word(text, SEPARATOR) ? text : shell_find_unquoted(text, is_before_separator);
    if (!end) {
        fail_usage(error, "'%.80s' starts with an option, so it needs ' -- ' before its command",
                   text);
        return NULL;
    }
    line->command = strstr(end, SEPARATOR) + strlen(SEPARATOR);
    line->command += strspn(line->command, SHELL_BLANKS);
    if (!is_comment(line->command))
        return xstrndup(text, (size_t)(end - text));
    fail_usage(error, "no command follows the ' -- '");
    return NULL;
}

static bool check_shell_line(const char *text, struct error *error)
{
    if (strstr(text, NO_BREAK_SPACE) && shell_find_unquoted(text, is_no_break_space))
        return fail_usage(error, "it has a no-break space, as text from a web page does; type a "
                                 "plain one, or put it in quotes");
    if (strchr(text, '\\') && shell_find_unquoted(text, is_last_backslash))
        return fail_usage(error, "it ends in a backslash, but each line is a command of its own; "
                                 "join it with the next");
    return true;
}

static bool interpret(struct reader *reader, struct line *line, struct error *error)
{
    const bool is_command = reader->program->count == 0;
    if (is_command && !check_shell_line(line->text, error))
        return false;
    char *options = is_command ? take_options(line, error) : xstrdup("");
    if (options)
        line->shared = options_cache_get(reader->cache, options, error);
    free(options);
    return line->shared && line_check(line, error);
}

/* An argument is data: it keeps its blanks, and may be "wait" or start with '#'. */
static enum reading next_text(struct reader *reader, char **text, struct error *error)
{
    static const enum reading readings[] = {
        [SOURCE_WAITING] = READ_WAITING, [SOURCE_ENDED] = READ_END, [SOURCE_FAILED] = READ_FAILURE};
    enum source_result result;
    while ((result = source_next(reader->source, text, error)) == SOURCE_LINE) {
        if (reader->program->count > 0) {
            if ((*text)[strspn(*text, SHELL_BLANKS)])
                return READ_LINE;
            continue;
        }
        *text = trim(*text);
        if (starts_with_word(*text, BARRIER) && is_comment(*text + strlen(BARRIER)))
            return READ_BARRIER;
        if (!is_comment(*text))
            return READ_LINE;
    }
    return readings[result];
}

enum reading reader_next(struct reader *reader, struct line **line, struct error *error)
{
    *line = NULL;
    char *text;
    const enum reading reading = next_text(reader, &text, error);
    if (reading != READ_LINE)
        return reading;
    struct line_id id = {0};
    if (reader->history) {
        id = history_identify(reader->history, text);
        if (history_is_ok(reader->history, id))
            return READ_SKIPPED_LINE;
    }

    *line = xcalloc(1, sizeof **line);
    **line = (struct line){.number = source_line_number(reader->source),
                           .text = xstrdup(text),
                           .program = reader->program,
                           .id = id};
    (*line)->command = (*line)->text;
    return interpret(reader, *line, error) ? READ_LINE : READ_BAD_LINE;
}
