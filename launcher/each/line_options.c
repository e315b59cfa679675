#include "launcher/each/line_options.h"

#include "common/environment.h"
#include "common/memory.h"
#include "common/own_programs.h"
#include "launcher/client/submission.h"
#include "launcher/each/line_history.h"
#include "launcher/each/placeholders.h"
#include "launcher/options/list_line.h"
#include "launcher/slurm/variables.h"

#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* Each of a million lines may have a name or a file of its own, so the cache must forget. */
enum { CACHE_SLOTS = 256 };

struct options_cache {
    const struct options *command;
    struct line_options *slots[CACHE_SLOTS];
};

struct options_cache *options_cache_create(const struct options *command)
{
    struct options_cache *cache = xcalloc(1, sizeof *cache);
    cache->command = command;
    return cache;
}

void options_cache_destroy(struct options_cache *cache)
{
    for (size_t i = 0; cache && i < CACHE_SLOTS; i++)
        line_options_release(cache->slots[i]);
    free(cache);
}

void line_options_release(struct line_options *shared)
{
    if (!shared || --shared->users > 0)
        return;
    submission_free(&shared->submission);
    options_destroy(shared->options);
    free(shared->text);
    free(shared);
}

static bool names_descriptor(const char *path)
{
    return strcmp(path, "/dev/stdin") == 0 || starts_with(path, "/dev/fd/") ||
           starts_with(path, "/proc/self/fd/");
}

/* Lines cannot share the client's input, so each task opens the file of --input for itself. */
static bool route_input(struct line_options *shared, struct error *error)
{
    struct route *input = &shared->submission.launch.input;
    const char *typed = shared->options->input;
    if (shared->files.input)
        *input = (struct route){.kind = ROUTE_FILE, .pattern = xstrdup(shared->files.input)};
    else if (!typed)
        input->kind = ROUTE_NOWHERE;
    shared->files.input = NULL;
    if (input->kind == ROUTE_NOWHERE ||
        (input->kind == ROUTE_FILE && !names_descriptor(input->pattern)))
        return true;
    return fail_usage(error, "--input=%s: lines cannot share pxrun's standard input; name a file",
                      typed);
}

static bool check_placeholders(const struct options *options, struct error *error)
{
    const char *const texts[] = {
        options->input,    options->parts[0].output,    options->parts[0].error,
        options->job_name, options->parts[0].directory, options->parts[0].export};
    for (size_t i = 0; i < LENGTH_OF(texts); i++)
        if (!placeholders_check(texts[i], error))
            return false;
    return true;
}

/* A launcher inside a line takes the line for its job. Slurm's own srun could not, so pxrun stands
 * in for it. */
static void make_small_job(struct launch *launch)
{
    struct strings *environment = &launch->programs[0].environment;
    plugin_settings_add(&launch->settings, "line-job", NULL);
    if (!launch->preserve_environment)
        list_line_unset_variables(environment);
    /* One master for the whole job would join the ranks of different lines. */
    static const char *const master[] = {"MASTER_ADDR", "MASTER_PORT"};
    for (size_t i = 0; plugin_option(launch, "torch") && i < LENGTH_OF(master); i++)
        if (!environment_get(&launch->programs[0].exported, master[i]))
            environment_unset(environment, master[i]);
    const char *path = environment_get(environment, "PATH");
    char *program = own_program_find(FULL_PROGRAM_NAME, &(struct error){0});
    char *folder = program ? xasprintf("%s/as-srun", dirname(program)) : NULL;
    if (path && folder && slurm_job_id() && access(folder, X_OK) == 0) {
        char *longer = xasprintf("%s:%s", folder, path);
        environment_set(environment, "PATH", longer);
        free(longer);
    }
    free(folder);
    free(program);
}

static struct line_options *create(const struct options *command, const char *text,
                                   struct error *error)
{
    struct line_options *shared = xcalloc(1, sizeof *shared);
    shared->users = 1;
    shared->text = xstrdup(text);
    shared->options = options_for_line(command, text, error);
    if (!shared->options || !check_placeholders(shared->options, error) ||
        !submission_build(shared->options, &shared->submission, &shared->files, error) ||
        !route_input(shared, error)) {
        line_options_release(shared);
        return NULL;
    }

    struct submission *submission = &shared->submission;
    submission->policy.in_list = true;
    submission->policy.retries = 0; /* a line's next try may go anywhere, so the list submits it */
    submission->policy.gpu_sharers = shared->options->each.gpu_sharers;
    submission->launch.shows_prompts = false;
    make_small_job(&submission->launch);
    /* The command's -l asks for the line's number, which the client adds. */
    submission->launch.label &= !command->label;
    return shared;
}

struct line_options *options_cache_get(struct options_cache *cache, const char *text,
                                       struct error *error)
{
    struct line_options **slot = &cache->slots[*text ? hash_of_text(text) % CACHE_SLOTS : 0];
    if (!*slot || strcmp((*slot)->text, text) != 0) {
        line_options_release(*slot);
        *slot = create(cache->command, text, error);
    }
    if (*slot)
        (*slot)->users++;
    return *slot;
}
