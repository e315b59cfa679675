#include "placement/tasks/program_order.h"

#include "common/limits.h"
#include "common/memory.h"
#include "placement/tasks/slot_sets.h"

#include <string.h>

void restore_rank_order(struct plan *plan, const size_t order[])
{
    if (plan->part_count == 1)
        return;
    size_t *first_rank = xcalloc(plan->part_count, sizeof *first_rank);
    for (size_t part = 1; part < plan->part_count; part++)
        first_rank[part] = first_rank[part - 1] + plan->parts[part - 1].task_count;
    uint32_t *restored = xcalloc(plan->task_count, sizeof *restored);
    const uint32_t *placed = plan->node_of_rank;
    for (size_t turn = 0; turn < plan->part_count; turn++) {
        const size_t count = plan->parts[order[turn]].task_count;
        memcpy(restored + first_rank[order[turn]], placed, count * sizeof *placed);
        placed += count;
    }
    free(plan->node_of_rank);
    plan->node_of_rank = restored;
    free(first_rank);
}

/* A task that finds its GPU at its local rank must find it at the new one. */
static void turn_gpus(struct slot *slot, size_t from, size_t to, struct slot_sets *sets)
{
    unsigned turned[MAX_GPUS];
    const size_t count = slot->gpu_count;
    for (size_t i = 0; i < count; i++)
        turned[(to + i) % count] = slot->gpus[(from + i) % count];
    slot->gpus = slot_sets_list(sets, turned, count);
}

static int compare_programs(const void *left, const void *right)
{
    const struct slot *a = *(const struct slot *const *)left;
    const struct slot *b = *(const struct slot *const *)right;
    if (a->part != b->part)
        return a->part < b->part ? -1 : 1;
    return (a > b) - (a < b);
}

void restore_slot_order(struct plan *plan, struct layout *layout)
{
    const struct slot **sorted = xcalloc(layout->task_count, sizeof(struct slot *));
    for (size_t i = 0; i < layout->task_count; i++)
        sorted[i] = &layout->slots[i];
    qsort(sorted, layout->task_count, sizeof(struct slot *), compare_programs);
    struct slot *restored = xcalloc(layout->task_count, sizeof *restored);
    for (size_t i = 0; i < layout->task_count; i++) {
        restored[i] = *sorted[i];
        if (plan->parts[restored[i].part].gpus_by_local_rank)
            turn_gpus(&restored[i], (size_t)(sorted[i] - layout->slots), i, plan->slot_sets);
    }
    free(sorted);
    free(layout->slots);
    layout->slots = restored;
}
