#include "wire/proto/backend_messages.h"

static const struct field broadcast_fields[] = {
    {FIELD(broadcast, source)},
    {FIELD(broadcast, destination)},
    {FIELD(broadcast, options)},
};
static const struct schema broadcast_schema = {SCHEMA(broadcast)};

static const struct field backend_request_fields[] = {
    {FIELD(backend_request, choice), .bound = BACKEND_CHOICE_COUNT},
    {FIELD(backend_request, needs_srun)},
    {FIELD(backend_request, srun_options)},
    {STRUCT(backend_request, broadcast, broadcast_schema)},
    {FIELD(backend_request, mpi_was_named)},
    {FIELD(backend_request, unexported)},
};
const struct schema backend_request_schema = {SCHEMA(backend_request)};

static const struct field helper_setup_fields[] = {
    {FIELD(helper_setup, name)},
    {FIELD(helper_setup, relay_signals)},
    {FIELD(helper_setup, environment)},
};
const struct schema helper_setup_schema = {SCHEMA(helper_setup)};
