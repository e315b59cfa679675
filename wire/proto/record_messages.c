#include "wire/proto/record_messages.h"

static const struct field step_record_fields[] = {
    {FIELD(step_record, number)},
    {FIELD(step_record, inside)},
    {FIELD(step_record, job)},
    {FIELD(step_record, name), .required = true},
    {FIELD(step_record, label), .required = true},
    {FIELD(step_record, command)},
    {FIELD(step_record, start_ms)},
    {FIELD(step_record, wait_ms)},
    {FIELD(step_record, backend)},
    {FIELD(step_record, nodes)},
    {FIELD(step_record, tasks)},
    {FIELD(step_record, cpus)},
    {FIELD(step_record, gpus)},
    {STRUCT(step_record, usage, step_usage_schema)},
    {FIELD(step_record, notes)},
    {FIELD(step_record, end_ms)},
    {FIELD(step_record, result), .bound = STEP_RESULT_COUNT},
    {FIELD(step_record, status)},
    {FIELD(step_record, failure)},
    {FIELD(step_record, failed_node)},
    {FIELD(step_record, stacks)},
    {FIELD(step_record, try_number)},
};
const struct schema step_record_schema = {SCHEMA(step_record)};

static const struct field record_amendment_fields[] = {
    {FIELD(record_amendment, state_folder), .required = true},
    {STRUCT(record_amendment, record, step_record_schema)},
};
const struct schema record_amendment_schema = {SCHEMA(record_amendment)};

static const struct field line_failure_fields[] = {
    {FIELD(line_failure, line)},
    {FIELD(line_failure, text), .required = true},
    {FIELD(line_failure, failure), .required = true},
    {FIELD(line_failure, error_tail), .required = true},
};
static const struct schema line_failure_schema = {SCHEMA(line_failure)};

static const struct field list_progress_fields[] = {
    {FIELD(list_progress, name), .required = true},
    {FIELD(list_progress, file), .required = true},
    {FIELD(list_progress, state), .bound = LIST_STATE_COUNT},
    {FIELD(list_progress, lines)},
    {FIELD(list_progress, may_grow)},
    {FIELD(list_progress, ok)},
    {FIELD(list_progress, skipped)},
    {FIELD(list_progress, failed)},
    {FIELD(list_progress, running)},
    {FIELD(list_progress, milliseconds)},
    {FIELD(list_progress, job_cpus)},
    {FIELD(list_progress, busy_millicpus)},
    {STRUCT_LIST(list_progress, failures, failure_count, line_failure_schema)},
};
const struct schema list_progress_schema = {SCHEMA(list_progress)};
