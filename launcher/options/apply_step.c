/* The options that say how a step runs, and those that pxrun leaves to Slurm. */
#include "launcher/options/apply.h"

#include "common/environment.h"
#include "common/limits.h"
#include "common/memory.h"
#include "common/number.h"
#include "launcher/options/values.h"
#include "launcher/slurm/command.h"

#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum { MAX_SECONDS = 366 * 24 * 60 * 60 };

static void *field_of(const struct parser *parser, const struct choice *choice)
{
    return (char *)parser->options + choice->row->field;
}

static bool read_number(const struct choice *choice, unsigned least, unsigned most,
                        unsigned *number, struct error *error)
{
    return value_number(choice->value, least, most, number, error) || choice_blame(choice, error);
}

static bool refuse(struct parser *parser, const struct choice *choice, const char *reason,
                   struct error *error)
{
    char *described = choice_describe(choice);
    fail(error, "%s needs srun: %s", described, reason);
    free(described);
    parser->needs_srun = true;
    return false;
}

/* Into the row's field */

bool apply_flag(struct parser *parser, const struct choice *choice, struct error *error UNUSED)
{
    *(bool *)field_of(parser, choice) = true;
    return true;
}

bool apply_text(struct parser *parser, const struct choice *choice, struct error *error)
{
    replace_text(field_of(parser, choice), choice->value);
    return *choice->value || choice_expected(choice, "a value", error);
}

bool apply_name(struct parser *parser, const struct choice *choice, struct error *error UNUSED)
{
    replace_text(&parser->options->job_name, choice->value);
    return true;
}

bool apply_script(struct parser *parser, const struct choice *choice, struct error *error)
{
    if (*choice->value && !choice_says(choice, "none"))
        return apply_text(parser, choice, error);
    replace_text(field_of(parser, choice), ""); /* which also overrides the site's */
    return true;
}

bool apply_seconds(struct parser *parser, const struct choice *choice, struct error *error)
{
    return read_number(choice, 0, MAX_SECONDS, field_of(parser, choice), error);
}

bool apply_timeout(struct parser *parser, const struct choice *choice, struct error *error)
{
    return read_number(choice, 1, MAX_SECONDS, field_of(parser, choice), error);
}

/* How the step runs */

bool apply_open_mode(struct parser *parser, const struct choice *choice, struct error *error)
{
    /* sbatch leaves only the first letter in SLURM_OPEN_MODE. */
    if (choice_says(choice, "append") || choice_says(choice, "a"))
        parser->options->open_mode = OPEN_APPEND;
    else if (choice_says(choice, "truncate") || choice_says(choice, "t"))
        parser->options->open_mode = OPEN_TRUNCATE;
    else
        return choice_expected(choice, "append or truncate", error);
    return true;
}

bool apply_pty(struct parser *parser, const struct choice *choice, struct error *error)
{
    if (choice->value)
        return refuse(parser, choice, "pxrun uses the terminal on its standard input", error);
    parser->options->pty = true;
    return true;
}

bool apply_propagate(struct parser *parser, const struct choice *choice, struct error *error UNUSED)
{
    replace_text(&parser->options->propagate, choice->value ? choice->value : "ALL");
    return true;
}

bool apply_mpi(struct parser *parser, const struct choice *choice, struct error *error)
{
    if (choice_says(choice, "cray_shasta"))
        return refuse(parser, choice, "pxrun offers PMIx, PMI-1 and PMI-2, not Cray's PMI", error);
    parser->options->mpi = choice_says(choice, "none") ? OFFER_NONE : OFFER_ALL;
    return choice_says(choice, "none") || choice_says(choice, "pmi2") ||
           choice_says(choice, "openmpi") || choice_says(choice, "pmix") ||
           starts_with(choice->value, "pmix_v") ||
           choice_expected(choice, "pmix, pmi2 or none", error);
}

bool apply_bad_exit(struct parser *parser, const struct choice *choice, struct error *error)
{
    uint64_t number = 1;
    if (choice->value && !number_parse(choice->value, UINT_MAX, &number))
        return choice_expected(choice, "0 or 1", error);
    parser->options->bad_exit = number ? BAD_EXIT_ENDS_STEP : BAD_EXIT_IGNORED;
    return true;
}

bool apply_time_limit(struct parser *parser, const struct choice *choice, struct error *error)
{
    return value_time(choice->value, &parser->options->time_limit, error) ||
           choice_blame(choice, error);
}

bool apply_ignored_signals(struct parser *parser, const struct choice *choice, struct error *error)
{
    return value_signals(choice->value, &parser->options->ignored_signals, error) ||
           choice_blame(choice, error);
}

/* To srun, 1 second means at once and 0 means off. */
bool apply_immediate(struct parser *parser, const struct choice *choice, struct error *error)
{
    unsigned seconds = 1;
    if (choice->value && !read_number(choice, 0, MAX_SECONDS, &seconds, error))
        return false;
    parser->options->immediate = seconds > 0;
    parser->options->immediate_wait = seconds > 1 ? seconds : 0;
    return true;
}

bool apply_verbose(struct parser *parser, const struct choice *choice UNUSED,
                   struct error *error UNUSED)
{
    parser->options->verbose++;
    parser->options->quiet = false;
    return true;
}

bool apply_quiet(struct parser *parser, const struct choice *choice UNUSED,
                 struct error *error UNUSED)
{
    parser->options->verbose = 0;
    parser->options->quiet = true;
    return true;
}

bool apply_bootstrap(struct parser *parser, const struct choice *choice, struct error *error)
{
    static const char *const names[] = {
        [BOOTSTRAP_AUTO] = "auto",
        [BOOTSTRAP_SRUN] = SLURM_SRUN,
        [BOOTSTRAP_SSH] = "ssh",
        [BOOTSTRAP_LOCAL] = "local",
    };
    for (size_t method = 0; method < LENGTH_OF(names); method++)
        if (choice_says(choice, names[method])) {
            parser->options->hub.bootstrap = (enum bootstrap_method)method;
            return true;
        }
    return choice_expected(choice, "srun, ssh, local or auto", error);
}

bool apply_tree_width(struct parser *parser, const struct choice *choice, struct error *error)
{
    parser->options->hub.tree_width = MAX_NODES;
    return choice_says(choice, "off") ||
           read_number(choice, 1, MAX_NODES, &parser->options->hub.tree_width, error);
}

/* The daemons run in other folders, so the path must be whole. */
bool apply_debug_directory(struct parser *parser, const struct choice *choice, struct error *error)
{
    const char *path = choice->value;
    if (!*path)
        return choice_expected(choice, "a folder that all nodes can write to", error);
    char *here = *path == '/' ? NULL : getcwd(NULL, 0);
    if (*path != '/' && !here)
        return choice_expected(choice, "an absolute path, as there is no working directory", error);
    free(parser->options->hub.debug_directory);
    parser->options->hub.debug_directory = here ? xasprintf("%s/%s", here, path) : xstrdup(path);
    free(here);
    return true;
}

bool apply_port_range(struct parser *parser, const struct choice *choice, struct error *error)
{
    struct hub_options *hub = &parser->options->hub;
    return value_port_range(choice->value, &hub->first_port, &hub->last_port, error) ||
           choice_blame(choice, error);
}

/* What pxrun leaves to Slurm */

bool apply_new_job(struct parser *parser, const struct choice *choice, struct error *error UNUSED)
{
    parser->options->wants_new_job |= choice->source == FROM_COMMAND_LINE;
    return true;
}

bool apply_job_id(struct parser *parser, const struct choice *choice, struct error *error)
{
    const char *own = environment_get(parser->environment, "SLURM_JOB_ID");
    uint64_t id;
    if (!number_parse(choice->value, UINT64_MAX, &id))
        return choice_expected(choice, "the number of a job", error);
    return (own && choice_says(choice, own)) ||
           refuse(parser, choice, "pxrun starts steps only in the job that it runs in", error);
}

bool apply_note(struct parser *parser, const struct choice *choice, struct error *error UNUSED)
{
    char *described = choice_describe(choice);
    strings_adopt(&parser->options->notes,
                  xasprintf("%s has no effect: %s", described, choice->row->help));
    free(described);
    return true;
}

bool apply_refusal(struct parser *parser, const struct choice *choice, struct error *error)
{
    return refuse(parser, choice, choice->row->help, error);
}

/* Only checks the value: it is looked up when another option has failed. */
bool apply_fallback(struct parser *parser UNUSED, const struct choice *choice, struct error *error)
{
    return choice_says(choice, SLURM_SRUN) || choice_says(choice, "none") ||
           choice_expected(choice, "srun or none", error);
}
