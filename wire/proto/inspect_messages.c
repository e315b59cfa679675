#include "wire/proto/inspect_messages.h"

#include "common/limits.h"

static const struct field inspection_fields[] = {
    {STRUCT(inspection, step, step_selector_schema)},
    {FIELD(inspection, kind), .bound = INSPECTION_KIND_COUNT},
};
const struct schema inspection_schema = {SCHEMA(inspection)};

static const struct field rank_report_fields[] = {
    {FIELD(rank_report, rank), .bound = MAX_TASKS},
    {FIELD(rank_report, pid)},
    {FIELD(rank_report, state), .bound = RANK_STATE_COUNT},
    {FIELD(rank_report, cpu_percent)},
    {FIELD(rank_report, rss_kib)},
    {FIELD(rank_report, cpu_milliseconds)},
    {FIELD(rank_report, has_gpu_load)},
    {FIELD(rank_report, gpu_percent)},
    {FIELD(rank_report, silent_seconds)},
    {FIELD(rank_report, is_further_thread)},
    {FIELD(rank_report, phase), .bound = MPI_PHASE_COUNT},
    {FIELD(rank_report, protocol), .bound = MPI_PROTOCOL_COUNT},
    {FIELD(rank_report, has_problem)},
    {FIELD(rank_report, same_text)},
    {FIELD(rank_report, text)},
};
static const struct schema rank_report_schema = {SCHEMA(rank_report)};

static const struct field node_inspection_fields[] = {
    {FIELD(node_inspection, node)},
    {FIELD(node_inspection, step)},
    {STRUCT_LIST(node_inspection, ranks, rank_count, rank_report_schema)},
    {FIELD(node_inspection, line)},
    {FIELD(node_inspection, is_spawned)},
};
const struct schema node_inspection_schema = {SCHEMA(node_inspection)};
