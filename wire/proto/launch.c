#include "wire/proto/launch.h"

#include "common/limits.h"
#include "common/number.h"

#include <string.h>

const struct named_limit named_limits[NAMED_LIMIT_COUNT] = {
    {"AS", RLIMIT_AS},         {"CORE", RLIMIT_CORE},   {"CPU", RLIMIT_CPU},
    {"DATA", RLIMIT_DATA},     {"FSIZE", RLIMIT_FSIZE}, {"MEMLOCK", RLIMIT_MEMLOCK},
    {"NOFILE", RLIMIT_NOFILE}, {"NPROC", RLIMIT_NPROC}, {"RSS", RLIMIT_RSS},
    {"STACK", RLIMIT_STACK},
};

static bool route_is_valid(const void *decoded)
{
    const struct route *route = decoded;
    return route->kind != ROUTE_FILE || route->pattern;
}

static const struct field route_fields[] = {
    {FIELD(route, kind), .bound = ROUTE_KIND_COUNT},
    {FIELD(route, rank)},
    {FIELD(route, pattern)},
    {FIELD(route, appends)},
    {FIELD(route, is_shared)},
};
static const struct schema route_schema = {SCHEMA(route), .is_valid = route_is_valid};

static const struct field program_fields[] = {
    {FIELD(program, argv), .required = true},
    {FIELD(program, environment)},
    {FIELD(program, option_variables)},
    {FIELD(program, exported)},
    {FIELD(program, directory), .required = true},
    {FIELD(program, directory_was_asked)},
    {STRUCT_ARRAY(program, output, route_schema)},
};
const struct schema program_schema = {SCHEMA(program)};

static const struct field rank_span_fields[] = {
    {FIELD(rank_span, first)},
    {FIELD(rank_span, last)},
};
static const struct schema rank_span_schema = {SCHEMA(rank_span)};

static const struct field rule_fields[] = {
    {STRUCT_LIST(rule, spans, span_count, rank_span_schema)},
    {FIELD(rule, argv), .required = true},
};
static const struct schema rule_schema = {SCHEMA(rule)};

static const struct field plugin_setting_fields[] = {
    {FIELD(plugin_setting, name), .required = true},
    {FIELD(plugin_setting, words)},
    {STRUCT_LIST(plugin_setting, spans, span_count, rank_span_schema)},
    {FIELD(plugin_setting, is_inherited)},
};
static const struct schema plugin_setting_schema = {SCHEMA(plugin_setting)};

static const struct field plugin_settings_fields[] = {
    {STRUCT_LIST(plugin_settings, items, count, plugin_setting_schema)},
};
const struct schema plugin_settings_schema = {SCHEMA(plugin_settings)};

static const struct field resource_limit_fields[] = {
    {FIELD(resource_limit, propagated)},
    {FIELD(resource_limit, soft)},
};
static const struct schema resource_limit_schema = {SCHEMA(resource_limit)};

static const struct field site_rules_fields[] = {
    {FIELD(site_rules, task_prolog)},
    {FIELD(site_rules, task_epilog)},
    {FIELD(site_rules, kill_wait)},
    {FIELD(site_rules, propagate_nice)},
};
static const struct schema site_rules_schema = {SCHEMA(site_rules)};

static const struct field file_naming_fields[] = {
    {FIELD(file_naming, step)},
    {FIELD(file_naming, directory)},
    {FIELD(file_naming, first_rank)},
    {FIELD(file_naming, first_new_node)},
    {LIST(file_naming, node_numbers, node_count)},
};
static const struct schema file_naming_schema = {SCHEMA(file_naming)};

static const struct field launch_fields[] = {
    {STRUCT_LIST(launch, programs, program_count, program_schema), .required = true},
    {STRUCT_LIST(launch, rules, rule_count, rule_schema)},
    {STRUCT(launch, settings, plugin_settings_schema)},
    {STRUCT(launch, input, route_schema)},
    {STRUCT_ARRAY(launch, output, route_schema)},
    {STRUCT(launch, file_naming, file_naming_schema)},
    {FIELD(launch, job_name)},
    {FIELD(launch, task_prolog)},
    {FIELD(launch, task_epilog)},
    {FIELD(launch, umask)},
    {STRUCT(launch, site, site_rules_schema)},
    {STRUCT(launch, helpers, helper_setup_schema)},
    {FIELD(launch, nice)},
    {FIELD(launch, kill_wait)},
    {STRUCT_ARRAY(launch, limits, resource_limit_schema)},
    {FIELD(launch, limits_were_asked)},
    {FIELD(launch, rows)},
    {FIELD(launch, columns)},
    {FIELD(launch, append)},
    {FIELD(launch, label)},
    {FIELD(launch, unbuffered)},
    {FIELD(launch, pty)},
    {FIELD(launch, shows_prompts)},
    {FIELD(launch, is_for_one_file)},
    {FIELD(launch, preserve_environment)},
    {FIELD(launch, offer_mpi)},
    {FIELD(launch, hold_tasks)},
    {FIELD(launch, pals)},
    {FIELD(launch, report_start)},
};
const struct schema launch_schema = {SCHEMA(launch)};

void launch_free(struct launch *launch)
{
    schema_free(&launch_schema, launch);
}

bool rank_span_scan(const char **cursor, struct rank_span *span)
{
    uint64_t first;
    if (!number_scan(cursor, MAX_TASKS - 1, &first))
        return false;
    uint64_t last = first;
    if (**cursor == '-') {
        ++*cursor;
        if (!number_scan(cursor, MAX_TASKS - 1, &last))
            return false;
    }
    *span = (struct rank_span){(uint32_t)first, (uint32_t)last};
    return first <= last;
}

const struct rule *launch_rule_for(const struct launch *launch, uint32_t rank, uint32_t *offset)
{
    for (size_t i = 0; i < launch->rule_count; i++) {
        const struct rule *rule = &launch->rules[i];
        *offset = 0;
        for (size_t k = 0; k < rule->span_count; k++) {
            const struct rank_span span = rule->spans[k];
            if (span.first <= rank && rank <= span.last) {
                *offset += rank - span.first;
                return rule;
            }
            *offset += span.last - span.first + 1;
        }
    }
    return NULL;
}

static struct plugin_setting *add_empty(struct plugin_settings *settings)
{
    settings->items = xreallocarray(settings->items, settings->count + 1, sizeof *settings->items);
    settings->items[settings->count] = (struct plugin_setting){0};
    return &settings->items[settings->count++];
}

struct plugin_setting *plugin_settings_add(struct plugin_settings *settings, const char *name,
                                           const char *value)
{
    struct plugin_setting *setting = add_empty(settings);
    setting->name = xstrdup(name);
    if (value)
        strings_add(&setting->words, value);
    return setting;
}

void plugin_settings_copy(struct plugin_settings *copy, const struct plugin_settings *settings,
                          bool only_inherited)
{
    for (size_t i = 0; i < settings->count; i++)
        if (settings->items[i].is_inherited || !only_inherited)
            schema_copy(&plugin_setting_schema, add_empty(copy), &settings->items[i]);
}

void plugin_settings_free(struct plugin_settings *settings)
{
    schema_free(&plugin_settings_schema, settings);
}

const struct plugin_setting *plugin_setting(const struct launch *launch, const char *name)
{
    for (size_t i = launch->settings.count; i-- > 0;)
        if (strcmp(launch->settings.items[i].name, name) == 0)
            return &launch->settings.items[i];
    return NULL;
}

const char *plugin_option(const struct launch *launch, const char *name)
{
    const struct plugin_setting *setting = plugin_setting(launch, name);
    if (!setting)
        return NULL;
    return setting->words.count > 0 ? setting->words.items[0] : "";
}
