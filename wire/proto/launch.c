#include "wire/proto/launch.h"

static const struct field program_fields[] = {
    {FIELD(program, argv), .required = true},
    {FIELD(program, environment)},
    {FIELD(program, option_variables)},
    {FIELD(program, exported)},
    {FIELD(program, directory), .required = true},
    {FIELD(program, directory_was_asked)},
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

static bool route_is_valid(const void *decoded)
{
    const struct route *route = decoded;
    return route->kind != ROUTE_FILE || route->pattern;
}

static const struct field route_fields[] = {
    {FIELD(route, kind), .bound = ROUTE_KIND_COUNT},
    {FIELD(route, rank)},
    {FIELD(route, pattern)},
};
static const struct schema route_schema = {SCHEMA(route), .is_valid = route_is_valid};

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

static const struct field launch_fields[] = {
    {STRUCT_LIST(launch, programs, program_count, program_schema), .required = true},
    {STRUCT_LIST(launch, rules, rule_count, rule_schema)},
    {STRUCT_LIST(launch, wraps, wrap_count, rule_schema)},
    {STRUCT(launch, input, route_schema)},
    {STRUCT_ARRAY(launch, output, route_schema)},
    {FIELD(launch, job_name)},
    {FIELD(launch, task_prolog)},
    {FIELD(launch, task_epilog)},
    {FIELD(launch, umask)},
    {STRUCT(launch, site, site_rules_schema)},
    {STRUCT(launch, helpers, helper_setup_schema)},
    {FIELD(launch, nice)},
    {FIELD(launch, kill_wait)},
    {FIELD(launch, kill_wait_was_asked)},
    {STRUCT_ARRAY(launch, limits, resource_limit_schema)},
    {FIELD(launch, limits_were_asked)},
    {FIELD(launch, rows)},
    {FIELD(launch, columns)},
    {FIELD(launch, append)},
    {FIELD(launch, label)},
    {FIELD(launch, unbuffered)},
    {FIELD(launch, pty)},
    {FIELD(launch, preserve_environment)},
    {FIELD(launch, torch)},
    {FIELD(launch, offer_mpi)},
    {FIELD(launch, hold_tasks)},
    {FIELD(launch, enforce_memory)},
    {FIELD(launch, pmi_fd)},
    {FIELD(launch, pals)},
    {FIELD(launch, bind_nics)},
    {FIELD(launch, report_start)},
};
const struct schema launch_schema = {SCHEMA(launch)};

void launch_free(struct launch *launch)
{
    schema_free(&launch_schema, launch);
}

void program_free(struct program *program)
{
    schema_free(&program_schema, program);
}

static const struct rule *first_rule_for(const struct rule *rules, size_t count, uint32_t rank,
                                         uint32_t *offset)
{
    for (size_t i = 0; i < count; i++) {
        const struct rule *rule = &rules[i];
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

const struct rule *launch_rule_for(const struct launch *launch, uint32_t rank, uint32_t *offset)
{
    return first_rule_for(launch->rules, launch->rule_count, rank, offset);
}

const struct rule *launch_wrap_for(const struct launch *launch, uint32_t rank)
{
    uint32_t offset;
    return first_rule_for(launch->wraps, launch->wrap_count, rank, &offset);
}
