/* --enforce-mem: ends the step when its processes on this node use more memory than it claimed
 * here. Without root there is no cgroup for a step, so it goes by the sampler.
 *
 * The hub asks for the same where the site confines memory, with the site's AllowedRAMSpace. */
#include "pmix_server/step/plugin.h"
#include "pmix_server/step/sampler.h"

#include <inttypes.h>
#include <stdlib.h>

enum { KIB_A_MIB = 1024 };

static bool was_asked_for(const struct server *server)
{
    return plugin_option(&server->launch, "enforce-mem") != NULL;
}

static bool is_wanted(const struct server *server)
{
    return was_asked_for(server) || plugin_option(&server->launch, "allowed-ram-space");
}

static uint64_t limit_in_mib(const struct server *server)
{
    const uint64_t mib = server->layout.step_memory_mib;
    if (was_asked_for(server))
        return mib;
    return mib * strtoull(plugin_option(&server->launch, "allowed-ram-space"), NULL, 10) / 100;
}

static bool prepare(struct server *server, struct error *error)
{
    (void)error;
    sampler_watch_limit(limit_in_mib(server) * KIB_A_MIB);
    if (server->layout.step_memory_mib == 0 && was_asked_for(server))
        server_note(server, "--enforce-mem has no limit to enforce, because the step claimed no "
                            "memory; give --mem or --mem-per-cpu");
    return true;
}

static void take_sample(struct server *server, const struct sample *sample)
{
    const uint64_t limit_mib = limit_in_mib(server);
    if (limit_mib == 0 || !sample->is_exact || sample->least_kib <= limit_mib * KIB_A_MIB ||
        server->ending == ENDING_FORCED)
        return;
    size_t largest = 0;
    for (size_t i = 0; i < sample->rank_count; i++)
        if (sample->ranks[i].least_kib > sample->ranks[largest].least_kib)
            largest = i;
    struct error error;
    fail(&error,
         "out of memory: the step used %" PRIu64 " MiB and may use %" PRIu64
         " MiB here (%s); rank %u had the most, %" PRIu64 " MiB; ask for more with --mem",
         (sample->least_kib + KIB_A_MIB - 1) / KIB_A_MIB, limit_mib,
         was_asked_for(server) ? "--enforce-mem" : "the site confines memory",
         server->tasks[largest].rank, sample->ranks[largest].least_kib / KIB_A_MIB);
    server_fault(server, &error);
}

const struct plugin memory_limit_plugin = {
    .name = "memory limit",
    .is_wanted = is_wanted,
    .prepare = prepare,
    .take_sample = take_sample,
    .forget = plugin_keeps_nothing,
};
