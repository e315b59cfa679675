#include "wire/proto/call_messages.h"

#include "wire/proto/pack.h"

#include <sodium.h>

static const struct field rank_run_fields[] = {
    {FIELD(rank_run, step)},
    {FIELD(rank_run, first)},
    {FIELD(rank_run, count)},
};
static const struct schema rank_run_schema = {SCHEMA(rank_run)};

static const struct field collective_call_fields[] = {
    {FIELD(collective_call, kind), .bound = COLLECTIVE_KIND_COUNT},
    {FIELD(collective_call, timeout)},
    {STRUCT_LIST(collective_call, runs, run_count, rank_run_schema)},
    {FIELD(collective_call, contribution)},
    {FIELD(collective_call, size)},
};
const struct schema collective_call_schema = {SCHEMA(collective_call)};

static const struct field ring_order_fields[] = {
    {FIELD(ring_order, number)},
    {FIELD(ring_order, size)},
    {LIST(ring_order, steps, step_count), .required = true},
    {FIELD(ring_order, last_source)},
};
const struct schema ring_order_schema = {SCHEMA(ring_order)};

static const struct field ring_request_fields[] = {
    {FIELD(ring_request, number)},
    {FIELD(ring_request, size)},
};
const struct schema ring_request_schema = {SCHEMA(ring_request)};

static const struct field ring_chunk_fields[] = {
    {FIELD(ring_chunk, data)},
};
const struct schema ring_chunk_schema = {SCHEMA(ring_chunk)};

static const struct field fetch_call_fields[] = {
    {FIELD(fetch_call, kind), .bound = FETCH_KIND_COUNT},
    {FIELD(fetch_call, step)},
    {FIELD(fetch_call, rank)},
    {FIELD(fetch_call, timeout)},
    {FIELD(fetch_call, signal)},
    {FIELD(fetch_call, dismisses)},
};
const struct schema fetch_call_schema = {SCHEMA(fetch_call)};

static const struct field fetched_data_fields[] = {
    {FIELD(fetched_data, found)},
    {FIELD(fetched_data, data)},
};
const struct schema fetched_data_schema = {SCHEMA(fetched_data)};

static const struct field published_name_fields[] = {
    {FIELD(published_name, key)},
    {FIELD(published_name, value)},
    {FIELD(published_name, step)},
    {FIELD(published_name, rank)},
};
static const struct schema published_name_schema = {SCHEMA(published_name)};

static const struct field publish_call_fields[] = {
    {FIELD(publish_call, rank)},
    {FIELD(publish_call, flags)},
    {STRUCT_LIST(publish_call, names, name_count, published_name_schema)},
};
const struct schema publish_call_schema = {SCHEMA(publish_call)};

static const struct field lookup_call_fields[] = {
    {FIELD(lookup_call, keys)},
    {FIELD(lookup_call, wanted)},
    {FIELD(lookup_call, timeout)},
    {FIELD(lookup_call, publisher)},
};
const struct schema lookup_call_schema = {SCHEMA(lookup_call)};

static const struct field unpublish_call_fields[] = {
    {FIELD(unpublish_call, rank)},
    {FIELD(unpublish_call, keys)},
};
const struct schema unpublish_call_schema = {SCHEMA(unpublish_call)};

static const struct field spawned_program_fields[] = {
    {FIELD(spawned_program, task_count)},
    {FIELD(spawned_program, hosts)},
    {STRUCT(spawned_program, program, program_schema)},
};
static const struct schema spawned_program_schema = {SCHEMA(spawned_program)};

static const struct field spawn_call_fields[] = {
    {FIELD(spawn_call, rank)},
    {STRUCT_LIST(spawn_call, programs, program_count, spawned_program_schema), .required = true},
    {STRUCT(spawn_call, settings, plugin_settings_schema)},
    {FIELD(spawn_call, children_use_mpi)},
};
const struct schema spawn_call_schema = {SCHEMA(spawn_call)};

static const struct field announcement_fields[] = {
    {LIST(announcement, steps, step_count)},
    {STRUCT(announcement, shared, shared_value_schema)},
};
const struct schema announcement_schema = {SCHEMA(announcement)};

static const struct field relative_fields[] = {
    {STRUCT(relative, info, step_info_schema)},
    {FIELD(relative, argv)},
};
static const struct schema relative_schema = {SCHEMA(relative)};

static const struct field relatives_fields[] = {
    {STRUCT_LIST(relatives, steps, count, relative_schema)},
    {FIELD(relatives, job_nodes)},
    {FIELD(relatives, free_cores)},
};
const struct schema relatives_schema = {SCHEMA(relatives)};

static const struct field rank_gone_fields[] = {
    {FIELD(rank_gone, rank)},
    {FIELD(rank_gone, wait_status)},
};
static const struct schema rank_gone_schema = {SCHEMA(rank_gone)};

static const struct field ranks_gone_fields[] = {
    {FIELD(ranks_gone, step)},
    {STRUCT_LIST(ranks_gone, ranks, count, rank_gone_schema)},
};
const struct schema ranks_gone_schema = {SCHEMA(ranks_gone)};

static const struct field reply_fields[] = {
    {FIELD(reply, status), .bound = REPLY_STATUS_COUNT},
    {FIELD(reply, number)},
    {FIELD(reply, data)},
    {STRUCT_LIST(reply, names, name_count, published_name_schema)},
    {FIELD(reply, shared_size)},
};
const struct schema reply_schema = {SCHEMA(reply)};

uint64_t collective_number(const struct collective_call *collective, const char *name)
{
    struct buffer identity = {0};
    for (size_t i = 0; i < collective->run_count; i++)
        schema_encode(&rank_run_schema, &collective->runs[i], &identity);
    pack_text(&identity, name);
    uint64_t hash[2];
    crypto_generichash((unsigned char *)hash, sizeof hash, (const unsigned char *)identity.data,
                       identity.length, NULL, 0);
    buffer_free(&identity);
    return hash[0] | UINT64_C(1) << 63; /* other calls count up from 1 */
}

void key_values_append(struct buffer *pairs, const char *key, const char *value)
{
    pack_text(pairs, key);
    pack_text(pairs, value);
}

bool key_values_next(struct bytes *pairs, const char **key, const char **value)
{
    struct unpacker reader = {.rest = *pairs};
    *key = unpack_text(&reader);
    *value = unpack_text(&reader);
    *pairs = reader.rest;
    return !reader.failed;
}
