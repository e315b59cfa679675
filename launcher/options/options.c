/* Reads a command. Each source (the files, the environment, the command line) is first turned into
 * choices: an option, its value and where it came from. For each part of the step they are then
 * applied from the weakest to the strongest, and the result is checked as a whole. */
#include "launcher/options/options.h"

#include "common/filename.h"
#include "launcher/options/arguments.h"
#include "launcher/options/conf.h"
#include "launcher/options/conflicts.h"
#include "launcher/options/help.h"
#include "launcher/options/input_variables.h"
#include "launcher/options/list_line.h"
#include "launcher/options/lookup.h"
#include "launcher/options/parser.h"
#include "launcher/options/parts.h"
#include "launcher/options/salloc.h"
#include "launcher/slurm/executables.h"
#include "launcher/slurm/variables.h"

#include <stdio.h>
#include <string.h>
#include <unistd.h>

struct sources {
    struct strings environment;
    size_t component_count; /* of a heterogeneous job; otherwise 0 */
    struct choices files;
    struct arguments arguments;
};

/* A terminal cannot be redirected or labelled, so defaults that would do that give way to --pty. */
static void remove_redirections(struct choices *weaker)
{
    static const char *const names[] = {"input", "output", "error", "label"};
    for (size_t i = 0; i < LENGTH_OF(names); i++)
        choices_remove(weaker, option_named(names[i]));
}

static void gather_choices(const struct sources *sources, size_t component, struct choices *all)
{
    const struct choices *command_line = &sources->arguments.choices;
    struct strings of_component = {0};
    const struct strings *environment = &sources->environment;
    if (sources->component_count > 0) {
        slurm_component_environment(environment, component, &of_component);
        environment = &of_component;
    }
    for (size_t i = 0; i < sources->files.count; i++)
        choices_copy(all, &sources->files.items[i]);
    variables_read(all, environment, command_line);
    if (choices_find(command_line, "pty"))
        remove_redirections(all);
    for (size_t i = 0; i < command_line->count; i++)
        choices_copy(all, &command_line->items[i]);
    variables_complete_planes(all, environment);
    strings_free(&of_component);
}

static bool set_component(struct part *part, const struct part_source *source, struct error *error)
{
    char number[sizeof "18446744073709551615"];
    snprintf(number, sizeof number, "%zu", source->component);
    const struct setting setting = {
        SET_HET_GROUP, number, {FROM_COMMAND_LINE, source->component_origin}};
    return !source->has_component || request_add(part->request, &setting, error);
}

/* Tasks have the first component's number, but files have that of their own. */
static void name_files_by_component(struct part *part, const struct sources *sources,
                                    size_t component)
{
    struct strings own = {0};
    slurm_component_environment(&sources->environment, component, &own);
    char **const patterns[] = {&part->output, &part->error};
    for (size_t i = 0; i < LENGTH_OF(patterns); i++) {
        if (!*patterns[i] || !strchr(*patterns[i], '%'))
            continue;
        char *name = filename_expand_job(*patterns[i], &own);
        const bool looks_like_rank = !name[strspn(name, "0123456789")];
        free(*patterns[i]);
        *patterns[i] = xasprintf("%s%s", looks_like_rank ? "./" : "", name);
        free(name);
    }
    strings_free(&own);
}

static bool fill_part(struct parser *parser, const struct sources *sources, size_t index,
                      const struct part_source *source, struct error *error)
{
    struct options *options = parser->options;
    struct choices choices = {0};
    gather_choices(sources, source->component, &choices);
    strings_add_all(&options->parts[index].argv, source->argv->items);
    const bool good = parser_apply(parser, &choices, index, source->written_part, error) &&
                      set_component(&options->parts[index], source, error);
    if (good && source->component > 0 && sources->component_count > 0 && !options->each.file)
        name_files_by_component(&options->parts[index], sources, source->component);
    if (good && index == 0 && options->each.file)
        options->each.line_defaults = list_line_defaults(&choices);
    if (good && index == 0)
        salloc_describe(options, &choices, &sources->arguments);
    choices_free(&choices);
    return good;
}

/* Nothing can run on nodes that a file describes, so naming one asks for the plan. */
static void resolve_preview(struct options *options)
{
    const bool has_model = options->topology_file || options->allocation_file;
    if (options->action != ACTION_RUN || !(has_model || options->save_allocation_file))
        return;
    options->action = ACTION_PREVIEW;
    if (!options->save_allocation_file)
        options->format = FORMAT_TABLE;
}

static bool fill_options(struct parser *parser, const struct sources *sources, struct error *error)
{
    struct part_sources parts = {0};
    bool good = parts_list(&sources->arguments, sources->component_count, &parts, error);
    parser->options = options_create(parts.count);
    for (size_t i = 0; good && i < parts.count; i++)
        good = fill_part(parser, sources, i, &parts.items[i], error);
    free(parts.items);
    resolve_preview(parser->options);
    return good && conflicts_check(parser, &sources->arguments.choices, error);
}

/* An option that srun lacks, and that cannot simply be left out: think of --dry-run. */
static const struct choice *find_own_option(const struct choices *command_line)
{
    for (size_t i = 0; i < command_line->count; i++) {
        const struct option_row *row = command_line->items[i].row;
        if (row->traits & NOT_SRUN && row->apply != apply_fallback)
            return &command_line->items[i];
    }
    return NULL;
}

static bool may_fall_back(const struct sources *sources)
{
    struct choices choices = {0};
    gather_choices(sources, 0, &choices);
    const struct choice *fallback = choices_find(&choices, "fallback");
    const bool allowed = fallback && choice_says(fallback, SLURM_SRUN);
    choices_free(&choices);
    return allowed;
}

/* Turns a failure that srun might not have into the command for srun, if the user allows that. */
static struct options *fall_back(const struct sources *sources, struct error *error)
{
    const struct arguments *arguments = &sources->arguments;
    const struct choice *own = find_own_option(&arguments->choices);
    const bool allowed = may_fall_back(sources);
    if (allowed && !own) {
        struct options *options = options_create(0);
        options->action = ACTION_FALLBACK;
        strings_add(&options->srun, SLURM_SRUN);
        strings_add_all(&options->srun, arguments->for_srun.items);
        strings_adopt(&options->notes, xasprintf("handing this line to srun (%s)", error->text));
        return options;
    }
    if (arguments->has_unknown)
        return NULL;
    if (own)
        fail(error, "%s. srun cannot take over: it lacks %s", error->text, own->origin);
    else
        fail(error, "%s. With --fallback=srun, pxrun hands such a line to srun", error->text);
    return NULL;
}

static struct options *answer(const struct choice *question, struct error *error)
{
    char *text = help_answer(question, error);
    if (!text)
        return NULL;
    struct options *options = options_create(0);
    options->action = ACTION_PRINT;
    options->text = text;
    return options;
}

static struct options *interpret(struct sources *sources, struct error *error)
{
    /* --help and the like come first, so that they work when nothing else does. */
    const struct choice *question = help_find_question(&sources->arguments.choices);
    if (question)
        return answer(question, error);
    if (!conf_read(&sources->files, &sources->environment, error)) {
        error->is_policy = true; /* the file may hold one, which srun would not keep */
        return NULL;
    }
    if (sources->arguments.has_unknown) {
        *error = sources->arguments.first_unknown;
        return fall_back(sources, error);
    }
    struct parser parser = {.environment = &sources->environment};
    if (fill_options(&parser, sources, error))
        return parser.options;
    options_destroy(parser.options);
    return parser.needs_srun ? fall_back(sources, error) : NULL;
}

static void read_environment(struct sources *sources, char *const environment[])
{
    for (; environment && *environment; environment++)
        if (variables_may_concern(*environment))
            strings_add(&sources->environment, *environment);
    sources->component_count = slurm_component_count(&sources->environment);
}

static void sources_free(struct sources *sources)
{
    strings_free(&sources->environment);
    choices_free(&sources->files);
    arguments_free(&sources->arguments);
}

struct options *options_parse(int argc, char *const argv[], char *const environment[],
                              struct error *error)
{
    struct sources sources = {0};
    read_environment(&sources, environment);
    struct options *options = NULL;
    if (arguments_read(&sources.arguments, argv + MIN(argc, 1), error))
        options = interpret(&sources, error);
    if (options)
        strings_add_all(&options->command_line, argv);
    sources_free(&sources);
    return options;
}

struct options_glance options_glance(char *const words[])
{
    struct arguments arguments = {0};
    arguments_read(&arguments, words, &(struct error){0});
    const struct choices *choices = &arguments.choices;
    struct options_glance glance = {
        .has_own_option = find_own_option(choices) != NULL,
        .is_question = help_find_question(choices) != NULL,
        .is_plain_step = !choices_find(choices, "test-only") && !choices_find(choices, "jobid"),
    };
    for (size_t i = 0; i < choices->count; i++) {
        const unsigned traits = choices->items[i].row->traits;
        if (traits & NOT_SRUN && traits & COMMAND_ONLY)
            glance.is_plain_step = false;
    }
    arguments_free(&arguments);
    return glance;
}

struct request *options_job_variables(size_t component, struct error *error)
{
    struct sources sources = {0};
    struct choices choices = {0};
    read_environment(&sources, environ);
    gather_choices(&sources, component, &choices);
    struct parser parser = {.options = options_create(1), .environment = &sources.environment};
    struct request *request = NULL;
    if (parser_apply(&parser, &choices, 0, 0, error)) {
        request = parser.part->request;
        parser.part->request = NULL;
    }
    options_destroy(parser.options);
    choices_free(&choices);
    sources_free(&sources);
    return request;
}
