/* Gathers the choices of the files, the environment and the command line, applies them from the
 * weakest to the strongest, and checks that the result is one thing to do. */
#include "launcher/options/options.h"

#include "common/memory.h"
#include "common/number.h"
#include "launcher/options/apply.h"
#include "launcher/options/arguments.h"
#include "launcher/options/conf.h"
#include "launcher/options/lookup.h"
#include "launcher/options/salloc.h"
#include "launcher/options/variables.h"
#include "launcher/slurm/command.h"

#include <stdlib.h>
#include <string.h>

static const struct options defaults = {
    .hub = {.linger = NOT_GIVEN,
            .tree_width = NOT_GIVEN,
            .start_timeout = NOT_GIVEN,
            .node_timeout = NOT_GIVEN},
    .kill_wait = NOT_GIVEN,
    .wait = NOT_GIVEN,
};

static bool asks_for_forms(const struct choice *choice)
{
    return choice->row->forms && (choice_says(choice, "help") || choice_says(choice, "list"));
}

/* --help and the like are answered first, so that they work when nothing else does. */
static const struct choice *find_question(const struct choices *typed)
{
    for (size_t i = 0; i < typed->count; i++)
        if (typed->items[i].row->traits & PRINTS || asks_for_forms(&typed->items[i]))
            return &typed->items[i];
    return NULL;
}

/* A terminal cannot be redirected or labelled, so defaults that would do that give way to --pty. */
static void withdraw_redirections(struct choices *weaker)
{
    static const char *const names[] = {"input", "output", "error", "label"};
    for (size_t i = 0; i < LENGTH_OF(names); i++)
        choices_withdraw(weaker, option_named(names[i]));
}

static bool gather_choices(struct choices *all, const struct choices *typed,
                           const struct strings *environment, struct error *error)
{
    if (!conf_read(all, environment, error))
        return false;
    variables_read(all, environment, typed);
    if (choices_find(typed, "pty"))
        withdraw_redirections(all);
    for (size_t i = 0; i < typed->count; i++) {
        const struct choice *choice = &typed->items[i];
        choices_add(all, choice->row, choice->value, choice->source, choice->origin)->part =
            choice->part;
    }
    variables_complete_planes(all, environment);
    return true;
}

static bool covers(const struct choice *choice, size_t part)
{
    switch (choice->row->scope) {
    case WHOLE_STEP:
        return part == 0; /* so that it is applied once */
    case ITS_PART:
        return choice->part == part || choice->source != FROM_COMMAND_LINE;
    case ITS_PART_AND_LATER:
        return choice->part <= part;
    case EVERY_PART:
        break;
    }
    return true;
}

/* After a ':', `-o FILE` looks as if it served that program alone, and it would not. */
static bool check_scope(const struct choice *choice, const struct choices *choices,
                        struct error *error)
{
    const struct option_row *row = choice->row;
    if (choice->part == 0 || !choice->value || row->fate != HONOURED || row->scope == ITS_PART ||
        row->scope == ITS_PART_AND_LATER)
        return true;
    for (const struct choice *earlier = choices->items; earlier < choice; earlier++)
        if (earlier->row == row && earlier->value && strcmp(earlier->value, choice->value) == 0)
            return true;
    fail_usage(error, "it covers the whole step, so give it before the first program");
    return choice_blame(choice, error);
}

static bool apply_choices(struct parser *parser, const struct choices *choices, struct error *error)
{
    for (size_t part = 0; part < parser->options->part_count; part++) {
        parser->part = &parser->options->parts[part];
        for (size_t i = 0; i < choices->count; i++) {
            const struct choice *choice = &choices->items[i];
            if (choice->row->apply && covers(choice, part) &&
                !choice->row->apply(parser, choice, error))
                return false;
        }
    }
    for (size_t i = 0; i < choices->count; i++)
        if (!check_scope(&choices->items[i], choices, error))
            return false;
    return true;
}

static void create_parts(struct options *options, const struct arguments *arguments)
{
    options->part_count = arguments->part_count;
    options->parts = xcalloc(options->part_count, sizeof *options->parts);
    for (size_t i = 0; i < options->part_count; i++) {
        options->parts[i].request = request_create();
        strings_add_all(&options->parts[i].argv, arguments->programs[i].items);
    }
}

/* Nothing can run on nodes that a file describes, so naming one asks for the plan. */
static bool settle_preview(struct options *options, struct error *error)
{
    const bool has_model = options->topology_file || options->allocation_file;
    if (options->topology_file && options->allocation_file)
        return fail_usage(error, "--topology and --allocation both describe the nodes; give one");
    if (options->action != ACTION_RUN || !(has_model || options->save_allocation_file))
        return true;
    options->action = ACTION_PREVIEW;
    if (!options->save_allocation_file)
        options->format = FORMAT_TABLE;
    return true;
}

static bool check_programs(const struct parser *parser, struct error *error)
{
    const struct options *options = parser->options;
    if (options->multi_prog && options->part_count > 1)
        return fail_usage(error, "--multi-prog and ':' both list several programs; use one");
    for (size_t i = 0; i < options->part_count && options->action != ACTION_PREVIEW; i++) {
        const struct strings *argv = &options->parts[i].argv;
        if (options->action != ACTION_RUN && argv->count > 0)
            return fail_usage(error, "%s runs no program, but '%.200s' follows",
                              parser->action->origin, argv->items[0]);
        if (options->action == ACTION_RUN && argv->count == 0)
            return options->part_count > 1
                       ? fail_usage(error, "each side of a ':' needs a program")
                       : fail_usage(error, "no program to run; see 'pxrun --help'");
    }
    return true;
}

/* An option that srun lacks, and that cannot simply be left out: think of --dry-run. */
static const struct choice *find_own_option(const struct choices *typed)
{
    for (size_t i = 0; i < typed->count; i++)
        if (typed->items[i].row->traits & NOT_SRUN && typed->items[i].row->apply != apply_fallback)
            return &typed->items[i];
    return NULL;
}

static bool may_fall_back(const struct choices *choices)
{
    const struct choice *fallback = choices_find(choices, "fallback");
    return fallback && choice_says(fallback, SLURM_SRUN);
}

/* Turns a failure that srun might not have into the command for srun. */
static bool fall_back(struct options *options, const struct arguments *arguments,
                      const struct error *cause)
{
    options->action = ACTION_FALLBACK;
    strings_add(&options->srun, SLURM_SRUN);
    strings_add_all(&options->srun, arguments->for_srun.items);
    strings_free(&options->notes);
    strings_adopt(&options->notes, xasprintf("handing this line to srun (%s)", cause->text));
    return true;
}

static bool settle_refusal(struct options *options, const struct arguments *arguments,
                           const struct choices *choices, struct error *error)
{
    const struct choice *own = find_own_option(&arguments->choices);
    if (!may_fall_back(choices))
        return fail(error, "%s. With --fallback=srun, pxrun hands such a line to srun",
                    error->text);
    if (own)
        return fail(error, "%s. srun cannot take over: it lacks %s", error->text, own->origin);
    return fall_back(options, arguments, error);
}

static bool settle(struct parser *parser, const struct arguments *arguments,
                   const struct choices *choices, struct error *error)
{
    struct options *options = parser->options;
    create_parts(options, arguments);
    if (arguments->has_unknown) {
        *error = arguments->first_unknown;
        return may_fall_back(choices) && !find_own_option(&arguments->choices) &&
               fall_back(options, arguments, error);
    }
    if (!apply_choices(parser, choices, error))
        return parser->needs_srun && settle_refusal(options, arguments, choices, error);
    options->salloc_line = salloc_line(choices, options);
    return settle_preview(options, error) && check_programs(parser, error);
}

static bool interpret(struct parser *parser, const struct arguments *arguments, struct error *error)
{
    const struct choice *question = find_question(&arguments->choices);
    if (question)
        return (asks_for_forms(question) ? apply_forms : question->row->apply)(parser, question,
                                                                               error);
    struct choices choices = {0};
    const bool good = gather_choices(&choices, &arguments->choices, parser->environment, error) &&
                      settle(parser, arguments, &choices, error);
    choices_free(&choices);
    return good;
}

struct options *options_parse(int argc, char *const argv[], char *const environment[],
                              struct error *error)
{
    struct options *options = xcalloc(1, sizeof *options);
    *options = defaults;
    struct strings variables = {0};
    strings_add_all(&variables, environment);
    struct parser parser = {.options = options, .environment = &variables};
    struct arguments arguments = {0};
    const bool good = arguments_read(&arguments, argv + MIN(argc, 1), error) &&
                      interpret(&parser, &arguments, error);
    arguments_free(&arguments);
    strings_free(&variables);
    if (good)
        return options;
    options_destroy(options);
    return NULL;
}

void options_destroy(struct options *options)
{
    if (!options)
        return;
    for (size_t i = 0; i < options->part_count; i++) {
        request_destroy(options->parts[i].request);
        strings_free(&options->parts[i].argv);
        free(options->parts[i].export);
        free(options->parts[i].directory);
    }
    char *const texts[] = {
        options->text,
        options->salloc_line,
        options->hub.hosts,
        options->input,
        options->output,
        options->error,
        options->job_name,
        options->hub.debug_directory,
        options->propagate,
        options->prolog,
        options->epilog,
        options->task_prolog,
        options->task_epilog,
        options->topology_file,
        options->allocation_file,
        options->save_allocation_file,
    };
    for (size_t i = 0; i < LENGTH_OF(texts); i++)
        free(texts[i]);
    free(options->parts);
    strings_free(&options->srun);
    strings_free(&options->notes);
    free(options);
}
