#include "wire/proto/job_messages.h"

static const struct field hub_options_fields[] = {
    {FIELD(hub_options, bootstrap), .bound = BOOTSTRAP_METHOD_COUNT},
    {FIELD(hub_options, hosts), .required = true},
    {FIELD(hub_options, first_port), .bound = UINT16_MAX + 1},
    {FIELD(hub_options, last_port), .bound = UINT16_MAX + 1},
    {FIELD(hub_options, debug_directory)},
    {FIELD(hub_options, linger)},
    {FIELD(hub_options, tree_width)},
    {FIELD(hub_options, start_timeout)},
    {FIELD(hub_options, node_timeout)},
};
static const struct schema hub_options_schema = {SCHEMA(hub_options)};

static const struct field job_fields[] = {
    {STRUCT(job, options, hub_options_schema)},
    {FIELD(job, id)},
    {FIELD(job, socket_name), .required = true},
    {FIELD(job, installation), .required = true},
};
const struct schema job_schema = {SCHEMA(job)};

void job_free(struct job *job)
{
    schema_free(&job_schema, job);
}
