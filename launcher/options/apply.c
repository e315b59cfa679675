#include "launcher/options/apply.h"

#include "common/environment.h"
#include "common/limits.h"
#include "common/memory.h"
#include "common/number.h"
#include "launcher/options/help.h"
#include "launcher/options/hosts.h"
#include "launcher/options/values.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#define UNUSED __attribute__((unused))

enum { MAX_SECONDS = 366 * 24 * 60 * 60 };

static void *field_of(const struct parser *parser, const struct choice *choice)
{
    return (char *)parser->options + choice->row->field;
}

static void replace(char **field, const char *text)
{
    free(*field);
    *field = text ? xstrdup(text) : NULL;
}

static bool says(const struct choice *choice, const char *word)
{
    return choice->value && strcasecmp(choice->value, word) == 0;
}

static bool expect(const struct choice *choice, const char *expected, struct error *error)
{
    fail_usage(error, "expected %s", expected);
    return choice_blame(choice, error);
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
    replace(field_of(parser, choice), choice->value);
    return *choice->value || expect(choice, "a value", error);
}

bool apply_script(struct parser *parser, const struct choice *choice, struct error *error)
{
    if (!says(choice, "none"))
        return apply_text(parser, choice, error);
    replace(field_of(parser, choice), NULL);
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

/* Into the part */

static bool place(struct parser *parser, const struct choice *choice, const char *value,
                  struct error *error)
{
    const struct setting setting = {choice->row->key, value, {choice->source, choice->origin}};
    return request_add(parser->part->request, &setting, error);
}

bool apply_setting(struct parser *parser, const struct choice *choice, struct error *error)
{
    return place(parser, choice, choice->value ? choice->value : "", error);
}

/* Where there is no job, the step's hosts are those of all its parts. */
static void gather_hosts(struct hub_options *hub, const struct choice *choice, const char *hosts)
{
    char *all = choice->part > 0 && hub->hosts ? xasprintf("%s,%s", hub->hosts, hosts) : NULL;
    replace(&hub->hosts, all ? all : hosts);
    free(all);
}

/* Frees `hosts`, which is NULL if they could not be read. */
static bool place_hosts(struct parser *parser, const struct choice *choice, char *hosts,
                        struct error *error)
{
    if (!hosts)
        return choice_blame(choice, error);
    const bool is_own = parser->part == &parser->options->parts[choice->part];
    if (choice->row->key == SET_NODELIST && is_own)
        gather_hosts(&parser->options->hub, choice, hosts);
    const bool placed = place(parser, choice, hosts, error);
    free(hosts);
    return placed;
}

bool apply_host_file(struct parser *parser, const struct choice *choice, struct error *error)
{
    return place_hosts(parser, choice, hosts_from_file(choice->value, error), error);
}

bool apply_hosts(struct parser *parser, const struct choice *choice, struct error *error)
{
    if (strchr(choice->value, '/'))
        return apply_host_file(parser, choice, error);
    /* Scripts write --exclude="$BAD_NODES", and often there are none. */
    if (!*choice->value)
        return true;
    return place_hosts(parser, choice, hosts_from_text(choice->value, error), error);
}

bool apply_exclusive(struct parser *parser, const struct choice *choice, struct error *error)
{
    if (!choice->value || says(choice, "exclusive") || says(choice, "1"))
        return place(parser, choice, "", error);
    return says(choice, "user") || says(choice, "mcs") || says(choice, "topo") ||
           says(choice, "allocation") || says(choice, "oversubscribe") || says(choice, "0") ||
           expect(choice, "no value, or user, mcs, topo or allocation", error);
}

bool apply_torch(struct parser *parser, const struct choice *choice, struct error *error)
{
    const struct setting count = {SET_TASK_FOR_EACH_GPU, "", {choice->source, choice->origin}};
    const struct setting binding = {SET_GPU_BIND, "local-rank", {FROM_DEFAULT, "--torch"}};
    parser->options->torch = true;
    return request_add(parser->part->request, &count, error) &&
           request_add(parser->part->request, &binding, error);
}

bool apply_export(struct parser *parser, const struct choice *choice, struct error *error)
{
    replace(&parser->part->export, choice->value);
    return *choice->value || expect(choice, "ALL, NONE or names of variables", error);
}

bool apply_directory(struct parser *parser, const struct choice *choice, struct error *error)
{
    replace(&parser->part->directory, choice->value);
    return *choice->value || expect(choice, "a directory", error);
}

/* Something else to do than to run a step */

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
    if (!choice->value || says(choice, "table"))
        return FORMAT_TABLE;
    if (says(choice, "json"))
        return FORMAT_JSON;
    return says(choice, "map") ? FORMAT_MAP : FORMAT_NONE;
}

bool apply_dry_run(struct parser *parser, const struct choice *choice, struct error *error)
{
    parser->options->format = format_of(choice);
    if (parser->options->format == FORMAT_NONE)
        return expect(choice, "table, map or json", error);
    return act(parser, choice, ACTION_PREVIEW, error);
}

bool apply_steps(struct parser *parser, const struct choice *choice, struct error *error)
{
    const enum format format = format_of(choice);
    if (format != FORMAT_TABLE && format != FORMAT_JSON)
        return expect(choice, "table or json", error);
    parser->options->format = format;
    return act(parser, choice, ACTION_LIST_STEPS, error);
}

bool apply_cancel(struct parser *parser, const struct choice *choice, struct error *error)
{
    if (!number_parse(choice->value, UINT64_MAX, &parser->options->step_to_cancel))
        return expect(choice, "the number of a step, as 'pxrun --steps' shows it", error);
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
    if (choice->value && !says(choice, "all"))
        return expect(choice, "no value, or all", error);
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

/* How the step runs */

bool apply_open_mode(struct parser *parser, const struct choice *choice, struct error *error)
{
    /* sbatch leaves only the first letter in SLURM_OPEN_MODE. */
    parser->options->append = says(choice, "append") || says(choice, "a");
    return parser->options->append || says(choice, "truncate") || says(choice, "t") ||
           expect(choice, "append or truncate", error);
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
    replace(&parser->options->propagate, choice->value ? choice->value : "ALL");
    return true;
}

bool apply_mpi(struct parser *parser, const struct choice *choice, struct error *error)
{
    if (says(choice, "cray_shasta"))
        return refuse(parser, choice, "pxrun offers PMIx, PMI-1 and PMI-2, not Cray's PMI", error);
    parser->options->mpi = says(choice, "none") ? OFFER_NONE : OFFER_ALL;
    return says(choice, "none") || says(choice, "pmi2") || says(choice, "pmix") ||
           starts_with(choice->value, "pmix_v") || expect(choice, "pmix, pmi2 or none", error);
}

bool apply_bad_exit(struct parser *parser, const struct choice *choice, struct error *error)
{
    uint64_t number = 1;
    if (choice->value && !number_parse(choice->value, UINT_MAX, &number))
        return expect(choice, "0 or 1", error);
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
        [BOOTSTRAP_SRUN] = "srun",
        [BOOTSTRAP_SSH] = "ssh",
        [BOOTSTRAP_LOCAL] = "local",
    };
    for (size_t method = 0; method < LENGTH_OF(names); method++)
        if (says(choice, names[method])) {
            parser->options->hub.bootstrap = (enum bootstrap_method)method;
            return true;
        }
    return expect(choice, "srun, ssh, local or auto", error);
}

bool apply_tree_width(struct parser *parser, const struct choice *choice, struct error *error)
{
    parser->options->hub.tree_width = MAX_NODES;
    return says(choice, "off") ||
           read_number(choice, 1, MAX_NODES, &parser->options->hub.tree_width, error);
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
        return expect(choice, "the number of a job", error);
    return (own && says(choice, own)) ||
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
    return says(choice, "srun") || says(choice, "none") || expect(choice, "srun or none", error);
}
