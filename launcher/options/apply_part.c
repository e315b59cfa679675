/* The options that are kept with each program of `a : b`, mostly for placement. */
#include "launcher/options/apply.h"

#include "common/limits.h"
#include "common/memory.h"
#include "common/number.h"
#include "launcher/options/hosts.h"
#include "launcher/slurm/features.h"
#include "launcher/slurm/variables.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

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
    replace_text(&hub->hosts, all ? all : hosts);
    free(all);
}

/* Frees `hosts`, which is NULL if they could not be read. */
static bool place_hosts(struct parser *parser, const struct choice *choice, char *hosts,
                        struct error *error)
{
    if (!hosts)
        return choice_fail(choice, error);
    if (choice->row->key == SET_NODELIST && choice->part == parser->written_part)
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
    if (!*choice->value && choice->row->key != SET_NODELIST)
        return true;
    return place_hosts(parser, choice, hosts_from_text(choice->value, error), error);
}

/* With no job it only concerns getting one, and a file's nodes are taken to have been got so. */
bool apply_constraint(struct parser *parser, const struct choice *choice, struct error *error)
{
    const struct choice *named_job = choices_find(parser->choices, "jobid");
    const char *job = named_job ? named_job->value : slurm_job_id();
    if (!job || !*choice->value || choices_find(parser->choices, "topology") ||
        choices_find(parser->choices, "allocation"))
        return true;
    const char *hosts;
    if (!slurm_hosts_with_feature(job, choice->value, &hosts, error))
        return choice_fail(choice, error);
    char *described = choice_describe(choice);
    const struct setting setting = {SET_CONSTRAINT, hosts, {choice->source, described}};
    const bool added = !hosts || request_add(parser->part->request, &setting, error);
    free(described);
    return added;
}

/* Slurm gives a task its share of MPS, or its NICs, in variables that only its own step sets. */
bool apply_resources(struct parser *parser, const struct choice *choice, struct error *error)
{
    bool good = apply_setting(parser, choice, error);
    struct strings items = {0};
    if (choice->source == FROM_COMMAND_LINE)
        strings_split(&items, choice->value, ",");
    for (size_t i = 0; good && i < items.count; i++) {
        const char *name = items.items[i];
        if (starts_with(name, "gres/") || starts_with(name, "gres:"))
            name += strlen("gres/");
        if ((!starts_with(name, "mps") && !starts_with(name, "nic")) || !strchr(":=", name[3]))
            continue;
        char *word = xasprintf("--%s=%s", choice->row->name,
                               choice->row->key == SET_GRES ? name : items.items[i]);
        good = pass_to_srun(parser, choice, word, error);
        free(word);
    }
    strings_free(&items);
    return good;
}

/* Where nothing counts the tasks, srun starts one for each thread of a node that is described in
 * full. */
static bool count_by_shape(struct parser *parser, const struct choice *choice, uint64_t threads,
                           struct error *error)
{
    if (threads == 0 || choices_find(parser->choices, "ntasks"))
        return true;
    char *count = xasprintf("%" PRIu64, threads), *described = choice_describe(choice);
    const struct setting setting = {SET_NTASKS_PER_NODE, count, {FROM_DEFAULT, described}};
    const bool added = request_add(parser->part->request, &setting, error);
    free(described);
    free(count);
    return added;
}

/* 0 if it was not given. */
static uint64_t count_in(const struct choice *choice)
{
    uint64_t count = 0;
    number_parse(choice ? choice->value : NULL, MAX_CPUS, &count);
    return count;
}

bool apply_socket_count(struct parser *parser, const struct choice *choice, struct error *error)
{
    const struct choices *all = parser->choices;
    const uint64_t threads = count_in(choice) * count_in(choices_find(all, "cores-per-socket")) *
                             count_in(choices_find(all, "threads-per-core"));
    return count_by_shape(parser, choice, choices_find(all, "nodes") ? threads : 0, error);
}

/* Each field is "*", a number, or a range of which the first number counts. "*" gives 0. */
static bool scan_shape_field(const char **text, uint64_t *count)
{
    *count = 0;
    if (**text == '*') {
        ++*text;
        return true;
    }
    if (!number_scan(text, MAX_CPUS, count))
        return **text == ':';
    if (**text == '-')
        *text += 1 + strspn(*text + 1, "0123456789*");
    return *count > 0;
}

bool apply_node_shape(struct parser *parser, const struct choice *choice, struct error *error)
{
    static const char *const levels[] = {"sockets", "cores", "threads"};
    uint64_t counts[LENGTH_OF(levels)] = {0};
    const char *text = choice->value;
    size_t last = 0;
    bool good = scan_shape_field(&text, &counts[0]);
    while (good && *text == ':' && last + 1 < LENGTH_OF(levels)) {
        text++;
        good = scan_shape_field(&text, &counts[++last]);
    }
    if (!good || *text)
        return choice_expected(choice, "SOCKETS[:CORES[:THREADS]], each a number or *", error);

    char *described = choice_describe(choice), *per_core = xasprintf("%" PRIu64, counts[2]);
    const struct setting binding = {SET_CPU_BIND, levels[last], {FROM_DEFAULT, described}};
    const struct setting threads = {
        SET_THREADS_PER_CORE, per_core, {choice->source, choice->origin}};
    good = request_add(parser->part->request, &binding, error) &&
           (!counts[2] || request_add(parser->part->request, &threads, error));
    free(per_core);
    free(described);
    return good && count_by_shape(parser, choice, counts[0] * counts[1] * counts[2], error);
}

bool apply_exclusive(struct parser *parser, const struct choice *choice, struct error *error)
{
    if (!choice->value || choice_says(choice, "exclusive") || choice_says(choice, "1"))
        return place(parser, choice, "", error);
    return choice_says(choice, "user") || choice_says(choice, "mcs") ||
           choice_says(choice, "topo") || choice_says(choice, "allocation") ||
           choice_says(choice, "oversubscribe") || choice_says(choice, "0") ||
           choice_expected(choice, "no value, or user, mcs, topo or allocation", error);
}

bool apply_accelerators(struct parser *parser, const struct choice *choice, struct error *error)
{
    const char *letters = choice->value;
    if (!*letters || letters[strspn(letters, "gnv,")])
        return choice_expected(choice, "some of the letters g, n and v", error);
    apply_plugin_value(parser, choice, error);
    const char *near = strchr(letters, 'v') ? "verbose,closest" : "closest";
    if (strchr(letters, 'g'))
        return place(parser, choice, near, error);
    return !strchr(letters, 'v') || place(parser, choice, "verbose", error);
}

/* The daemons serve their own ranks, and must not take pxrun's PMI for their parent's. */
bool apply_external_launcher(struct parser *parser, const struct choice *choice,
                             struct error *error)
{
    parser->external_launcher = true;
    return place(parser, choice, "", error);
}

bool apply_torch(struct parser *parser, const struct choice *choice, struct error *error)
{
    const struct setting count = {SET_TASK_FOR_EACH_GPU, "", {choice->source, choice->origin}};
    const struct setting binding = {SET_GPU_BIND, "local-rank", {FROM_DEFAULT, "--torch"}};
    apply_plugin_value(parser, choice, error);
    return request_add(parser->part->request, &count, error) &&
           request_add(parser->part->request, &binding, error);
}

bool apply_export(struct parser *parser, const struct choice *choice, struct error *error)
{
    replace_text(&parser->part->export, choice->value);
    return *choice->value || choice_expected(choice, "ALL, NONE or names of variables", error);
}

bool apply_output(struct parser *parser, const struct choice *choice, struct error *error)
{
    replace_text(&parser->part->output, choice->value);
    return *choice->value || choice_expected(choice, "a value", error);
}

bool apply_error(struct parser *parser, const struct choice *choice, struct error *error)
{
    replace_text(&parser->part->error, choice->value);
    return *choice->value || choice_expected(choice, "a value", error);
}

bool apply_directory(struct parser *parser, const struct choice *choice, struct error *error)
{
    replace_text(&parser->part->directory, choice->value);
    return *choice->value || choice_expected(choice, "a directory", error);
}
