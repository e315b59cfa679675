/* The options that are kept with each program of `a : b`, mostly for placement. */
#include "launcher/options/apply.h"

#include "common/memory.h"
#include "launcher/options/hosts.h"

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
    if (!*choice->value)
        return true;
    return place_hosts(parser, choice, hosts_from_text(choice->value, error), error);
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

bool apply_directory(struct parser *parser, const struct choice *choice, struct error *error)
{
    replace_text(&parser->part->directory, choice->value);
    return *choice->value || choice_expected(choice, "a directory", error);
}
