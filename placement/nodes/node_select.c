/* A step takes the first nodes that have room, and as many as -N or the job has. Only if those
 * are too small does it look for the largest. */
#include "placement/nodes/node_select.h"

#include "common/hostlist.h"
#include "common/memory.h"
#include "placement/report/phrase.h"

#include <string.h>

enum mark { UNMARKED, EXCLUDED, REQUIRED };

static int compare_names(const void *left, const void *right)
{
    return strcmp((*(const struct node *const *)left)->name,
                  (*(const struct node *const *)right)->name);
}

/* The node of each of the value's names, or SIZE_MAX. The caller frees the array. */
static size_t *look_up(const struct allocation *allocation, const struct value *value)
{
    const size_t count = allocation->node_count, size = sizeof(const struct node *);
    const struct node **sorted = xcalloc(count, size);
    for (size_t i = 0; i < count; i++)
        sorted[i] = &allocation->nodes[i];
    qsort(sorted, count, size, compare_names);
    size_t *found = xcalloc(value->names.count, sizeof *found);
    for (size_t i = 0; i < value->names.count; i++) {
        const struct node *key = &(struct node){.name = value->names.items[i]};
        const struct node **match = bsearch(&key, sorted, count, size, compare_names);
        found[i] = match ? (size_t)(*match - allocation->nodes) : SIZE_MAX;
    }
    free(sorted);
    return found;
}

/* The names of all nodes, or of the lost ones that are not marked. */
static struct phrase names_of(const struct allocation *allocation, const enum mark *lost_marks)
{
    struct strings names = {0};
    for (size_t i = 0; i < allocation->node_count; i++)
        if (!lost_marks || (allocation->nodes[i].lost && !lost_marks[i]))
            strings_add(&names, allocation->nodes[i].name);
    char *folded = hostlist_fold(&names);
    const struct phrase result = phrase("%s", folded);
    free(folded);
    strings_free(&names);
    return result;
}

static void mark_excluded(const struct nodes *nodes, enum mark *marks)
{
    const struct allocation *allocation = nodes->scene->allocation;
    for (size_t i = 0; i < MIN(nodes->terms->number[SET_RELATIVE], allocation->node_count); i++)
        marks[i] = EXCLUDED;
    const struct value *excluded = nodes->terms->of[SET_EXCLUDE];
    if (!excluded)
        return;
    size_t *found = look_up(allocation, excluded);
    for (size_t i = 0; i < excluded->names.count; i++)
        if (found[i] != SIZE_MAX)
            marks[found[i]] = EXCLUDED;
    free(found);
}

static bool mark_required(struct nodes *nodes, enum mark *marks, struct error *error)
{
    const struct terms *terms = nodes->terms;
    const struct allocation *allocation = nodes->scene->allocation;
    const struct value *required = terms->of[SET_NODELIST];
    if (!required)
        return true;
    nodes->listed = look_up(allocation, required);
    for (size_t i = 0; i < required->names.count; i++) {
        const size_t node = nodes->listed[i];
        const char *name = required->names.items[i];
        if (node == SIZE_MAX)
            return fail(error, "%s: the job has no node %s. Choose among %s", required->label, name,
                        names_of(allocation, NULL).text);
        if (allocation->nodes[node].lost)
            return fail(error, "%s: %s has stopped answering. Choose another node", required->label,
                        name);
        const struct value *rival =
            terms->of[node < terms->number[SET_RELATIVE] ? SET_RELATIVE : SET_EXCLUDE];
        if (marks[node] != EXCLUDED || source_of(rival) < source_of(required))
            marks[node] = REQUIRED;
        else if (is_typed(required) || terms->distribution.nodes == ORDER_ARBITRARY)
            return fail_contradiction(error, required, rival);
    }
    return true;
}

static void list_candidates(struct nodes *nodes, const enum mark *marks, struct strings *notes)
{
    const struct allocation *allocation = nodes->scene->allocation;
    nodes->candidates = xcalloc(allocation->node_count, sizeof *nodes->candidates);
    for (size_t i = 0; nodes->listed && i < allocation->node_count; i++)
        if (marks[i] == REQUIRED)
            nodes->candidates[nodes->required_count++] = i;
    nodes->candidate_count = nodes->required_count;
    bool any_lost = false;
    for (size_t i = 0; i < allocation->node_count; i++)
        if (marks[i] == UNMARKED && allocation->nodes[i].lost)
            any_lost = true;
        else if (marks[i] == UNMARKED)
            nodes->candidates[nodes->candidate_count++] = i;
    if (any_lost)
        say_once(notes, "not using nodes that stopped answering", "%s",
                 names_of(allocation, marks).text);
}

static bool fail_too_few_nodes(const struct nodes *nodes, const struct value *cause,
                               struct error *error)
{
    const struct allocation *allocation = nodes->scene->allocation;
    const struct value *excluded = nodes->terms->of[SET_EXCLUDE];
    const struct value *relative = nodes->terms->of[SET_RELATIVE];
    fail(error, "%s needs %s, but the job has %zu (%s)", cause ? cause->label : "the step",
         counted(nodes->fewest, "node").text, allocation->node_count,
         names_of(allocation, NULL).text);
    if (nodes->candidate_count == allocation->node_count)
        return fail(error, "%s. Ask for fewer, or start a larger job", error->text);
    if (!excluded && !relative)
        return fail(error, "%s, of which %zu still answer", error->text, nodes->candidate_count);
    return fail(error, "%s, of which %zu can be used after %s%s%s. Ask for fewer, or skip fewer",
                error->text, nodes->candidate_count, excluded ? excluded->label : "",
                excluded && relative ? " and " : "", relative ? relative->label : "");
}

static bool bound_node_count(struct nodes *nodes, struct error *error)
{
    const struct terms *terms = nodes->terms;
    const struct value *asked = terms->of[SET_NODES], *total = terms->of[SET_GPUS];
    const struct value *cause = is_typed(asked) ? asked : NULL;
    nodes->fewest = cause ? asked->number : 1;
    nodes->most = cause ? asked->most_nodes : SIZE_MAX;
    if (is_typed(total)) { /* each node has at least one of them */
        const size_t per_node = terms_typed(terms, SET_GPUS_PER_NODE);
        const size_t most = total->number / MAX(per_node, 1);
        if (most < nodes->fewest || (per_node && most > nodes->most))
            return fail_contradiction(error, total, asked);
        cause = most < nodes->most ? total : cause;
        nodes->most = MIN(nodes->most, most);
        nodes->fewest = per_node ? most : nodes->fewest;
    }
    if (nodes->required_count > nodes->most) {
        if (is_typed(terms->of[SET_NODELIST]))
            return fail_contradiction(error, terms->of[SET_NODELIST], cause);
        nodes->required_count = nodes->most;
    }
    /* Nodes that would get no task need not exist. */
    const size_t tasks = terms_typed(terms, SET_NTASKS);
    if (MIN(nodes->fewest, tasks ? tasks : SIZE_MAX) > nodes->candidate_count)
        return fail_too_few_nodes(nodes, cause, error);
    nodes->fewest = MAX(nodes->fewest, nodes->required_count);
    nodes->most = MIN(nodes->most, nodes->candidate_count);
    const size_t wished = asked ? asked->most_nodes : nodes->listed ? 1 : SIZE_MAX;
    nodes->preferred = MIN(MAX(wished, nodes->fewest), nodes->most);
    return true;
}

bool nodes_init(struct nodes *nodes, const struct terms *terms, const struct scene *scene,
                struct strings *notes, struct error *error)
{
    *nodes = (struct nodes){.terms = terms, .scene = scene};
    enum mark *marks = xcalloc(scene->allocation->node_count, sizeof *marks);
    mark_excluded(nodes, marks);
    const bool marked = mark_required(nodes, marks, error);
    if (marked)
        list_candidates(nodes, marks, notes);
    free(marks);
    nodes->shares = xreallocarray(NULL, nodes->candidate_count, sizeof *nodes->shares);
    return marked && bound_node_count(nodes, error);
}

static void destroy_room(void *room)
{
    room_destroy(room);
}

void nodes_forget_rooms(struct nodes *nodes)
{
    memo_free(&nodes->rooms, destroy_room);
}

void nodes_free(struct nodes *nodes)
{
    nodes_forget_rooms(nodes);
    free(nodes->candidates);
    free(nodes->listed);
    free(nodes->shares);
}

static void key_resources(struct memo *memo, const struct resources *resources)
{
    memo_key_set(memo, resources->cpus);
    memo_key_set(memo, resources->gpus);
    memo_key_number(memo, resources->memory_mib);
}

struct room *nodes_room(struct nodes *nodes, size_t node)
{
    const struct scene *scene = nodes->scene;
    const struct node *described = &scene->allocation->nodes[node];
    const struct resources *free = scene->free ? &scene->free[node] : NULL;
    memo_key_pointer(&nodes->rooms, described->machine);
    memo_key_pointer(&nodes->rooms, scene->layouts[node]);
    key_resources(&nodes->rooms, &described->held);
    if (free)
        key_resources(&nodes->rooms, free);
    void **room = memo_result(&nodes->rooms);
    if (!*room)
        *room = room_create(nodes->terms, described, free, scene->layouts[node]);
    return *room;
}

/* Keeps the limit whose cause is weakest, since that one may give way. */
static void note_limit(const struct terms *terms, struct shortage *shortage, size_t node,
                       enum limit limit)
{
    const struct value *cause = limit_cause(terms, limit);
    const struct value *kept = limit_cause(terms, shortage->limit);
    const bool is_weak = cause && !is_typed(cause) && terms->number[cause->key];
    if (shortage->node == SIZE_MAX || (is_weak && (!kept || source_of(cause) < source_of(kept)))) {
        shortage->node = node;
        shortage->limit = limit;
    }
}

struct need {
    size_t tasks, gpus;
    size_t fewest, preferred, most;
};

/* Takes candidates in the given order until they meet the need. */
static bool take(struct nodes *nodes, const size_t *order, const struct need *need,
                 struct shortage *shortage)
{
    *shortage = (struct shortage){.node = SIZE_MAX};
    struct shortage full = *shortage; /* among nodes with no room at all */
    bool lacks_required = false;
    size_t count = 0;
    for (size_t i = 0; i < nodes->candidate_count && count < need->most && !lacks_required; i++) {
        if (count >= need->preferred && shortage->capacity >= need->tasks &&
            shortage->gpus >= need->gpus)
            break;
        struct room *room = nodes_room(nodes, order[i]);
        if (room->capacity == 0) {
            lacks_required = i < nodes->required_count;
            full.node = lacks_required ? SIZE_MAX : full.node;
            note_limit(nodes->terms, &full, order[i], room->limit);
            continue;
        }
        note_limit(nodes->terms, shortage, order[i], room->limit);
        nodes->shares[count++] = (struct share){.node = order[i], .room = room};
        shortage->capacity += room->capacity;
        shortage->gpus += room->open.gpus;
    }
    nodes->share_count = shortage->node_count = count;
    if (lacks_required || count < need->fewest) {
        *shortage = (struct shortage){.node_count = count, .node = full.node, .limit = full.limit};
        return false;
    }
    if (full.node != SIZE_MAX)
        note_limit(nodes->terms, shortage, full.node, full.limit);
    return shortage->capacity >= need->tasks && shortage->gpus >= need->gpus;
}

struct ranked {
    size_t size, node;
};

static int compare_larger_first(const void *left, const void *right)
{
    const struct ranked *a = left, *b = right;
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    return (a->node > b->node) - (a->node < b->node);
}

static bool take_largest(struct nodes *nodes, const struct need *need, bool by_gpus,
                         struct shortage *shortage)
{
    const size_t count = nodes->candidate_count;
    struct ranked *ranked = xcalloc(count, sizeof *ranked);
    for (size_t i = 0; i < count; i++) {
        const struct room *room = nodes_room(nodes, nodes->candidates[i]);
        const size_t size = by_gpus ? room->open.gpus : room->capacity;
        ranked[i] =
            (struct ranked){i < nodes->required_count ? SIZE_MAX : size, nodes->candidates[i]};
    }
    qsort(ranked, count, sizeof *ranked, compare_larger_first);
    size_t *order = xcalloc(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = ranked[i].node;
    const bool met = take(nodes, order, need, shortage);
    free(order);
    free(ranked);
    return met;
}

static int compare_shares(const void *left, const void *right)
{
    const size_t a = ((const struct share *)left)->node, b = ((const struct share *)right)->node;
    return (a > b) - (a < b);
}

/* -m arbitrary: the list has each task's node. */
static bool take_listed(struct nodes *nodes, size_t tasks, struct shortage *shortage)
{
    size_t *tasks_on = xcalloc(nodes->scene->allocation->node_count, sizeof *tasks_on);
    for (size_t rank = 0; rank < tasks; rank++)
        tasks_on[nodes->listed[rank]]++;
    *shortage = (struct shortage){.node = SIZE_MAX};
    nodes->share_count = 0;
    for (size_t node = 0; node < nodes->scene->allocation->node_count; node++) {
        if (!tasks_on[node])
            continue;
        struct room *room = nodes_room(nodes, node);
        nodes->shares[nodes->share_count++] = (struct share){node, room, tasks_on[node], 0};
        shortage->gpus += room->open.gpus;
        if (tasks_on[node] > room->capacity)
            note_limit(nodes->terms, shortage, node, room->limit);
    }
    free(tasks_on);
    shortage->node_count = nodes->share_count;
    return shortage->node == SIZE_MAX && shortage->gpus >= terms_typed(nodes->terms, SET_GPUS);
}

void nodes_choose_preferred(struct nodes *nodes)
{
    const struct need need = {.preferred = nodes->preferred, .most = nodes->preferred};
    take(nodes, nodes->candidates, &need, &(struct shortage){0});
}

bool nodes_choose(struct nodes *nodes, size_t tasks, struct shortage *shortage)
{
    const struct terms *terms = nodes->terms;
    if (terms->distribution.nodes == ORDER_ARBITRARY)
        return take_listed(nodes, tasks, shortage);
    /* As in srun, --overcommit keeps every node in a packed step. */
    const bool packs = terms->distribution.pack && !terms->overcommit;
    const struct need need = {
        .tasks = tasks,
        .gpus = terms_typed(terms, SET_GPUS),
        .fewest = MIN(nodes->fewest, tasks),
        .preferred = MIN(packs ? nodes->fewest : nodes->preferred, tasks),
        .most = MIN(nodes->most, tasks),
    };
    bool met = take(nodes, nodes->candidates, &need, shortage);
    if (!met && nodes->share_count == need.most && need.most < nodes->candidate_count)
        met = take_largest(nodes, &need, false, shortage) ||
              (shortage->gpus < need.gpus && take_largest(nodes, &need, true, shortage));
    qsort(nodes->shares, nodes->share_count, sizeof *nodes->shares, compare_shares);
    return met;
}
