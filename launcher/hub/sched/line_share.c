#include "launcher/hub/sched/line_share.h"

#include "common/memory.h"

#include <stdlib.h>

const struct claim *line_around(const struct claim *claim)
{
    const struct claim *outer = claim->spawned ? NULL : claim->outer;
    while (outer && !(outer->is_line && outer->plan))
        outer = outer->outer;
    return outer;
}

void line_share_init(struct line_share *share, const struct claim *line,
                     const struct allocation *job, const struct resources *offer)
{
    const struct plan *plan = line->plan;
    share->allocation = *job;
    share->allocation.component_count = 1;
    share->allocation.node_count = plan->node_count;
    share->allocation.nodes = xcalloc(plan->node_count, sizeof *job->nodes);
    share->free = offer ? xcalloc(plan->node_count, sizeof *share->free) : NULL;
    for (size_t i = 0; i < plan->node_count; i++) {
        const size_t number = plan->nodes[i].node;
        const struct layout *layout = &plan->layouts[plan->nodes[i].layout];
        const uint64_t jobs_memory = job->nodes[number].held.memory_mib;
        struct node *node = &share->allocation.nodes[i];
        *node = job->nodes[number];
        node->component = 0;
        node->held =
            (struct resources){layout->step_cpus, layout->step_gpus,
                               layout->step_memory_mib ? layout->step_memory_mib : jobs_memory};
        if (!offer)
            continue;
        struct resources *unclaimed = &share->free[i];
        resources_init(unclaimed);
        hwloc_bitmap_and(unclaimed->cpus, node->held.cpus, offer[number].cpus);
        hwloc_bitmap_and(unclaimed->gpus, node->held.gpus, offer[number].gpus);
        unclaimed->memory_mib = node->held.memory_mib -
                                MIN(jobs_memory - offer[number].memory_mib, node->held.memory_mib);
    }
}

void line_share_free(struct line_share *share)
{
    for (size_t i = 0; share->free && i < share->allocation.node_count; i++)
        resources_free(&share->free[i]);
    free(share->free);
    free(share->allocation.nodes);
}

void line_share_renumber(const struct claim *line, struct plan *plan)
{
    for (size_t i = 0; i < plan->node_count; i++)
        plan->nodes[i].node = line->plan->nodes[plan->nodes[i].node].node;
}
