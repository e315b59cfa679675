#include "launcher/each/reader.h"

#include "common/memory.h"
#include "launcher/each/placeholders.h"
#include "launcher/each/resume.h"
#include "launcher/each/shell_check.h"
#include "launcher/options/lines.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define SEPARATOR "--"
#define BARRIER "wait"

struct reader {
    const struct strings *program;
    struct list_source *source;
    struct line_history *history;
    struct options_cache *cache;
    bool checks_numbers;
    enum number_use number_use;
    /* When a line above the last wait, and any line so far, last ran. One that is to run counts as
     * later than all. */
    uint32_t latest_above, latest;
    uint64_t first_directive, first_moved;
};

struct reader *reader_create(const struct options *command, struct list_source *source,
                             struct line_history *history)
{
    struct reader *reader = xcalloc(1, sizeof *reader);
    *reader = (struct reader){.program = &command->parts[0].argv,
                              .source = source,
                              .history = history,
                              .checks_numbers = history && command->each.resume != RESUME_NOT &&
                                                command->each.resume != RESUME_ANYWAY,
                              .number_use = resume_number_use(command),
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

uint64_t reader_first_directive(const struct reader *reader)
{
    return reader->first_directive;
}

uint64_t reader_first_moved(const struct reader *reader)
{
    return reader->first_moved;
}

struct line_options *reader_default_options(struct reader *reader, struct error *error)
{
    return options_cache_get(reader->cache, "", error);
}

void reader_rewind(struct reader *reader)
{
    source_rewind(reader->source);
    reader->latest_above = reader->latest = 0;
    if (reader->history)
        line_history_rewind(reader->history);
}

static bool starts_with_word(const char *text, const char *word)
{
    return starts_with(text, word) && strchr(SHELL_BLANKS, text[strlen(word)]);
}

static bool is_before_separator(const char *rest)
{
    return strchr(SHELL_BLANKS, *rest) && starts_with_word(rest + 1, SEPARATOR);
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

static bool interpret(struct reader *reader, struct line *line, struct error *error)
{
    const bool is_command = reader->program->count == 0;
    if (is_command && !shell_check_comment(line->text, error))
        return false;
    char *options = is_command ? take_options(line, error) : xstrdup("");
    if (options)
        line->shared = options_cache_get(reader->cache, options, error);
    free(options);
    return line->shared && line_check(line, error) &&
           (line->command == line->text || shell_check_one_program(line->command, error)) &&
           (!is_command ||
            shell_check_command(line->command, !line->shared->options->each.has_one_task, error));
}

static bool is_for_batch_system(const char *comment)
{
    return starts_with_word(comment, "#SBATCH") || starts_with_word(comment, "#PBS") ||
           starts_with_word(comment, "#BSUB") || starts_with(comment, "#$ -");
}

/* A blank that a backslash joins to the last word is part of that word. After a lone backslash, it
 * is rather a slip in a line that was meant to go on. */
static char *trim_command(char *text)
{
    char *last = strrchr(text, '\\');
    if (!last)
        return trim(text);
    const char blank = last[1];
    text = trim(text);
    if (!blank || last[1] || !strchr(SHELL_BLANKS, blank))
        return text;
    size_t backslashes = 1;
    while (last + 1 - backslashes > text && *(last - backslashes) == '\\')
        backslashes++;
    if (backslashes % 2 == 1 && last > text && !strchr(SHELL_BLANKS, last[-1]))
        last[1] = blank; /* trim has cleared all that follows */
    return text;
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
        *text = trim_command(*text);
        if (starts_with_word(*text, BARRIER) && is_comment(*text + strlen(BARRIER))) {
            reader->latest_above = reader->latest;
            return READ_BARRIER;
        }
        if (!is_comment(*text) || !shell_check_comment(*text, error))
            return READ_LINE;
        if (!reader->first_directive && is_for_batch_system(*text))
            reader->first_directive = source_line_number(reader->source);
    }
    return readings[result];
}

static enum number_use number_use_of(const struct reader *reader, const char *text)
{
    if (!reader->checks_numbers)
        return NUMBERS_DO_NOT_MATTER;
    const char *placeholder =
        *text == '-' && reader->program->count == 0 ? strstr(text, NUMBER_PLACEHOLDER) : NULL;
    const char *end = placeholder ? shell_find_unquoted(text, is_before_separator) : NULL;
    return end && placeholder < end ? NUMBERS_CHANGE_WORK : reader->number_use;
}

static bool was_ok(const struct reader *reader, struct line_id id)
{
    return line_history_recall(reader->history, id).is_ok;
}

enum reading reader_next(struct reader *reader, struct line **line, struct error *error)
{
    *line = NULL;
    char *text;
    const enum reading reading = next_text(reader, &text, error);
    if (reading != READ_LINE)
        return reading;
    struct line_id id = {0};
    struct line_past past = {0};
    if (reader->history) {
        id = line_history_identify(reader->history, text);
        past = line_history_recall(reader->history, id);
    }
    const uint64_t number = source_line_number(reader->source);
    const enum number_use use = number_use_of(reader, text);
    const bool is_new_here =
        use != NUMBERS_DO_NOT_MATTER && !was_ok(reader, line_id_at(id, number));
    if (is_new_here && past.is_ok && use == NUMBERS_NAME_OUTPUT && !reader->first_moved)
        reader->first_moved = number;
    const bool has_moved = is_new_here && past.is_ok && use == NUMBERS_CHANGE_WORK;

    /* In a file, a finished line that has moved is found before anything starts. */
    if (is_new_here && use == NUMBERS_CHANGE_WORK && !source_is_file(reader->source) &&
        was_ok(reader, line_id_of_number(number))) {
        fail_usage(error,
                   "line %" PRIu64
                   " was another line when it ran, and {#} names that one's results; "
                   "add new lines at the end, or give --resume=anyway",
                   number);
        return READ_FAILURE;
    }
    const bool is_done = past.is_ok && past.started > reader->latest_above && !has_moved;
    reader->latest = is_done ? MAX(reader->latest, past.latest) : UINT32_MAX;
    if (is_done)
        return READ_SKIPPED_LINE;

    *line = xcalloc(1, sizeof **line);
    **line = (struct line){.number = number,
                           .text = xstrdup(text),
                           .program = reader->program,
                           .id = id,
                           .past = past};
    (*line)->command = (*line)->text;
    if (has_moved) {
        fail_usage(error,
                   "it had another number when it ran, so {#} no longer names its results; add "
                   "new lines at the end, or give --resume=anyway");
        return READ_BAD_LINE;
    }
    return interpret(reader, *line, error) ? READ_LINE : READ_BAD_LINE;
}
