#include "wire/proto/merged_messages.h"

#include "common/limits.h"

static const struct field equal_reports_fields[] = {
    {STRUCT(equal_reports, agents, spans_schema)},
    {FIELD(equal_reports, report)},
};
static const struct schema equal_reports_schema = {SCHEMA(equal_reports)};

static const struct field merged_reports_fields[] = {
    {STRUCT_LIST(merged_reports, groups, count, equal_reports_schema)},
};
const struct schema merged_reports_schema = {SCHEMA(merged_reports)};

static const struct field fence_arrivals_fields[] = {
    {STRUCT(fence_arrivals, agents, spans_schema)},
    {FIELD(fence_arrivals, call)},
    {STRUCT(fence_arrivals, collective, collective_call_schema)},
};
static const struct schema fence_arrivals_schema = {SCHEMA(fence_arrivals)};

static const struct field clean_ends_fields[] = {
    {STRUCT(clean_ends, without_mpi, spans_schema)},
    {STRUCT(clean_ends, finalized, spans_schema)},
    {FIELD(clean_ends, sender)},
};
static const struct schema clean_ends_schema = {SCHEMA(clean_ends)};

static const struct field node_answer_fields[] = {
    {FIELD(node_answer, agent), .bound = MAX_NODES},
    {FIELD(node_answer, payload)},
};
static const struct schema node_answer_schema = {SCHEMA(node_answer)};

static const struct field merged_progress_fields[] = {
    {STRUCT_ARRAY(merged_progress, milestones, spans_schema)},
    {STRUCT_LIST(merged_progress, fences, fence_count, fence_arrivals_schema)},
    {STRUCT_LIST(merged_progress, answers, answer_count, node_answer_schema)},
    {STRUCT(merged_progress, ends, clean_ends_schema)},
    {FIELD(merged_progress, has_usage)},
    {FIELD(merged_progress, usage_sender)},
    {STRUCT(merged_progress, usage, step_usage_schema)},
};
const struct schema merged_progress_schema = {SCHEMA(merged_progress)};
