/* The options that say how a step runs. */
#include "launcher/options/apply.h"

#include "common/limits.h"
#include "common/memory.h"
#include "common/number.h"
#include "launcher/options/values.h"
#include "launcher/slurm/executables.h"

#include <ctype.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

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
        return refuse_for_srun(parser, choice, "pxrun uses the terminal on its standard input",
                               error);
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
    struct options *options = parser->options;
    free(options->mpi_name);
    options->mpi_name = xstrdup(choice->value);
    for (char *c = options->mpi_name; *c; c++)
        *c = (char)tolower((unsigned char)*c);
    plugin_settings_add(&options->plugin_settings, "mpi", options->mpi_name);
    if (choice_says(choice, "none"))
        options->mpi_type = MPI_OPTION_NONE;
    else if (choice_says(choice, "pmi2"))
        options->mpi_type = MPI_OPTION_PMI2;
    else if (choice_says(choice, "pmix") || starts_with(choice->value, "pmix_v"))
        options->mpi_type = MPI_OPTION_PMIX;
    else if (choice_says(choice, "cray_shasta"))
        options->mpi_type = MPI_OPTION_CRAY;
    else if (!choice_says(choice, "openmpi"))
        return choice_expected(choice, "pmix, pmi2, cray_shasta or none", error);
    else { /* a plugin that Slurm has dropped, and that did nothing */
        options->mpi_type = MPI_OPTION_NOT_GIVEN;
        replace_text(&options->mpi_name, NULL);
    }
    return true;
}

bool apply_resume(struct parser *parser, const struct choice *choice, struct error *error)
{
    parser->options->each.resume = choice->value ? RESUME_ANYWAY : RESUME_SAME_COMMAND;
    return !choice->value || choice_says(choice, "anyway") ||
           choice_expected(choice, "anyway, or no value", error);
}

bool apply_log(struct parser *parser, const struct choice *choice, struct error *error)
{
    struct options *options = parser->options;
    options->no_log = choice_says(choice, "none");
    replace_text(&options->log, options->no_log ? NULL : choice->value);
    return *choice->value || choice_expected(choice, "a file, or none", error);
}

bool apply_bad_exit(struct parser *parser, const struct choice *choice, struct error *error)
{
    uint64_t number = 1;
    if (choice->value && !number_parse(choice->value, UINT_MAX, &number))
        return choice_expected(choice, "0 or 1", error);
    parser->options->bad_exit = number ? BAD_EXIT_ENDS_STEP : BAD_EXIT_IGNORED;
    return true;
}

bool apply_no_kill(struct parser *parser, const struct choice *choice, struct error *error)
{
    const bool is_off =
        choice_says(choice, "off") || choice_says(choice, "no") || choice_says(choice, "0");
    parser->options->no_kill = !is_off;
    return is_off || !choice->value || choice_says(choice, "set") || choice_says(choice, "1") ||
           choice_expected(choice, "no value, or off", error);
}

bool apply_oom_kill_step(struct parser *parser, const struct choice *choice, struct error *error)
{
    replace_text(&parser->options->oom_kill_step, choice->value ? choice->value : "1");
    return !choice->value || choice_says(choice, "0") || choice_says(choice, "1") ||
           choice_expected(choice, "0 or 1", error);
}

bool apply_time_limit(struct parser *parser, const struct choice *choice, struct error *error)
{
    return value_time(choice->value, &parser->options->time_limit, error) ||
           choice_fail(choice, error);
}

bool apply_hang_timeout(struct parser *parser, const struct choice *choice, struct error *error)
{
    return value_time(choice->value, &parser->options->hang_timeout, error) ||
           choice_fail(choice, error);
}

bool apply_ignored_signals(struct parser *parser, const struct choice *choice, struct error *error)
{
    return value_signals(choice->value, &parser->options->ignored_signals, error) ||
           choice_fail(choice, error);
}

/* To srun, 1 second means at once and 0 means off. */
bool apply_immediate(struct parser *parser, const struct choice *choice, struct error *error)
{
    unsigned seconds = 1;
    if (choice->value && !choice_number(choice, 0, MAX_SECONDS, &seconds, error))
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
           choice_number(choice, 1, MAX_NODES, &parser->options->hub.tree_width, error);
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
           choice_fail(choice, error);
}
