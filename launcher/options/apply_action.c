/* The options that ask for something else than to run a step. */
#include "launcher/options/apply.h"

#include "common/environment.h"
#include "common/memory.h"
#include "common/number.h"
#include "launcher/options/help.h"

#include <string.h>

static bool act(struct parser *parser, const struct choice *choice, enum action action,
                struct error *error)
{
    if (parser->action && (parser->options->action != action || action == ACTION_CANCEL))
        return fail_usage(error, "%s and %s each need a command of their own",
                          parser->action->origin, choice->origin);
    parser->action = choice;
    parser->options->action = action;
    return true;
}

static enum format format_of(const struct choice *choice)
{
    if (!choice->value || choice_says(choice, "table"))
        return FORMAT_TABLE;
    if (choice_says(choice, "json"))
        return FORMAT_JSON;
    return choice_says(choice, "map") ? FORMAT_MAP : FORMAT_NONE;
}

bool apply_dry_run(struct parser *parser, const struct choice *choice, struct error *error)
{
    parser->options->format = format_of(choice);
    if (parser->options->format == FORMAT_NONE)
        return choice_expected(choice, "table, map or json", error);
    return act(parser, choice, ACTION_PREVIEW, error);
}

bool apply_steps(struct parser *parser, const struct choice *choice, struct error *error)
{
    const enum format format = format_of(choice);
    if (format != FORMAT_TABLE && format != FORMAT_JSON)
        return choice_expected(choice, "table or json", error);
    parser->options->format = format;
    return act(parser, choice, ACTION_LIST_STEPS, error);
}

bool apply_cancel(struct parser *parser, const struct choice *choice, struct error *error)
{
    const char *job = environment_get(parser->environment, "SLURM_JOB_ID");
    const char *step = choice->value;
    if (job && starts_with(step, job) && step[strlen(job)] == '.') /* as for scancel */
        step += strlen(job) + 1;
    if (!number_parse(step, UINT64_MAX, &parser->options->step_to_cancel))
        return choice_expected(choice, "the number of a step, as 'pxrun --steps' shows it", error);
    return act(parser, choice, ACTION_CANCEL, error);
}

bool apply_stop(struct parser *parser, const struct choice *choice, struct error *error)
{
    return act(parser, choice, ACTION_STOP, error);
}

static bool print(struct parser *parser, char *text)
{
    parser->options->action = ACTION_PRINT;
    parser->options->text = text;
    return true;
}

bool apply_help(struct parser *parser, const struct choice *choice, struct error *error)
{
    if (choice->value && !choice_says(choice, "all"))
        return choice_expected(choice, "no value, or all", error);
    return print(parser, choice->value ? help_for_all() : help_for_every_day());
}

bool apply_usage(struct parser *parser, const struct choice *choice UNUSED,
                 struct error *error UNUSED)
{
    return print(parser, help_for_usage());
}

bool apply_version(struct parser *parser, const struct choice *choice UNUSED,
                   struct error *error UNUSED)
{
    return print(parser, xstrdup(PACKAGE_STRING "\n"));
}

bool apply_complete(struct parser *parser, const struct choice *choice, struct error *error UNUSED)
{
    return print(parser, help_to_complete(choice->value));
}

bool apply_forms(struct parser *parser, const struct choice *choice, struct error *error UNUSED)
{
    return print(parser, xstrdup(choice->row->forms));
}
