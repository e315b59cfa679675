#include "launcher/each/line.h"

#include "common/memory.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define TEXT_PLACEHOLDER "{}"
#define NUMBER_PLACEHOLDER "{#}"

void line_destroy(struct line *line)
{
    if (!line)
        return;
    line_options_release(line->shared);
    free(line->text);
    free(line->failed_on);
    free(line);
}

bool has_placeholder(const char *text)
{
    return strstr(text, TEXT_PLACEHOLDER) || strstr(text, NUMBER_PLACEHOLDER);
}

/* `doubled` is a character of the line that the result's reader takes literally only in pairs. */
static char *substitute(const struct line *line, const char *text, char doubled)
{
    struct buffer result = {0};
    while (*text) {
        if (starts_with(text, TEXT_PLACEHOLDER)) {
            for (const char *next = line->command; *next; next++)
                buffer_append(&result, (char[]){*next, *next}, *next == doubled ? 2 : 1);
            text += strlen(TEXT_PLACEHOLDER);
        } else if (starts_with(text, NUMBER_PLACEHOLDER)) {
            buffer_printf(&result, "%" PRIu64, line->number);
            text += strlen(NUMBER_PLACEHOLDER);
        } else {
            buffer_append(&result, text++, 1);
        }
    }
    return buffer_take(&result);
}

char *line_substitute(const struct line *line, const char *text)
{
    return substitute(line, text, '\0');
}

void line_argv(const struct line *line, struct shell_cache *shell, struct strings *argv)
{
    const struct line_options *shared = line->shared;
    if (line->program->count == 0) {
        shell_command_argv(shell, line->command, &shared->submission.launch.programs[0].environment,
                           shared->options->parts[0].directory, argv);
        return;
    }
    bool has_its_place = false;
    for (char **word = line->program->items; *word; word++) {
        has_its_place |= strstr(*word, TEXT_PLACEHOLDER) != NULL;
        strings_adopt(argv, line_substitute(line, *word));
    }
    if (!has_its_place)
        strings_add(argv, line->command);
}

enum { ROUTE_COUNT = 1 + STREAM_COUNT };

static struct route *route_at(struct launch *launch, size_t index)
{
    return index < STREAM_COUNT ? &launch->output[index] : &launch->input;
}

bool line_check(const struct line *line, struct error *error)
{
    for (size_t i = 0; i < ROUTE_COUNT; i++) {
        const char *pattern = route_at(&line->shared->submission.launch, i)->pattern;
        if (pattern && strstr(pattern, TEXT_PLACEHOLDER) && strchr(line->command, '\\'))
            return fail_usage(error,
                              "the line has a backslash, which would turn off the patterns in the "
                              "file name %.200s; use " NUMBER_PLACEHOLDER " there",
                              pattern);
    }
    return true;
}

/* For a shell command, the shell's name would tell nobody anything. */
static char *name_of_program(const struct line *line, const struct strings *argv)
{
    if (line->program->count > 0)
        return xstrdup(basename(argv->items[0]));
    char *word = xstrndup(line->command, strcspn(line->command, SHELL_BLANKS ";"));
    char *name = xstrdup(basename(word));
    free(word);
    return name;
}

static struct part_settings *settings_with(const struct part_settings *shared, const char *avoided)
{
    struct part_settings *part = xcalloc(1, sizeof *part);
    part->settings = xcalloc(shared->count + 1, sizeof *part->settings);
    for (; part->count < shared->count; part->count++)
        part->settings[part->count] = shared->settings[part->count];
    if (avoided)
        part->settings[part->count++] =
            (struct setting){SET_AVOID, avoided, {FROM_DEFAULT, "--each"}};
    return part;
}

struct submission line_submission(const struct line *line, struct shell_cache *shell,
                                  const char *avoided)
{
    const struct submission *shared = &line->shared->submission;
    struct submission submission = *shared;
    struct launch *launch = &submission.launch;
    struct program *program = launch->programs = xcalloc(1, sizeof *program);
    *program = shared->launch.programs[0];
    program->argv = (struct strings){0};
    line_argv(line, shell, &program->argv);

    const char *name = line->shared->options->job_name;
    submission.label = name ? line_substitute(line, name) : name_of_program(line, &program->argv);
    launch->job_name = xstrdup(name || !*launch->job_name ? submission.label : launch->job_name);
    for (size_t i = 0; i < ROUTE_COUNT; i++) {
        char **pattern = &route_at(launch, i)->pattern;
        if (*pattern)
            *pattern = substitute(line, *pattern, strchr(*pattern, '\\') ? '\0' : '%');
    }
    submission.parts = settings_with(shared->parts, avoided);
    submission.policy.explain &= !line->shared->was_submitted;
    return submission;
}

void line_submission_free(struct submission *submission)
{
    struct launch *launch = &submission->launch;
    strings_free(&launch->programs->argv);
    free(launch->programs);
    free(launch->job_name);
    for (size_t i = 0; i < ROUTE_COUNT; i++)
        free(route_at(launch, i)->pattern);
    free(submission->label);
    free(submission->parts->settings);
    free(submission->parts);
}
