/* The options that pxrun leaves to Slurm: for a job, for a step of Slurm's, or for srun alone. */
#include "launcher/options/apply.h"

#include "common/environment.h"
#include "common/number.h"
#include "launcher/slurm/config.h"
#include "launcher/slurm/executables.h"
#include "launcher/slurm/variables.h"

#include <inttypes.h>
#include <string.h>

bool apply_new_job(struct parser *parser, const struct choice *choice, struct error *error UNUSED)
{
    parser->options->wants_new_job |= choice->source == FROM_COMMAND_LINE;
    return true;
}

bool apply_job_id(struct parser *parser, const struct choice *choice, struct error *error)
{
    const char *rest = choice->value;
    uint64_t id, index;
    const bool has_id = number_scan(&rest, UINT32_MAX, &id) && id != 0;
    if (has_id && strcmp(rest, "+0") == 0) /* as squeue shows a heterogeneous job */
        rest = "";
    if (has_id && *rest == '+')
        return choice_expected(choice, "the whole job's number; --het-group chooses a component",
                               error);
    if (!has_id || (*rest && (*rest != '_' || !number_parse(rest + 1, UINT32_MAX, &index))))
        return choice_expected(choice, "a job such as 4711, or 4711_2 in an array", error);
    free(parser->options->job_id);
    parser->options->job_id = xasprintf("%" PRIu64 "%s", id, rest);
    return true;
}

bool refuse_for_srun(struct parser *parser, const struct choice *choice, const char *reason,
                     struct error *error)
{
    char *described = choice_describe(choice);
    fail(error, "%s needs srun: %s", described, reason);
    free(described);
    parser->needs_srun = true;
    return false;
}

bool apply_refusal(struct parser *parser, const struct choice *choice, struct error *error)
{
    return refuse_for_srun(parser, choice, choice->row->help, error);
}

bool apply_note(struct parser *parser, const struct choice *choice, struct error *error UNUSED)
{
    char *described = choice_describe(choice);
    strings_adopt(&parser->options->notes,
                  xasprintf("%s has no effect: %s", described, choice->row->help));
    free(described);
    return true;
}

/* Only checks the value: it is looked up when another option has failed. */
bool apply_fallback(struct parser *parser UNUSED, const struct choice *choice, struct error *error)
{
    return choice_says(choice, SLURM_SRUN) || choice_says(choice, "none") ||
           choice_expected(choice, "srun or none", error);
}

static const struct choice *find_agents_only(const struct parser *parser)
{
    const struct choice *backend = choices_find(parser->choices, "backend");
    return backend && choice_says(backend, "agents") ? backend : NULL;
}

/* Has a step of Slurm's carry out the plan, unless the command rules that out. */
static bool use_slurm_step(struct parser *parser, const struct choice *choice, struct error *error)
{
    const struct choice *agents_only = find_agents_only(parser);
    if (agents_only) {
        char *described = choice_describe(agents_only);
        char *reason =
            xasprintf("%s, but %s rules out a step of Slurm's", choice->row->help, described);
        refuse_for_srun(parser, choice, reason, error);
        free(reason);
        free(described);
        return false;
    }
    if (!parser->options->srun_reason)
        parser->options->srun_reason = choice_describe(choice);
    return true;
}

bool pass_to_srun(struct parser *parser, const struct choice *choice, const char *word,
                  struct error *error)
{
    strings_add(&parser->options->srun_options, word);
    return use_slurm_step(parser, choice, error);
}

bool apply_srun_option(struct parser *parser, const struct choice *choice, struct error *error)
{
    char *word = choice_as_word(choice);
    const bool passed = pass_to_srun(parser, choice, word, error);
    free(word);
    return passed;
}

/* Whether the step will be in a job of Slurm's, even if that is yet to be made. */
static bool has_slurm(const struct parser *parser)
{
    const struct choice *bootstrap = choices_find(parser->choices, "bootstrap");
    if (bootstrap && (choice_says(bootstrap, "local") || choice_says(bootstrap, "ssh")))
        return false;
    return environment_get(parser->environment, "SLURM_JOB_ID") || slurm_is_configured();
}

/* For an option that only concerns Slurm's accounts of a step. */
bool apply_srun_option_or_note(struct parser *parser, const struct choice *choice,
                               struct error *error)
{
    if (find_agents_only(parser) || !has_slurm(parser))
        return apply_note(parser, choice, error);
    return apply_srun_option(parser, choice, error);
}

bool apply_bcast(struct parser *parser, const struct choice *choice, struct error *error)
{
    if (slurm_job_is_remote())
        return refuse_for_srun(parser, choice, "sbcast cannot reach another cluster", error);
    replace_text(&parser->options->bcast, choice->value ? choice->value : "");
    return use_slurm_step(parser, choice, error);
}

bool apply_bcast_option(struct parser *parser, const struct choice *choice, struct error *error)
{
    if (!choices_find(parser->choices, "bcast"))
        return choice->source != FROM_COMMAND_LINE || apply_note(parser, choice, error);
    strings_adopt(&parser->options->bcast_options, choice_as_word(choice));
    return true;
}
