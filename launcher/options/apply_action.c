/* The options that ask for something else than to run a step. */
#include "launcher/options/apply.h"

#include "common/environment.h"
#include "common/number.h"
#include "launcher/options/values.h"

#include <inttypes.h>
#include <string.h>
#include <strings.h>

enum { FIRST_STEP_NUMBER = 1000000 };

static bool act(struct parser *parser, const struct choice *choice, enum action action,
                struct error *error)
{
    if (parser->action && (parser->options->action != action || parser->options->step.text))
        return fail_usage(error, "--%s and --%s each need a command of their own", parser->action,
                          choice->row->name);
    parser->action = choice->row->name;
    parser->options->action = action;
    return true;
}

bool apply_dry_run(struct parser *parser, const struct choice *choice, struct error *error)
{
    if (!choice->value || choice_says(choice, "table"))
        parser->options->format = FORMAT_TABLE;
    else if (choice_says(choice, "map"))
        parser->options->format = FORMAT_MAP;
    else if (choice_says(choice, "json"))
        parser->options->format = FORMAT_JSON;
    else
        return choice_expected(choice, "table, map or json", error);
    return act(parser, choice, ACTION_PREVIEW, error);
}

bool apply_steps(struct parser *parser, const struct choice *choice, struct error *error)
{
    struct options *options = parser->options;
    struct strings words = {0};
    strings_split(&words, choice->value ? choice->value : "table", ",");
    bool good = words.count > 0;
    options->format = FORMAT_TABLE;
    for (size_t i = 0; i < words.count; i++) {
        if (strcasecmp(words.items[i], "all") == 0)
            options->ended_steps = true;
        else if (strcasecmp(words.items[i], "json") == 0)
            options->format = FORMAT_JSON;
        else if (strcasecmp(words.items[i], "table") != 0)
            good = false;
    }
    strings_free(&words);
    if (!good)
        return choice_expected(choice, "table or json, with or without all", error);
    return act(parser, choice, ACTION_LIST_STEPS, error);
}

/* As for scancel, JOB.STEP names a step, and its job with it. Returns what follows the job. */
static const char *skip_job(struct parser *parser, const char *text)
{
    const struct choice *named = choices_find(parser->choices, "jobid");
    const char *job = named ? named->value : environment_get(parser->environment, "SLURM_JOB_ID");
    if (job && starts_with(text, job) && text[strlen(job)] == '.')
        return text + strlen(job) + 1;

    const char *rest = text;
    uint64_t id, step;
    if (named || !number_scan(&rest, UINT32_MAX, &id) || id == 0 || *rest != '.' ||
        !number_parse(rest + 1, UINT64_MAX, &step) || step < FIRST_STEP_NUMBER)
        return text;
    parser->options->job_id = xasprintf("%" PRIu64, id);
    return rest + 1;
}

/* `text` is the choice's value, or the start of it. */
static bool act_on_step(struct parser *parser, const struct choice *choice, enum action action,
                        const char *text, struct error *error)
{
    if (!act(parser, choice, action, error))
        return false;
    struct step_option *step = &parser->options->step;
    step->text = xstrdup(skip_job(parser, text));
    step->is_number = number_parse(step->text, UINT64_MAX, &step->number);
    return *step->text ||
           choice_expected(choice, "a step's number or name, as 'pxrun --steps' shows it", error);
}

bool apply_cancel(struct parser *parser, const struct choice *choice, struct error *error)
{
    return act_on_step(parser, choice, ACTION_CANCEL, choice->value, error);
}

/* Without --cancel it is srun's option, which concerns only getting a job. */
bool apply_signal(struct parser *parser, const struct choice *choice, struct error *error)
{
    if (choice->source != FROM_COMMAND_LINE || !choices_find(parser->choices, "cancel"))
        return true;
    return value_signal(choice->value, &parser->options->cancel_signal, error) ||
           choice_fail(choice, error);
}

/* The step may also be the word after the option. Returns NULL if the user has named none. */
static char *take_step_word(struct parser *parser, const struct choice *choice)
{
    struct strings *words = &parser->part->argv;
    if (choice->value || words->count == 0)
        return choice->value ? xstrdup(choice->value) : NULL;
    char *word = xstrdup(words->items[0]);
    strings_remove(words, 0);
    return word;
}

/* With no step named, the hub takes the one that runs. */
static bool act_on_running_step(struct parser *parser, const struct choice *choice,
                                enum action action, char *step, struct error *error)
{
    bool good;
    if (step)
        good = act_on_step(parser, choice, action, step, error);
    else if ((good = act(parser, choice, action, error)))
        parser->options->step.text = xstrdup("");
    free(step);
    return good;
}

bool apply_ranks(struct parser *parser, const struct choice *choice, struct error *error)
{
    char *step = take_step_word(parser, choice);
    char *comma = step ? strrchr(step, ',') : NULL;
    const char *format = comma ? comma + 1 : step;
    const bool as_json = format && strcasecmp(format, "json") == 0;
    if (comma && (as_json || strcasecmp(format, "table") == 0))
        *comma = '\0';
    else if (as_json)
        replace_text(&step, NULL);
    parser->options->format = as_json ? FORMAT_JSON : FORMAT_TABLE;
    return act_on_running_step(parser, choice, ACTION_LIST_RANKS, step, error);
}

bool apply_backtrace(struct parser *parser, const struct choice *choice, struct error *error)
{
    return act_on_running_step(parser, choice, ACTION_BACKTRACE, take_step_word(parser, choice),
                               error);
}

bool apply_stop(struct parser *parser, const struct choice *choice, struct error *error)
{
    return act(parser, choice, ACTION_STOP, error);
}
