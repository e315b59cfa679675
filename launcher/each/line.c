#include "launcher/each/line.h"

#include "common/environment.h"
#include "common/memory.h"
#include "launcher/each/placeholders.h"

#include <stdlib.h>
#include <string.h>

void line_destroy(struct line *line)
{
    if (!line)
        return;
    line_options_release(line->shared);
    free(line->text);
    free(line->failed_on);
    free(line);
}

static char *fill_in(const struct line *line, const char *text)
{
    return placeholders_replace(text, line->command, line->number, '\0');
}

void program_argv(const struct strings *program, const char *line, uint64_t number,
                  struct strings *argv)
{
    bool has_its_place = false;
    for (char **word = program->items; *word; word++) {
        has_its_place |= has_text_placeholder(*word);
        strings_adopt(argv, placeholders_replace(*word, line, number, '\0'));
    }
    if (!has_its_place)
        strings_add(argv, line);
}

bool line_argv(const struct line *line, struct shell_cache *shell, struct strings *argv)
{
    const struct line_options *shared = line->shared;
    const struct strings *environment = &shared->submission.launch.programs[0].environment;
    if (line->program->count == 0)
        return shell_command_argv(shell, line->command, environment,
                                  shared->options->parts[0].directory, argv);
    const bool is_function = shell_function_argv(line->program->items[0], environment, argv);
    program_argv(line->program, line->command, line->number, argv);
    return is_function;
}

/* For a shell command, the shell's name would tell nobody anything. */
static char *label_of(const struct line *line)
{
    if (line->shared->options->job_name)
        return fill_in(line, line->shared->options->job_name);
    char *word = line->program->count > 0
                     ? fill_in(line, line->program->items[0])
                     : xstrndup(line->command, strcspn(line->command, SHELL_BLANKS ";"));
    char *name = xstrdup(basename(word));
    free(word);
    return name;
}

static char *job_name_of(const struct line *line)
{
    const char *inherited = line->shared->submission.launch.job_name;
    return line->shared->options->job_name || !*inherited ? label_of(line) : xstrdup(inherited);
}

/* The line goes in last, so that no '%' of its own is taken for a pattern. */
char *line_file_path(const struct line *line, const char *pattern, uint64_t step)
{
    char *expanded = client_file_path(pattern, &line->shared->submission.launch, step);
    char *path = fill_in(line, expanded);
    free(expanded);
    return path;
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
        if (has_text_placeholder(pattern) && strchr(line->command, '\\'))
            return fail_usage(error,
                              "the line has a backslash, which would turn off the patterns in the "
                              "file name %.200s; use " NUMBER_PLACEHOLDER " there",
                              pattern);
    }
    return true;
}

static struct part_settings *settings_of(const struct line *line)
{
    const struct part_settings *shared = line->shared->submission.parts;
    struct part_settings *part = xcalloc(1, sizeof *part);
    part->settings = xcalloc(shared->count + 1, sizeof *part->settings);
    for (; part->count < shared->count; part->count++)
        part->settings[part->count] = shared->settings[part->count];
    if (line->failed_on)
        part->settings[part->count++] =
            (struct setting){SET_AVOID, line->failed_on, {FROM_DEFAULT, "--each"}};
    return part;
}

static char *directory_of(const struct line *line, const struct program *shared)
{
    const char *typed = line->shared->options->parts[0].directory;
    if (!has_placeholder(typed))
        return xstrdup(shared->directory);
    char *own = fill_in(line, typed);
    const size_t base_length = *own == '/' ? 0 : strlen(shared->directory) - strlen(typed);
    char *directory = xasprintf("%.*s%s", (int)base_length, shared->directory, own);
    free(own);
    return directory;
}

static bool has_own_variables(const struct line *line)
{
    return has_placeholder(line->shared->options->parts[0].export);
}

static void fill_in_variables(const struct line *line, const struct program *shared,
                              struct program *program)
{
    program->environment = program->exported = (struct strings){0};
    strings_add_all(&program->environment, shared->environment.items);
    for (size_t i = 0; i < shared->exported.count; i++) {
        const char *item = shared->exported.items[i];
        strings_adopt(&program->exported, fill_in(line, item));
        if (strchr(item, '=') && has_placeholder(item))
            environment_put(&program->environment, program->exported.items[i]);
    }
}

struct submission line_submission(const struct line *line, struct shell_cache *shell)
{
    const struct submission *shared = &line->shared->submission;
    struct submission submission = *shared;
    struct launch *launch = &submission.launch;
    struct program *program = launch->programs = xcalloc(1, sizeof *program);
    *program = shared->launch.programs[0];
    program->argv = (struct strings){0};
    program->directory = directory_of(line, shared->launch.programs);
    if (has_own_variables(line))
        fill_in_variables(line, shared->launch.programs, program);

    launch->settings = (struct plugin_settings){0};
    plugin_settings_copy(&launch->settings, &shared->launch.settings, false);
    if (line_argv(line, shell, &program->argv))
        plugin_settings_add(&launch->settings, "line-shell", NULL);
    char *try_number = xasprintf("%u", line->failed_tries + line->lost_tries + 1);
    plugin_settings_add(&launch->settings, "try", try_number)->is_inherited = true;
    free(try_number);
    submission.label = label_of(line);
    launch->job_name = job_name_of(line);
    for (size_t i = 0; i < ROUTE_COUNT; i++) {
        char **pattern = &route_at(launch, i)->pattern;
        if (*pattern)
            *pattern = placeholders_replace(*pattern, line->command, line->number,
                                            strchr(*pattern, '\\') ? '\0' : '%');
    }
    submission.parts = settings_of(line);
    submission.policy.line_number = line->number;
    submission.policy.explain &= !line->shared->was_submitted;
    return submission;
}

void line_submission_free(const struct line *line, struct submission *submission)
{
    struct launch *launch = &submission->launch;
    if (has_own_variables(line)) {
        strings_free(&launch->programs->environment);
        strings_free(&launch->programs->exported);
    }
    strings_free(&launch->programs->argv);
    free(launch->programs->directory);
    free(launch->programs);
    plugin_settings_free(&launch->settings);
    free(launch->job_name);
    for (size_t i = 0; i < ROUTE_COUNT; i++)
        free(route_at(launch, i)->pattern);
    free(submission->label);
    free(submission->parts->settings);
    free(submission->parts);
}
