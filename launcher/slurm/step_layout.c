/* The arbitrary distribution can express any plan. But srun and the controller both go over its
 * list in quadratic time, and refuse one of more than 262,144 ranges. So a plan that one of Slurm's
 * regular distributions gives is asked for as that. Those bend where a node has fewer CPUs than
 * tasks, and take nodes in the job's order, but for blocks, which follow a topology. */
#include "launcher/slurm/step_layout.h"

#include "common/memory.h"

#include <stdlib.h>

/* A component's ranks, and the step's nodes in it. */
struct rank_map {
    size_t rank_count, node_count;
    uint32_t *node_of_rank;        /* numbered as they first appear */
    const struct job_node **nodes; /* by those numbers */
    bool is_plain;                 /* that is the job's order, and each has a CPU for each task */
    bool has_topology;
};

static struct rank_map map_ranks(const struct slurm_facts *facts, const struct plan *plan,
                                 unsigned component)
{
    struct rank_map map = {.node_of_rank = xcalloc(plan->task_count, sizeof *map.node_of_rank),
                           .nodes = xcalloc(plan->node_count, sizeof(struct job_node *)),
                           .is_plain = true,
                           .has_topology = facts->lacks_topology_order};
    uint32_t *numbers = xcalloc(plan->node_count, sizeof *numbers); /* from 1 */
    for (size_t rank = 0; rank < plan->task_count; rank++) {
        const uint32_t index = plan->node_of_rank[rank];
        const struct job_node *node = facts->nodes.items[plan->nodes[index].node];
        if (node->component != component)
            continue;
        if (!numbers[index]) {
            const bool follows =
                !map.node_count || map.nodes[map.node_count - 1]->index < node->index;
            const size_t tasks = plan->layouts[plan->nodes[index].layout].task_count;
            map.is_plain &= follows && tasks <= node->cpu_count;
            map.has_topology |= node->topology_rank != 0;
            map.nodes[map.node_count++] = node;
            numbers[index] = (uint32_t)map.node_count;
        }
        map.node_of_rank[map.rank_count++] = numbers[index] - 1;
    }
    free(numbers);
    return map;
}

/* As even as can be, with the larger ones first. */
static bool is_in_blocks(const struct rank_map *map)
{
    const size_t each = map->rank_count / map->node_count,
                 larger = map->rank_count % map->node_count;
    size_t rank = 0;
    for (size_t node = 0; node < map->node_count; node++)
        for (size_t task = 0; task < each + (node < larger); task++)
            if (map->node_of_rank[rank++] != node)
                return false;
    return true;
}

/* 0 unless the ranks go round the nodes in whole planes of one size. */
static size_t plane_size_of(const struct rank_map *map)
{
    size_t size = 1;
    while (size < map->rank_count && map->node_of_rank[size] == 0)
        size++;
    for (size_t rank = 0; rank < map->rank_count; rank++)
        if (map->node_of_rank[rank] != rank / size % map->node_count)
            return 0;
    return size == 1 || map->rank_count % (size * map->node_count) == 0 ? size : 0;
}

/* NULL if there is none. */
static char *regular_distribution(const struct rank_map *map)
{
    if (!map->is_plain || map->node_count == 0)
        return NULL;
    if (!map->has_topology && is_in_blocks(map))
        return xstrdup("--distribution=block,NoPack");
    const size_t size = plane_size_of(map);
    if (size == 1)
        return xstrdup("--distribution=cyclic,NoPack");
    return size ? xasprintf("--distribution=plane=%zu", size) : NULL;
}

bool step_layout_describe(struct step_layout *layout, const struct slurm_facts *facts,
                          const struct plan *plan, unsigned component)
{
    const struct rank_map map = map_ranks(facts, plan, component);
    if (map.rank_count > 0) {
        strings_adopt(&layout->options, xasprintf("--ntasks=%zu", map.rank_count));
        char *regular = regular_distribution(&map);
        if (regular) {
            strings_adopt(&layout->options, xasprintf("--nodes=%zu", map.node_count));
            strings_adopt(&layout->options, regular);
            for (size_t i = 0; i < map.node_count; i++)
                buffer_printf(&layout->hosts, "%s\n", map.nodes[i]->name);
        } else { /* from 24.05 on, --nodes is an error beside it */
            strings_add(&layout->options, "--distribution=arbitrary");
            for (size_t rank = 0; rank < map.rank_count; rank++)
                buffer_printf(&layout->hosts, "%s\n", map.nodes[map.node_of_rank[rank]]->name);
        }
    }
    free(map.node_of_rank);
    free(map.nodes);
    return map.rank_count > 0;
}

void step_layout_free(struct step_layout *layout)
{
    strings_free(&layout->options);
    buffer_free(&layout->hosts);
}
