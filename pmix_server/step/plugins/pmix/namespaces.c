#include "pmix_server/step/plugins/pmix/namespaces.h"

#include "common/number.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

/* Open MPI 5 makes a job's id from a 16-bit hash of what precedes an "@", and the number that
 * follows. So two steps have different ids, and different names for their shared memory. */
#define NAMESPACE_PREFIX "pxrun-%016" PRIx64 "@"

pmix_proc_t namespace_proc(const struct server *server, uint32_t step, pmix_rank_t rank)
{
    pmix_proc_t proc = {.rank = rank};
    snprintf(proc.nspace, sizeof proc.nspace, NAMESPACE_PREFIX "%u", server->info.hub_id, step);
    return proc;
}

pmix_proc_t namespace_server_proc(const struct server *server)
{
    return namespace_proc(server, 0, server->agent_number);
}

uint32_t namespace_step(const struct server *server, const char *nspace)
{
    char prefix[PMIX_MAX_NSLEN];
    const int length = snprintf(prefix, sizeof prefix, NAMESPACE_PREFIX, server->info.hub_id);
    uint64_t step = 0;
    if (starts_with(nspace, prefix))
        number_parse(nspace + length, UINT32_MAX, &step);
    return (uint32_t)step;
}

/* Bob Jenkins's "one at a time", which Open MPI uses for namespaces. */
static uint32_t hash_text(const char *text, size_t length)
{
    uint32_t hash = 0;
    for (size_t i = 0; i < length; i++) {
        hash = (hash + (uint8_t)text[i]) * ((1U << 10) + 1);
        hash ^= hash >> 6;
    }
    hash *= (1U << 3) + 1;
    hash ^= hash >> 11;
    return hash * ((1U << 15) + 1);
}

static bool has_open_mpi_id(const struct server *server, uint32_t step, uint64_t id)
{
    const pmix_proc_t proc = namespace_proc(server, step, 0);
    const uint32_t whole = hash_text(proc.nspace, strlen(proc.nspace));
    const uint32_t family = hash_text(proc.nspace, strcspn(proc.nspace, "@"));
    const uint32_t in_version_4 = whole & ~0x8000U;
    const uint32_t in_version_5 = (family ^ family >> 16) << 16 | (step & 0xffff);
    return id == in_version_4 || id == in_version_5;
}

uint32_t namespace_step_of_port(const struct server *server, const char *port)
{
    enum { NEARBY_STEPS = 2000 };
    uint64_t id;
    if (!number_scan(&port, UINT32_MAX, &id) || *port != '.')
        return 0;
    const uint32_t own = server->info.id;
    const uint32_t first = own > NEARBY_STEPS ? own - NEARBY_STEPS : 1;
    for (uint32_t step = first; step < own + NEARBY_STEPS; step++)
        if (has_open_mpi_id(server, step, id))
            return step;
    return 0;
}
