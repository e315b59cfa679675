/* A step takes the first nodes that can take a task, and as many as -N or the job has. Only if
 * those are too small does it look for the largest. A node's capacity is worked out when a choice
 * first looks at it, so a small step in a large job costs little. */
#include "placement/nodes/node_select.h"

#include "common/hostlist.h"
#include "common/memory.h"
#include "placement/report/phrase.h"
#include "placement/request/srun_quirks.h"

#include <string.h>

enum node_mark {
    UNMARKED,
    IN_OTHER_COMPONENT,
    SKIPPED,
    EXCLUDED,
    AVOIDED,
    OUTSIDE_POOL,
    LACKS_FEATURE,
    OF_OTHER_PROGRAM,
    REQUIRED
};

static int compare_names(const void *left, const void *right)
{
    return strcmp((*(const struct node *const *)left)->name,
                  (*(const struct node *const *)right)->name);
}

static bool is_in_component(const struct node_selection *selection, size_t node)
{
    return selection->state->allocation->nodes[node].component ==
           selection->options->number[SET_HET_GROUP];
}

/* The node of each of the value's names in the program's component, or NO_NODE. The caller frees
 * the array. */
static size_t *look_up(const struct node_selection *selection, const struct setting_value *value)
{
    const struct allocation *allocation = selection->state->allocation;
    const size_t size = sizeof(const struct node *);
    const struct node **sorted = xcalloc(allocation->node_count, size);
    size_t count = 0;
    for (size_t i = 0; i < allocation->node_count; i++)
        if (is_in_component(selection, i))
            sorted[count++] = &allocation->nodes[i];
    qsort(sorted, count, size, compare_names);
    size_t *found = xcalloc(value->names.count, sizeof *found);
    for (size_t i = 0; i < value->names.count; i++) {
        const struct node *key = &(struct node){.name = value->names.items[i]};
        const struct node **match = bsearch(&key, sorted, count, size, compare_names);
        found[i] = match ? (size_t)(*match - allocation->nodes) : NO_NODE;
    }
    free(sorted);
    return found;
}

/* The names of the job's nodes, or of the lost ones that are not marked. */
static struct phrase names_of(const struct node_selection *selection,
                              const enum node_mark *lost_marks)
{
    const struct allocation *allocation = selection->state->allocation;
    struct strings names = {0};
    for (size_t i = 0; i < allocation->node_count; i++) {
        const bool is_wanted =
            !lost_marks || (allocation->nodes[i].lost && lost_marks[i] == UNMARKED);
        if (is_wanted && is_in_component(selection, i))
            strings_add(&names, allocation->nodes[i].name);
    }
    char *folded = hostlist_fold(&names);
    const struct phrase result = phrase("%s", folded);
    free(folded);
    strings_free(&names);
    return result;
}

/* "the job", or the part of it that the program is in. */
static struct phrase job_or_component(const struct node_selection *selection)
{
    if (selection->state->allocation->component_count <= 1)
        return phrase("the job");
    return phrase("the job's component %zu", (size_t)selection->options->number[SET_HET_GROUP]);
}

static void exclude_hosts(const struct node_selection *selection, enum setting_key key,
                          enum node_mark mark, enum node_mark *marks)
{
    const struct setting_value *hosts = selection->options->value[key];
    if (!hosts)
        return;
    size_t *found = look_up(selection, hosts);
    for (size_t i = 0; i < hosts->names.count; i++)
        if (found[i] != NO_NODE && marks[found[i]] == UNMARKED)
            marks[found[i]] = mark;
    free(found);
}

static void exclude_without_feature(const struct node_selection *selection, enum node_mark *marks)
{
    if (!selection->options->value[SET_CONSTRAINT])
        return;
    const size_t count = selection->state->allocation->node_count;
    enum node_mark *featured = xcalloc(count, sizeof *featured);
    exclude_hosts(selection, SET_CONSTRAINT, REQUIRED, featured);
    for (size_t i = 0; i < count; i++)
        if (marks[i] == UNMARKED && featured[i] == UNMARKED)
            marks[i] = LACKS_FEATURE;
    free(featured);
}

static void mark_excluded(struct node_selection *selection, enum node_mark *marks)
{
    const struct allocation *allocation = selection->state->allocation;
    for (size_t i = 0; i < allocation->node_count; i++) {
        if (!is_in_component(selection, i))
            marks[i] = IN_OTHER_COMPONENT;
        else if (selection->job_node_count++ < selection->options->number[SET_RELATIVE])
            marks[i] = SKIPPED;
        if (selection->options->has_own_nodes && selection->state->layouts[i])
            marks[i] = OF_OTHER_PROGRAM;
    }
    exclude_hosts(selection, SET_EXCLUDE, EXCLUDED, marks);
    exclude_without_feature(selection, marks);
    if (selection->state->avoids_nodes)
        exclude_hosts(selection, SET_AVOID, AVOIDED, marks);
    for (unsigned i = 0; selection->state->shunned && i < allocation->node_count; i++)
        if (marks[i] == UNMARKED && hwloc_bitmap_isset(selection->state->shunned, i))
            marks[i] = AVOIDED;
}

static bool fail_unknown_host(const struct node_selection *selection,
                              const struct setting_value *hosts, size_t index, struct error *error)
{
    return fail(error, "%s: %s has no node %s. Choose among %s", hosts->label,
                job_or_component(selection).text, hosts->names.items[index],
                names_of(selection, NULL).text);
}

/* With no job, the pool's hosts are the allocation. */
static bool mark_outside_pool(const struct node_selection *selection, enum node_mark *marks,
                              struct error *error)
{
    const struct allocation *allocation = selection->state->allocation;
    const struct setting_value *pool = selection->options->value[SET_POOL];
    if (!pool || allocation->unscheduled)
        return true;
    size_t *found = look_up(selection, pool);
    bool *is_in_pool = xcalloc(allocation->node_count, sizeof *is_in_pool);
    bool are_known = true;
    for (size_t i = 0; are_known && i < pool->names.count; i++) {
        if (found[i] == NO_NODE)
            are_known = fail_unknown_host(selection, pool, i, error);
        else
            is_in_pool[found[i]] = true;
    }
    for (size_t node = 0; node < allocation->node_count; node++)
        if (!is_in_pool[node] && marks[node] == UNMARKED)
            marks[node] = OUTSIDE_POOL;
    free(is_in_pool);
    free(found);
    return are_known;
}

static bool mark_required(struct node_selection *selection, enum node_mark *marks,
                          struct error *error)
{
    const struct effective_options *options = selection->options;
    const struct allocation *allocation = selection->state->allocation;
    const struct setting_value *required = options->value[SET_NODELIST];
    if (!required)
        return true;
    selection->listed = look_up(selection, required);
    for (size_t i = 0; i < required->names.count; i++) {
        const size_t node = selection->listed[i];
        const char *name = required->names.items[i];
        if (node == NO_NODE)
            return fail_unknown_host(selection, required, i, error);
        if (allocation->nodes[node].lost)
            return fail(error, "%s: %s has stopped answering. Choose another node", required->label,
                        name);
        if (marks[node] == OF_OTHER_PROGRAM)
            return fail(error, "%s: another program has %s", required->label, name);
        if (marks[node] == LACKS_FEATURE)
            return fail(error, "%s names %s, which does not satisfy %s", required->label, name,
                        options->value[SET_CONSTRAINT]->label);
        const struct setting_value *rival = NULL;
        if (marks[node] == SKIPPED)
            rival = options->value[SET_RELATIVE];
        else if (marks[node] == EXCLUDED)
            rival = options->value[SET_EXCLUDE];
        if (!rival || source_of(rival) < source_of(required))
            marks[node] = REQUIRED;
        else if (is_explicit(required) || options->distribution.nodes == ORDER_ARBITRARY)
            return fail_contradiction(error, required, rival);
    }
    return true;
}

/* Compares two indexes into `nodes`, or two structs that begin with one. */
static int compare_topology_order(const void *left, const void *right, void *nodes)
{
    const size_t a = *(const size_t *)left, b = *(const size_t *)right;
    const struct node *all = nodes;
    if (all[a].topology_rank != all[b].topology_rank)
        return all[a].topology_rank < all[b].topology_rank ? -1 : 1;
    return (a > b) - (a < b);
}

static void sort_candidates(struct node_selection *selection)
{
    struct node *nodes = selection->state->allocation->nodes;
    const size_t required = selection->required_count;
    qsort_r(selection->candidates, required, sizeof(size_t), compare_topology_order, nodes);
    qsort_r(selection->candidates + required, selection->candidate_count - required, sizeof(size_t),
            compare_topology_order, nodes);
}

static void list_candidates(struct node_selection *selection, const enum node_mark *marks,
                            struct strings *notes)
{
    const struct allocation *allocation = selection->state->allocation;
    selection->candidates = xcalloc(allocation->node_count, sizeof *selection->candidates);
    for (size_t i = 0; selection->listed && i < allocation->node_count; i++)
        if (marks[i] == REQUIRED)
            selection->candidates[selection->required_count++] = i;
    selection->candidate_count = selection->required_count;
    bool any_lost = false, has_topology = false;
    for (size_t i = 0; i < allocation->node_count; i++) {
        has_topology |= allocation->nodes[i].topology_rank != 0;
        if (marks[i] == UNMARKED && allocation->nodes[i].lost)
            any_lost = true;
        else if (marks[i] == UNMARKED)
            selection->candidates[selection->candidate_count++] = i;
    }
    if (has_topology)
        sort_candidates(selection);
    if (any_lost)
        say_once(notes, "not using nodes that stopped answering", "%s",
                 names_of(selection, marks).text);
}

static bool fail_too_few_nodes(const struct node_selection *selection,
                               const struct setting_value *cause, struct error *error)
{
    fail(error, "%s needs %s, but %s has %zu (%s)", cause ? cause->label : "the step",
         counted(selection->fewest, "node").text, job_or_component(selection).text,
         selection->job_node_count, names_of(selection, NULL).text);
    if (selection->candidate_count == selection->job_node_count)
        return fail(error, "%s. Ask for fewer, or start a larger job", error->text);
    static const enum setting_key skipping[] = {SET_POOL, SET_EXCLUDE, SET_RELATIVE,
                                                SET_CONSTRAINT};
    struct phrase skips = {0};
    for (size_t i = 0; i < LENGTH_OF(skipping); i++) {
        const struct setting_value *value = selection->options->value[skipping[i]];
        if (value)
            skips = phrase("%s%s%s", skips.text, *skips.text ? " and " : "", value->label);
    }
    if (!*skips.text)
        return fail(error, "%s, of which %zu still answer", error->text,
                    selection->candidate_count);
    return fail(error, "%s, of which %zu can be used after %s. Ask for fewer, or skip fewer",
                error->text, selection->candidate_count, skips.text);
}

/* Sets the fewest and most nodes that the command line allows, and what sets the most. */
static bool bound_by_options(struct node_selection *selection, const struct setting_value **cause,
                             struct error *error)
{
    const struct effective_options *options = selection->options;
    const struct setting_value *asked = options->value[SET_NODES];
    selection->fewest = 1;
    selection->most = SIZE_MAX;
    if (is_explicit(asked)) {
        selection->fewest = asked->number;
        selection->most = asked->most_nodes;
        *cause = asked;
    }

    const struct setting_value *gpus = options->value[SET_GPUS];
    if (!is_explicit(gpus))
        return true;
    /* Each node has at least one of the GPUs, or exactly so many. */
    const size_t per_node = explicit_number(options, SET_GPUS_PER_NODE);
    const size_t most = gpus->number / MAX(per_node, 1);
    if (most < selection->fewest || (per_node && most > selection->most))
        return fail_contradiction(error, gpus, asked);
    if (most < selection->most) {
        selection->most = most;
        *cause = gpus;
    }
    if (per_node)
        selection->fewest = most;
    return true;
}

/* How many nodes the step would like, before any bounds. */
static size_t wished_node_count(const struct node_selection *selection)
{
    const struct setting_value *asked = selection->options->value[SET_NODES];
    if (selection->options->has_own_nodes && !is_explicit(asked))
        return 1;
    if (asked)
        return asked->most_nodes;
    return selection->listed ? selection->required_count : SIZE_MAX;
}

static bool bound_node_count(struct node_selection *selection, struct error *error)
{
    const struct effective_options *options = selection->options;
    const struct setting_value *cause = NULL;
    if (!bound_by_options(selection, &cause, error))
        return false;
    if (selection->required_count > selection->most) {
        if (is_explicit(options->value[SET_NODELIST]))
            return fail_contradiction(error, options->value[SET_NODELIST], cause);
        selection->required_count = selection->most;
    }
    /* Nodes that would get no task need not exist. */
    size_t needed = selection->fewest;
    if (is_explicit(options->value[SET_NTASKS]))
        needed = MIN(needed, options->number[SET_NTASKS]);
    if (needed > selection->candidate_count)
        return fail_too_few_nodes(selection, cause, error);

    selection->fewest = MAX(selection->fewest, selection->required_count);
    selection->most = MIN(selection->most, selection->candidate_count);
    const size_t wished = wished_node_count(selection);
    selection->preferred = MIN(MAX(wished, selection->fewest), selection->most);
    return true;
}

bool selection_init(struct node_selection *selection, const struct effective_options *options,
                    const struct job_occupancy *state, struct strings *notes, struct error *error)
{
    *selection = (struct node_selection){
        .options = &selection->internal.options,
        .state = state,
        .internal.options = *options,
    };
    enum node_mark *marks = xcalloc(state->allocation->node_count, sizeof *marks);
    mark_excluded(selection, marks);
    const bool marked =
        mark_outside_pool(selection, marks, error) && mark_required(selection, marks, error);
    if (marked)
        list_candidates(selection, marks, notes);
    free(marks);
    selection->shares = xreallocarray(NULL, selection->candidate_count, sizeof *selection->shares);
    return marked && bound_node_count(selection, error);
}

static void destroy_capacity(void *capacity)
{
    node_capacity_destroy(capacity);
}

static void free_capacities(struct node_selection *selection)
{
    cache_free(&selection->internal.capacities, destroy_capacity);
    cache_free(&selection->internal.ruled_out, NULL);
    selection->share_count = 0;
}

void selection_free(struct node_selection *selection)
{
    free_capacities(selection);
    free(selection->candidates);
    free(selection->listed);
    free(selection->shares);
}

void selection_set_options(struct node_selection *selection,
                           const struct effective_options *options)
{
    free_capacities(selection);
    selection->internal.options = *options;
}

void selection_fix_node_count(struct node_selection *selection, size_t count)
{
    selection->fewest = selection->preferred = selection->most = count;
}

void selection_rule_out(struct node_selection *selection, const struct node_capacity *capacity)
{
    cache_key_add_pointer(&selection->internal.ruled_out, capacity);
    *cache_lookup(&selection->internal.ruled_out) = selection; /* anything but NULL */
}

static size_t max_tasks_of(struct node_selection *selection, const struct node_capacity *capacity)
{
    struct result_cache *ruled_out = &selection->internal.ruled_out;
    if (ruled_out->count == 0)
        return capacity->max_tasks;
    cache_key_add_pointer(ruled_out, capacity);
    return *cache_lookup(ruled_out) ? 0 : capacity->max_tasks;
}

static void add_resources_to_key(struct node_selection *selection,
                                 const struct resources *resources)
{
    struct result_cache *cache = &selection->internal.capacities;
    cache_key_add_bitmap(cache, resources->cpus);
    cache_key_add_bitmap(cache, resources->gpus);
    /* Nodes that are otherwise alike often report a little more or less. */
    if (effective_memory(selection->options))
        cache_key_add_number(cache, resources->memory_mib);
}

const struct node_capacity *selection_capacity(struct node_selection *selection, size_t node)
{
    const struct job_occupancy *state = selection->state;
    const struct node *described = &state->allocation->nodes[node];
    const struct resources *free = state->free ? &state->free[node] : NULL;
    struct result_cache *cache = &selection->internal.capacities;
    cache_key_add_pointer(cache, described->machine);
    cache_key_add_pointer(cache, state->layouts[node]);
    cache_key_add_number(cache, described->cpus_are_cores);
    add_resources_to_key(selection, &described->held);
    if (free)
        add_resources_to_key(selection, free);
    void **capacity = cache_lookup(cache);
    if (!*capacity)
        *capacity = node_capacity_create(selection->options, described, free, state->layouts[node]);
    return *capacity;
}

/* Keeps the limit whose cause is weakest, since that one may give way. */
static void record_limit(const struct effective_options *options, struct shortage *shortage,
                         size_t node, enum task_limit limit)
{
    const struct setting_value *cause = limit_cause(options, limit);
    const struct setting_value *kept = limit_cause(options, shortage->limit);
    const bool is_weak = cause && !is_explicit(cause) && options->number[cause->key];
    const bool is_weaker = is_weak && (!kept || source_of(cause) < source_of(kept));
    if (shortage->node == NO_NODE || is_weaker) {
        shortage->node = node;
        shortage->limit = limit;
    }
}

struct node_need {
    size_t tasks, gpus;
    size_t fewest, preferred, most; /* nodes */
};

static bool is_met(const struct node_need *need, const struct shortage *found)
{
    return found->max_tasks >= need->tasks && found->gpus >= need->gpus;
}

/* Most nodes of a busy job are so, and this is the quickest way to tell. */
static bool has_no_free_cpu(const struct job_occupancy *state, size_t node)
{
    return state->free && hwloc_bitmap_iszero(state->free[node].cpus);
}

/* Takes candidates in the given order until they meet the need. `found` sums them up. */
static bool take(struct node_selection *selection, const size_t *order,
                 const struct node_need *need, struct shortage *found)
{
    const struct effective_options *options = selection->options;
    *found = (struct shortage){.node = NO_NODE};
    struct shortage full = {.node = NO_NODE}; /* among nodes that can take no task */
    selection->share_count = 0;
    for (size_t i = 0; i < selection->candidate_count && found->node_count < need->most; i++) {
        if (found->node_count >= need->preferred && is_met(need, found))
            break;
        if (i >= selection->required_count && has_no_free_cpu(selection->state, order[i]))
            continue;
        const struct node_capacity *capacity = selection_capacity(selection, order[i]);
        if (max_tasks_of(selection, capacity) > 0) {
            record_limit(options, found, order[i], capacity->limit);
            selection->shares[selection->share_count++] =
                (struct node_share){.node = order[i], .capacity = capacity};
            found->node_count++;
            found->max_tasks += capacity->max_tasks;
            found->gpus += capacity->idle.gpus;
        } else if (i < selection->required_count) {
            *found = (struct shortage){
                .node_count = found->node_count, .node = order[i], .limit = capacity->limit};
            return false;
        } else {
            record_limit(options, &full, order[i], capacity->limit);
        }
    }
    if (found->node_count < need->fewest) {
        full.node_count = found->node_count;
        *found = full;
        return false;
    }
    if (full.node != NO_NODE)
        record_limit(options, found, full.node, full.limit);
    return is_met(need, found);
}

struct sized_node {
    size_t size, node;
};

static int compare_larger_first(const void *left, const void *right)
{
    const struct sized_node *a = left, *b = right;
    if (a->size != b->size)
        return a->size > b->size ? -1 : 1;
    return (a->node > b->node) - (a->node < b->node);
}

enum node_measure { BY_TASKS, BY_GPUS };

static bool take_largest(struct node_selection *selection, const struct node_need *need,
                         enum node_measure measure, struct shortage *shortage)
{
    const size_t count = selection->candidate_count;
    struct sized_node *sorted = xcalloc(count, sizeof *sorted);
    for (size_t i = 0; i < count; i++) {
        sorted[i].node = selection->candidates[i];
        const struct node_capacity *capacity = selection_capacity(selection, sorted[i].node);
        if (i < selection->required_count)
            sorted[i].size = SIZE_MAX; /* they stay in front */
        else if (measure == BY_GPUS)
            sorted[i].size = capacity->idle.gpus;
        else
            sorted[i].size = max_tasks_of(selection, capacity);
    }
    qsort(sorted, count, sizeof *sorted, compare_larger_first);
    size_t *order = xcalloc(count, sizeof *order);
    for (size_t i = 0; i < count; i++)
        order[i] = sorted[i].node;
    const bool met = take(selection, order, need, shortage);
    free(order);
    free(sorted);
    return met;
}

static int compare_shares(const void *left, const void *right)
{
    const struct node_share *a = left, *b = right;
    return (a->node > b->node) - (a->node < b->node);
}

/* As in srun, only blocks of ranks follow the topology. */
static void sort_shares(struct node_selection *selection, size_t tasks)
{
    _Static_assert(offsetof(struct node_share, node) == 0, "a share compares as its node");
    if (quirk_node_order(selection->options, tasks, selection->share_count) == ORDER_BLOCK)
        qsort_r(selection->shares, selection->share_count, sizeof *selection->shares,
                compare_topology_order, selection->state->allocation->nodes);
    else
        qsort(selection->shares, selection->share_count, sizeof *selection->shares, compare_shares);
}

/* -m arbitrary: the list has each task's node. */
static bool take_listed(struct node_selection *selection, size_t tasks, struct shortage *shortage)
{
    const size_t job_node_count = selection->state->allocation->node_count;
    size_t *tasks_on = xcalloc(job_node_count, sizeof *tasks_on);
    for (size_t rank = 0; rank < tasks; rank++)
        tasks_on[selection->listed[rank]]++;
    *shortage = (struct shortage){.node = NO_NODE};
    selection->share_count = 0;
    for (size_t node = 0; node < job_node_count; node++) {
        if (!tasks_on[node])
            continue;
        const struct node_capacity *capacity = selection_capacity(selection, node);
        selection->shares[selection->share_count++] =
            (struct node_share){.node = node, .capacity = capacity, .tasks = tasks_on[node]};
        shortage->gpus += capacity->idle.gpus;
        if (tasks_on[node] > max_tasks_of(selection, capacity))
            record_limit(selection->options, shortage, node, capacity->limit);
    }
    free(tasks_on);
    shortage->node_count = selection->share_count;
    return shortage->node == NO_NODE &&
           shortage->gpus >= explicit_number(selection->options, SET_GPUS);
}

void selection_choose_preferred(struct node_selection *selection)
{
    const struct node_need need = {.preferred = selection->preferred, .most = selection->preferred};
    struct shortage unused;
    take(selection, selection->candidates, &need, &unused);
}

bool selection_choose(struct node_selection *selection, size_t tasks, struct shortage *shortage)
{
    const struct effective_options *options = selection->options;
    if (options->distribution.nodes == ORDER_ARBITRARY)
        return take_listed(selection, tasks, shortage);
    struct node_need need = {
        .tasks = tasks,
        .gpus = explicit_number(options, SET_GPUS),
        .fewest = MIN(selection->fewest, tasks),
        .preferred = MIN(selection->preferred, tasks),
        .most = MIN(selection->most, tasks),
    };
    if (options->distribution.pack &&
        !quirk_packed_step_keeps_nodes(options, selection->state->allocation))
        need.preferred = need.fewest;

    bool met = take(selection, selection->candidates, &need, shortage);
    const bool left_some_out =
        selection->share_count == need.most && need.most < selection->candidate_count;
    if (!met && left_some_out) {
        met = take_largest(selection, &need, BY_TASKS, shortage);
        if (!met && shortage->gpus < need.gpus)
            met = take_largest(selection, &need, BY_GPUS, shortage);
    }
    sort_shares(selection, tasks);
    return met;
}
