#include "launcher/hub/universe.h"

#include "common/memory.h"
#include "launcher/hub/sched/line_share.h"
#include "placement/model/bitmap.h"
#include "placement/request/setting_value.h"

#include <stdlib.h>
#include <string.h>

static int order_texts(const void *left, const void *right)
{
    return strcmp(*(char *const *)left, *(char *const *)right);
}

/* Clears the cores of the nodes that the value names, or of those that it does not. */
static void rule_out(size_t cores[], const struct allocation *allocation,
                     const struct setting_value *hosts, bool if_named)
{
    if (!hosts)
        return;
    const size_t count = hosts->names.count;
    char **names = xcalloc(count + 1, sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] = hosts->names.items[i];
    qsort(names, count, sizeof *names, order_texts);
    for (size_t node = 0; node < allocation->node_count; node++) {
        const bool is_named =
            bsearch(&allocation->nodes[node].name, names, count, sizeof *names, order_texts);
        if (is_named == if_named)
            cores[node] = 0;
    }
    free(names);
}

/* Tasks keep what they were sized to, or else a core each. */
static size_t count_kept_cores(const struct plan *plan, const struct layout *layout,
                               const struct machine *machine)
{
    hwloc_bitmap_t sized = bitmap_create();
    size_t unsized = 0;
    for (size_t i = 0; i < layout->task_count; i++) {
        if (plan->parts[layout->slots[i].part].cpus_per_task > 0)
            hwloc_bitmap_or(sized, sized, layout->slots[i].cpus);
        else
            unsized++;
    }
    const size_t count = machine_count_cores(machine, sized) + unsized;
    hwloc_bitmap_free(sized);
    return count;
}

static void count_cores_of_line(size_t cores[], const struct allocation *allocation,
                                const struct plan *line)
{
    for (const struct plan_node *node = line->nodes; node < line->nodes + line->node_count; node++)
        cores[node->node] = machine_count_cores(allocation->nodes[node->node].machine,
                                                line->layouts[node->layout].step_cpus);
}

uint32_t universe_size(const struct ledger *ledger, const struct allocation *allocation,
                       const struct ticket *ticket, const struct plan *plan)
{
    const struct request *request = ticket->parts[0];
    const struct claim *line = line_around(&ticket->claim);
    size_t *cores = xcalloc(allocation->node_count, sizeof *cores);
    if (line)
        count_cores_of_line(cores, allocation, line->plan);
    for (size_t node = 0; !line && node < allocation->node_count; node++)
        cores[node] = ledger_core_count(ledger, node);
    rule_out(cores, allocation, request_strongest(request, SET_EXCLUDE), true);
    rule_out(cores, allocation, request_strongest(request, SET_CONSTRAINT), false);
    rule_out(cores, allocation, request_strongest(request, SET_POOL), false);

    size_t kept = 0;
    for (size_t i = 0; i < plan->node_count; i++) {
        const struct plan_node *node = &plan->nodes[i];
        if (i == 0 || node->layout != node[-1].layout)
            kept = count_kept_cores(plan, &plan->layouts[node->layout],
                                    allocation->nodes[node->node].machine);
        cores[node->node] -= MIN(kept, cores[node->node]);
    }

    /* The children of one call lie in one component. */
    size_t most = 0;
    for (unsigned component = 0; component < MAX(allocation->component_count, 1); component++) {
        size_t sum = 0;
        for (size_t node = 0; node < allocation->node_count; node++)
            sum += allocation->nodes[node].component == component ? cores[node] : 0;
        most = MAX(most, sum);
    }
    free(cores);
    return (uint32_t)(plan->task_count + most);
}
