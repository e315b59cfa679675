#include "placement/nodes/distribute.h"

#include "common/memory.h"
#include "placement/report/phrase.h"

/* What one node has of something being dealt, and the most it can take. */
struct hand {
    size_t has, most;
};

struct table {
    size_t count;
    struct hand *hands;
};

static struct table table_create(size_t count)
{
    return (struct table){count, xcalloc(count, sizeof(struct hand))};
}

static size_t give(struct hand *hand, size_t amount)
{
    const size_t given = hand->has < hand->most ? MIN(amount, hand->most - hand->has) : 0;
    hand->has += given;
    return given;
}

/* As if one at a time, round the table. Returns what nobody could take. */
static size_t deal_evenly(struct table table, size_t amount)
{
    while (amount > 0) {
        size_t takers = 0;
        for (size_t i = 0; i < table.count; i++)
            takers += table.hands[i].has < table.hands[i].most;
        if (takers == 0)
            break;
        const size_t each = MAX(amount / takers, 1);
        for (size_t i = 0; i < table.count; i++)
            amount -= give(&table.hands[i], MIN(each, amount));
    }
    return amount;
}

/* Deals tasks `size` at a time, keeping one back for each node that has none yet.
 * `hand_of_rank`, unless NULL, records where each went. */
static void deal_planes(struct table table, size_t tasks, size_t size, uint32_t *hand_of_rank)
{
    size_t *takers = xcalloc(table.count, sizeof *takers);
    size_t taker_count = table.count, empty = table.count;
    for (size_t i = 0; i < table.count; i++)
        takers[i] = i;
    for (size_t rank = 0; rank < tasks;) {
        size_t kept = 0;
        for (size_t i = 0; i < taker_count; i++) {
            struct hand *hand = &table.hands[takers[i]];
            empty -= hand->has == 0;
            for (size_t given = give(hand, MIN(size, tasks - rank - empty)); given; given--, rank++)
                if (hand_of_rank)
                    hand_of_rank[rank] = (uint32_t)takers[i];
            if (hand->has < hand->most)
                takers[kept++] = takers[i];
        }
        taker_count = kept;
    }
    free(takers);
}

static void deal_blocks(struct table table, const struct nodes *nodes, size_t tasks)
{
    const struct terms *terms = nodes->terms;
    /* Unless blocks were asked for, tasks overcommit a node only when every CPU has one. */
    const bool cpus_first = terms->distribution.pack || !terms->distribution.nodes;
    struct table first = table_create(table.count);
    for (size_t i = 0; i < table.count; i++) {
        const size_t most = cpus_first ? nodes->shares[i].room->unshared_capacity : SIZE_MAX;
        first.hands[i] = (struct hand){.has = 1, .most = MIN(table.hands[i].most, most)};
    }
    tasks -= table.count;
    for (size_t i = 0; terms->distribution.pack && i < table.count; i++)
        tasks -= give(&first.hands[i], tasks);
    tasks = deal_evenly(first, tasks);
    for (size_t i = 0; i < table.count; i++)
        table.hands[i].has = first.hands[i].has;
    deal_evenly(table, tasks);
    free(first.hands);
}

static size_t plane_size(const struct distribution *distribution)
{
    return distribution->nodes == ORDER_PLANE ? distribution->plane_size : 1;
}

static void deal_tasks(struct table table, const struct nodes *nodes, size_t tasks,
                       uint32_t node_of_rank[])
{
    const struct distribution *distribution = &nodes->terms->distribution;
    if (distribution->nodes > ORDER_BLOCK) {
        deal_planes(table, tasks, plane_size(distribution), node_of_rank);
        for (size_t rank = 0; rank < tasks; rank++)
            node_of_rank[rank] = (uint32_t)nodes->shares[node_of_rank[rank]].node;
        return;
    }
    deal_blocks(table, nodes, tasks);
    for (size_t i = 0, rank = 0; i < table.count; i++)
        for (size_t task = 0; task < table.hands[i].has; task++)
            node_of_rank[rank++] = (uint32_t)nodes->shares[i].node;
}

static void note_if_bent(const struct nodes *nodes, size_t tasks, struct strings *notes)
{
    const struct terms *terms = nodes->terms;
    const struct value *asked = terms->of[SET_DISTRIBUTION];
    const enum order order = terms->distribution.nodes;
    if (terms->distribution.pack || order == ORDER_DEFAULT ||
        (order == ORDER_BLOCK && !is_typed(asked)))
        return;
    struct table unbent = table_create(nodes->share_count);
    for (size_t i = 0; i < unbent.count; i++)
        unbent.hands[i].most = SIZE_MAX;
    deal_planes(unbent, tasks, plane_size(&terms->distribution), NULL);
    for (size_t i = 0; i < unbent.count; i++) {
        const struct share *share = &nodes->shares[i];
        const struct node *node = &nodes->scene->allocation->nodes[share->node];
        const enum limit limit = share->room->limit;
        if (unbent.hands[i].has <= share->tasks || limit <= LIMIT_PER_CORE)
            continue;
        say(notes, "%s would put %s on %s, which has room for %zu%s", asked->label,
            counted(unbent.hands[i].has, "task").text, node->name, share->tasks,
            limit == LIMIT_CPUS ? "; --overcommit lifts that limit" : "");
        break;
    }
    free(unbent.hands);
}

/* Tasks that share GPUs come in lots, and an even spread of tasks could need more GPUs than
 * --gpus gives. So the GPUs are spread first, and limit the tasks. */
static bool limit_to_gpu_total(struct table table, const struct nodes *nodes, size_t tasks,
                               struct error *error)
{
    const struct terms *terms = nodes->terms;
    const size_t total = terms_typed(terms, SET_GPUS), lot = terms->number[SET_NTASKS_PER_GPU];
    if (!total || lot < 2)
        return true;
    struct table gpus = table_create(table.count);
    for (size_t i = 0; i < table.count; i++)
        gpus.hands[i] = (struct hand){.has = 1, .most = table.hands[i].most / lot};
    const size_t left = deal_evenly(gpus, total - table.count);
    for (size_t i = 0; i < table.count; i++)
        gpus.hands[i].most = (table.hands[i].most + lot - 1) / lot;
    deal_evenly(gpus, left);
    size_t capacity = 0;
    for (size_t i = 0; i < table.count; i++)
        capacity += table.hands[i].most = MIN(table.hands[i].most, gpus.hands[i].has * lot);
    free(gpus.hands);
    return capacity >= tasks ||
           fail(error, "%s with %s leaves room for only %zu of %s on these nodes. Try more GPUs",
                terms->of[SET_GPUS]->label, terms->of[SET_NTASKS_PER_GPU]->label, capacity,
                counted(tasks, "task").text);
}

static bool share_out_tasks(struct nodes *nodes, size_t tasks, uint32_t node_of_rank[],
                            struct strings *notes, struct error *error)
{
    struct table table = table_create(nodes->share_count);
    for (size_t i = 0; i < table.count; i++)
        table.hands[i].most = nodes->shares[i].room->capacity;
    const bool fits = limit_to_gpu_total(table, nodes, tasks, error);
    if (fits) {
        deal_tasks(table, nodes, tasks, node_of_rank);
        for (size_t i = 0; i < table.count; i++)
            nodes->shares[i].tasks = table.hands[i].has;
        note_if_bent(nodes, tasks, notes);
    }
    free(table.hands);
    return fits;
}

/* Each node gets what its tasks need of --gpus, and the rest is spread evenly. */
static bool share_out_gpus(struct nodes *nodes, struct error *error)
{
    const struct terms *terms = nodes->terms;
    const struct value *total = terms_gpu_count(terms);
    const size_t in_all = terms_typed(terms, SET_GPUS);
    if (in_all && total->key == SET_GPUS_PER_NODE && in_all != total->number * nodes->share_count)
        return fail(error, "%s contradicts %s, since the tasks are on %s",
                    terms->of[SET_GPUS]->label, total->label,
                    counted(nodes->share_count, "node").text);
    if (!total || total->key != SET_GPUS)
        return true;
    struct table table = table_create(nodes->share_count);
    size_t needed = 0;
    for (size_t i = 0; i < table.count; i++) {
        const struct room *room = nodes->shares[i].room;
        table.hands[i].has = room_gpus_needed(terms, room, nodes->shares[i].tasks, 0);
        table.hands[i].most = is_typed(total) ? room->open.gpus : room->own.gpus;
        needed += table.hands[i].has;
    }
    deal_evenly(table, total->number - MIN(needed, total->number));
    for (size_t i = 0; i < table.count; i++)
        nodes->shares[i].gpu_quota = table.hands[i].has;
    free(table.hands);
    return needed <= total->number || !is_typed(total) ||
           fail(error, "%s is too few: on these nodes the tasks need %s", total->label,
                counted(needed, "GPU").text);
}

static bool follow_list(const struct nodes *nodes, size_t tasks, uint32_t node_of_rank[],
                        struct error *error)
{
    const struct value *asked = nodes->terms->of[SET_NODES];
    if (is_typed(asked) &&
        (nodes->share_count < MIN(asked->number, tasks) || nodes->share_count > asked->most_nodes))
        return fail(error, "%s contradicts %s, which puts the tasks on %s", asked->label,
                    nodes->terms->of[SET_NODELIST]->label,
                    counted(nodes->share_count, "node").text);
    for (size_t rank = 0; rank < tasks; rank++)
        node_of_rank[rank] = (uint32_t)nodes->listed[rank];
    return true;
}

bool distribute(struct nodes *nodes, size_t tasks, uint32_t node_of_rank[], struct strings *notes,
                struct error *error)
{
    const bool dealt = nodes->terms->distribution.nodes == ORDER_ARBITRARY
                           ? follow_list(nodes, tasks, node_of_rank, error)
                           : share_out_tasks(nodes, tasks, node_of_rank, notes, error);
    return dealt && share_out_gpus(nodes, error);
}
