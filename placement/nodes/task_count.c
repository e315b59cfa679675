#include "placement/nodes/task_count.h"

#include "common/limits.h"
#include "common/memory.h"
#include "placement/report/phrase.h"
#include "placement/report/refusal.h"

#include <inttypes.h>

static struct count counted_by(enum count_rule rule, const struct value *cause, size_t factor,
                               size_t tasks)
{
    return (struct count){
        .tasks = tasks, .asked = tasks, .rule = rule, .cause = cause, .factor = factor};
}

/* So many tasks for so many GPUs. */
static struct count count_by_gpus(struct nodes *nodes, enum count_rule rule,
                                  const struct value *cause, size_t tasks_each, size_t gpus_each)
{
    const struct terms *terms = nodes->terms;
    size_t gpus = terms_typed(terms, SET_GPUS);
    if (gpus)
        return counted_by(rule, cause, gpus, MAX(gpus * tasks_each / gpus_each, 1));
    /* Nobody typed how many GPUs to use, so a typed limit on tasks leaves some unused. */
    const size_t per_node =
        is_typed(terms_gpu_count(terms)) ? 0 : terms_typed(terms, SET_NTASKS_PER_NODE);
    size_t tasks = 0;
    nodes_choose_preferred(nodes);
    for (size_t i = 0; i < nodes->share_count; i++) {
        const size_t offered = room_gpus_offered(terms, nodes->shares[i].room);
        gpus += offered;
        tasks += MIN(offered * tasks_each / gpus_each, per_node ? per_node : SIZE_MAX);
    }
    if (terms->of[SET_GPUS]) {
        gpus = MIN(gpus, terms->number[SET_GPUS]);
        tasks = MIN(tasks, gpus * tasks_each / gpus_each);
    }
    return counted_by(rule, cause, gpus, MAX(tasks, 1));
}

static size_t preferred_node_count(struct nodes *nodes)
{
    nodes_choose_preferred(nodes);
    return MAX(nodes->share_count, nodes->fewest);
}

static bool has_gpus(struct nodes *nodes)
{
    nodes_choose_preferred(nodes);
    for (size_t i = 0; i < nodes->share_count; i++)
        if (nodes->shares[i].room->own.gpus)
            return true;
    return false;
}

/* Slurm sets SLURM_NTASKS to the number of nodes in jobs that never asked for a count. */
static bool may_be_implied(const struct nodes *nodes, const struct value *ntasks)
{
    return source_of(ntasks) == FROM_ENVIRONMENT &&
           ntasks->number == nodes->scene->allocation->node_count;
}

static bool is_from(const struct value *value, enum source source)
{
    return value && source_of(value) == source;
}

/* The count that the values from one source give, with no tasks if they give none. */
static struct count count_from(struct nodes *nodes, enum source source)
{
    const struct terms *terms = nodes->terms;
    const struct value *ntasks = terms->of[SET_NTASKS], *per_gpu = terms->of[SET_NTASKS_PER_GPU];
    const struct value *per_node = terms->of[SET_NTASKS_PER_NODE];
    const struct value *per_task = terms->of[SET_GPUS_PER_TASK], *gpus = terms_gpu_count(terms);
    if (is_from(ntasks, source)) {
        const bool overruled = may_be_implied(nodes, ntasks) &&
                               (is_from(per_gpu, source) || (terms->number[SET_TASK_FOR_EACH_GPU] &&
                                                             !per_node && has_gpus(nodes)));
        if (!overruled)
            return counted_by(COUNT_GIVEN, ntasks, 0, ntasks->number);
    }
    if (is_from(per_gpu, source))
        return count_by_gpus(nodes, COUNT_PER_GPU, per_gpu, per_gpu->number, 1);
    if (is_from(per_node, source)) {
        const size_t factor = preferred_node_count(nodes);
        return counted_by(COUNT_PER_NODE, per_node, factor, factor * per_node->number);
    }
    if (per_task && gpus && MIN(source_of(per_task), source_of(gpus)) == source)
        return count_by_gpus(nodes, COUNT_GPUS_PER_TASK, is_from(gpus, source) ? gpus : per_task, 1,
                             terms->number[SET_GPUS_PER_TASK]);
    return (struct count){0};
}

static struct count count_by_default(struct nodes *nodes)
{
    const struct terms *terms = nodes->terms;
    if (terms->number[SET_TASK_FOR_EACH_GPU] && has_gpus(nodes))
        return count_by_gpus(nodes, COUNT_PER_GPU, terms->of[SET_TASK_FOR_EACH_GPU], 1,
                             MAX(terms->number[SET_GPUS_PER_TASK], 1));
    const size_t node_count = preferred_node_count(nodes);
    const struct value *size = terms_size(terms);
    if (!size || size->key == SET_CPUS_PER_GPU)
        return counted_by(COUNT_ONE_A_NODE, NULL, node_count, node_count);
    size_t tasks = 0;
    for (size_t i = 0; i < nodes->share_count; i++)
        tasks += MAX(nodes->shares[i].room->unshared_capacity, 1);
    return counted_by(COUNT_AS_MANY_AS_FIT, size, node_count, MAX(tasks, node_count));
}

static struct count count_tasks(struct nodes *nodes)
{
    const struct terms *terms = nodes->terms;
    if (terms->distribution.nodes == ORDER_ARBITRARY && !terms_typed(terms, SET_NTASKS)) {
        const struct value *hosts = terms->of[SET_NODELIST];
        return counted_by(COUNT_LISTED_HOSTS, hosts, 0, hosts->names.count);
    }
    struct count count = {0};
    for (int source = FROM_COMMAND_LINE; !count.tasks && source >= FROM_DEFAULT; source--)
        count = count_from(nodes, (enum source)source);
    if (!count.tasks)
        count = count_by_default(nodes);
    if (!is_typed(count.cause)) /* it gives way to the nodes that were asked for */
        count.tasks = MAX(count.tasks, nodes->fewest);
    return count;
}

/* What holds for the step as a whole rather than for a node. */
static bool fits_gpu_total(const struct terms *terms, size_t tasks, struct shortage *shortage)
{
    const size_t total = terms_typed(terms, SET_GPUS);
    const struct value *cause = terms_gpus_for_tasks(terms);
    if (!total || !cause)
        return true;
    const size_t number = terms->number[cause->key];
    const size_t capacity = cause->key == SET_NTASKS_PER_GPU ? total * number : total / number;
    *shortage = (struct shortage){
        .capacity = capacity, .gpus = total, .node = SIZE_MAX, .limit = LIMIT_COUNTED_GPUS};
    return tasks <= capacity;
}

static bool fits(struct nodes *nodes, size_t tasks, struct shortage *shortage)
{
    return fits_gpu_total(nodes->terms, tasks, shortage) && nodes_choose(nodes, tasks, shortage);
}

/* Lowers a size as little as will do, which is until the tasks fit or something else stops them.
 * Finds the number by bisection. */
static void shrink(struct terms *terms, struct nodes *nodes, const struct value *cause,
                   size_t tasks)
{
    uint64_t enough = 1, too_much = terms->number[cause->key];
    while (enough + 1 < too_much) {
        const uint64_t middle = terms->number[cause->key] = (enough + too_much) / 2;
        nodes_forget_rooms(nodes);
        struct shortage shortage;
        const bool stops =
            !fits(nodes, tasks, &shortage) && limit_cause(terms, shortage.limit) == cause;
        *(stops ? &too_much : &enough) = middle;
    }
    terms->number[cause->key] = enough;
}

static bool is_size(const struct value *value)
{
    return value->key == SET_CPUS_PER_TASK || value->key == SET_CORES_PER_TASK ||
           value->key == SET_GPUS_PER_TASK;
}

static bool can_give_way(const struct terms *terms, const struct value *cause)
{
    if (!cause || is_typed(cause))
        return false;
    if (cause->key == SET_CPUS_PER_TASK)
        return terms->number[cause->key] > 1;
    return is_size(cause) ||
           (cause->key >= SET_NTASKS_PER_NODE && cause->key <= SET_NTASKS_PER_GPU);
}

static bool count_gives_way(const struct count *count, const struct nodes *nodes,
                            const struct shortage *shortage)
{
    const struct terms *terms = nodes->terms;
    const bool is_firm = count->rule != COUNT_AS_MANY_AS_FIT && is_typed(count->cause);
    if (is_firm || shortage->capacity == 0 || shortage->capacity >= count->tasks)
        return false;
    const struct value *cause = limit_cause(terms, shortage->limit);
    if (!can_give_way(terms, cause) || count->rule == COUNT_AS_MANY_AS_FIT)
        return true;
    if (source_of(count->cause) != source_of(cause))
        return source_of(count->cause) < source_of(cause);
    /* A program may depend on its number of ranks, so on all of the job's nodes a size yields
     * first. SLURM_NTASKS also outranks its fellow for each node. */
    if (is_size(cause))
        return shortage->node_count < nodes->scene->allocation->node_count;
    return cause->key != SET_NTASKS_PER_NODE;
}

/* Makes the value behind a shortage give way, if it may. */
static bool relax(struct terms *terms, struct nodes *nodes, size_t tasks,
                  const struct shortage *shortage)
{
    const struct value *cause = limit_cause(terms, shortage->limit);
    if (can_give_way(terms, cause) && is_size(cause) && terms->number[cause->key] > 1)
        shrink(terms, nodes, cause, tasks);
    else if (can_give_way(terms, cause))
        terms_drop(terms, cause->key);
    else if (nodes->scene->allocation->unscheduled && !terms->overcommit &&
             shortage->limit == LIMIT_CPUS)
        terms->overcommit = true;
    else
        return false;
    nodes_forget_rooms(nodes);
    return true;
}

static bool is_possible(const struct count *count, const struct nodes *nodes, struct error *error)
{
    const struct terms *terms = nodes->terms;
    const struct value *hosts = terms->of[SET_NODELIST];
    if (count->tasks > MAX_TASKS)
        return fail(error, "%s gives %zu tasks, past the limit of %d", count->cause->label,
                    count->tasks, MAX_TASKS);
    if (terms->distribution.nodes == ORDER_ARBITRARY && count->tasks > hosts->names.count)
        return fail(error, "%s needs a host for each task under -m arbitrary, but %s names %zu",
                    count->cause->label, hosts->label, hosts->names.count);
    return true;
}

/* A packed, planar or arbitrary step overrules the job's tasks for each node, as in srun. */
static void let_distribution_overrule(struct terms *terms, struct nodes *nodes)
{
    const struct distribution *distribution = &terms->distribution;
    const struct value *per_node = terms->of[SET_NTASKS_PER_NODE];
    if (per_node && (distribution->pack || distribution->nodes >= ORDER_PLANE) &&
        source_of(per_node) < source_of(terms->of[SET_DISTRIBUTION])) {
        terms_drop(terms, SET_NTASKS_PER_NODE);
        nodes_forget_rooms(nodes);
    }
}

/* Some counts multiply by the nodes that have room, so first there must be such nodes. */
static void make_room_for_one_each(struct terms *terms, struct nodes *nodes)
{
    const size_t typed = terms_typed(terms, SET_NTASKS);
    const size_t tasks = MIN(nodes->fewest, typed ? typed : SIZE_MAX);
    struct shortage shortage;
    while (terms->distribution.nodes != ORDER_ARBITRARY && !fits(nodes, tasks, &shortage) &&
           shortage.capacity == 0 && relax(terms, nodes, tasks, &shortage))
        continue;
}

static bool fit(struct count *count, struct terms *terms, struct nodes *nodes, struct error *error)
{
    make_room_for_one_each(terms, nodes);
    *count = count_tasks(nodes);
    if (!is_possible(count, nodes, error))
        return false;
    let_distribution_overrule(terms, nodes);
    const struct terms unrelaxed = *terms;
    struct shortage shortage;
    while (!fits(nodes, count->tasks, &shortage)) {
        if (count_gives_way(count, nodes, &shortage)) {
            /* What gave way to more tasks need not give way to fewer. */
            count->tasks = shortage.capacity;
            *terms = unrelaxed;
            nodes_forget_rooms(nodes);
        } else if (!relax(terms, nodes, count->tasks, &shortage)) {
            return fail_shortage(error, nodes, count, &shortage);
        }
    }
    return true;
}

static void note_what_shrank(const struct terms *before, const struct terms *terms,
                             const struct count *count, struct strings *notes)
{
    if (count->tasks < count->asked && count->rule != COUNT_AS_MANY_AS_FIT && count->cause)
        say(notes, "%s gives %s, but there is room for only %zu", count->cause->label,
            counted(count->asked, "task").text, count->tasks);
    if (count->tasks > count->asked && count->cause)
        say(notes, "%s gives way to one task on each of the %zu nodes asked for",
            count->cause->label, count->tasks);
    for (size_t key = 0; key < SETTING_KEY_COUNT; key++) {
        const struct value *value = before->of[key];
        if (!value || terms->number[key] == value->number || key == SET_NTASKS_PER_NODE)
            continue;
        if (terms->of[key])
            say(notes, "%s shrinks to %" PRIu64 ", to leave room for %s", value->label,
                terms->number[key], counted(count->tasks, "task").text);
        else
            say(notes, "%s is set aside, to leave room for %s", value->label,
                counted(count->tasks, "task").text);
    }
    if (terms->overcommit && !before->overcommit)
        say(notes, "there are too few CPUs for %s, so tasks share them",
            counted(count->tasks, "task").text);
}

static void note_surprises(const struct nodes *nodes, const struct count *count,
                           struct strings *notes)
{
    const struct terms *terms = nodes->terms;
    const struct value *ntasks = terms->of[SET_NTASKS], *asked_nodes = terms->of[SET_NODES];
    const size_t per_node = terms_typed(terms, SET_NTASKS_PER_NODE);
    if (count->rule == COUNT_PER_GPU && is_from(ntasks, source_of(count->cause)) &&
        ntasks->number != count->tasks)
        say(notes, "%s gives %s; %s may only have been implied by Slurm", count->cause->label,
            counted(count->tasks, "task").text, ntasks->label);
    if (is_typed(ntasks) && per_node && is_typed(asked_nodes) &&
        count->tasks < per_node * asked_nodes->number)
        say(notes, "starting %s (%s), not %" PRIu64 ": beside -n, %s is only an upper limit",
            counted(count->tasks, "task").text, ntasks->label, per_node * asked_nodes->number,
            terms->of[SET_NTASKS_PER_NODE]->label);
    else if (nodes->share_count < nodes->fewest)
        say(notes, "using %s, not %zu, since there %s only %s",
            counted(nodes->share_count, "node").text, nodes->fewest,
            count->tasks == 1 ? "is" : "are", counted(count->tasks, "task").text);
    for (enum setting_key key = SET_NTASKS_PER_SOCKET; key <= SET_NTASKS_PER_CORE; key++)
        if (count->rule == COUNT_ONE_A_NODE && is_typed(terms->of[key]))
            say(notes, "%s is only an upper limit: give -n for more than one task a node",
                terms->of[key]->label);
}

/* Where the count follows from the nodes, a node without room changes it. */
static void note_node_left_out(struct nodes *nodes, const struct count *count,
                               struct strings *notes)
{
    const bool follows_nodes = count->rule == COUNT_PER_NODE || count->rule == COUNT_ONE_A_NODE;
    if (!follows_nodes || count->factor >= nodes->preferred)
        return;
    for (size_t i = 0; i < nodes->candidate_count; i++) {
        const size_t node = nodes->candidates[i];
        const struct room *room = nodes_room(nodes, node);
        if (room->capacity == 0) {
            const struct value *cause = limit_cause(nodes->terms, room->limit);
            say(notes, "using %zu of %s: %s has no room for a task%s%s", count->factor,
                counted(nodes->preferred, "node").text, nodes->scene->allocation->nodes[node].name,
                cause ? " under " : "", cause ? cause->label : "");
            return;
        }
    }
}

/* `-n1 --gres=gpu:2` means both GPUs, also in a job that was made with --gpus-per-task=1. */
static void hand_out_typed_gpus(const struct count *count, struct terms *terms, struct nodes *nodes,
                                struct strings *notes)
{
    const struct value *per_task = terms->of[SET_GPUS_PER_TASK], *bind = terms->of[SET_GPU_BIND];
    const size_t asked = MAX(terms_typed(terms, SET_GPUS),
                             nodes->share_count * terms_typed(terms, SET_GPUS_PER_NODE));
    if (!per_task || is_typed(per_task) || asked / per_task->number <= count->tasks)
        return;
    const struct terms before = *terms;
    struct shortage shortage;
    terms_drop(terms, SET_GPUS_PER_TASK);
    if (bind && !is_typed(bind) && bind->binding.method == BIND_PER_TASK)
        terms_drop(terms, SET_GPU_BIND);
    nodes_forget_rooms(nodes);
    if (fits(nodes, count->tasks, &shortage)) {
        say(notes, "%s is set aside, since it would leave some of %s unused", per_task->label,
            terms_gpu_count(terms)->label);
        return;
    }
    *terms = before;
    nodes_forget_rooms(nodes);
    fits(nodes, count->tasks, &shortage);
}

bool count_and_fit(struct count *count, struct terms *terms, struct nodes *nodes,
                   struct strings *notes, struct error *error)
{
    const struct terms before = *terms;
    if (!fit(count, terms, nodes, error))
        return false;
    note_what_shrank(&before, terms, count, notes);
    hand_out_typed_gpus(count, terms, nodes, notes);
    note_surprises(nodes, count, notes);
    note_node_left_out(nodes, count, notes);
    return true;
}
