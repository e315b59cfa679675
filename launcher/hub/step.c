#include "launcher/hub/step.h"

#include "common/environment.h"
#include "common/hostlist.h"
#include "common/log.h"
#include "common/process.h"
#include "launcher/hub/agents/agents.h"
#include "launcher/hub/sched/line_share.h"
#include "launcher/hub/universe.h"
#include "placement/model/bitmap.h"

#include <assert.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

/* A hub's first million steps are numbered from (S + 1) * 10^6, where S is the agents' step in
 * Slurm. The following million numbers belong to the hub of step S + 1, so this hub's second
 * million steps get 10^12 added, its third 2 * 10^12, and so on. */
enum { NUMBERS_PER_LAP = 1000000 };
static const uint64_t LAP = (uint64_t)NUMBERS_PER_LAP * NUMBERS_PER_LAP;

struct steps {
    TAILQ_HEAD(, step) list;
    void *by_id; /* a tree of tsearch, whose keys are the steps' ids */
    uint32_t last_id;
    uint64_t first_number; /* 0 until the agents are up */
    size_t placed_count;
};

struct steps *steps_create(void)
{
    struct steps *steps = xcalloc(1, sizeof *steps);
    TAILQ_INIT(&steps->list);
    return steps;
}

void steps_set_range(struct steps *steps, uint64_t bootstrap_step)
{
    steps->first_number = (bootstrap_step + 1) * NUMBERS_PER_LAP;
}

bool steps_are_used_up(const struct steps *steps)
{
    /* The rest is for the inner steps that running ones may still need in order to end. */
    return steps->last_id >= UINT32_MAX / 10 * 9;
}

size_t steps_count_placed(const struct steps *steps)
{
    return steps->placed_count;
}

struct step *steps_first(const struct steps *steps)
{
    return TAILQ_FIRST(&steps->list);
}

static int compare_numbers(const void *left, const void *right)
{
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

struct step *steps_find_in_any_state(const struct steps *steps, uint32_t id)
{
    char *const *key = tfind(&id, &steps->by_id, compare_numbers);
    return key ? (struct step *)(*key - offsetof(struct step, info.id)) : NULL;
}

static bool is_placed(enum step_state state)
{
    return state == STEP_IS_PLACED || state == STEP_IS_RUNNING;
}

struct step *steps_find(const struct steps *steps, uint32_t id)
{
    struct step *step = steps_find_in_any_state(steps, id);
    return step && is_placed(step->state) ? step : NULL;
}

struct step *steps_find_number(const struct steps *steps, uint64_t number)
{
    if (!steps->first_number)
        return NULL;
    const uint64_t index = number / LAP * NUMBERS_PER_LAP + number % NUMBERS_PER_LAP;
    struct step *step = steps_find_in_any_state(steps, (uint32_t)(index + 1));
    return step && step->state != STEP_IS_OVER && step_number(step) == number ? step : NULL;
}

struct step *step_create(struct hub *hub, struct step *outer, struct launch *launch,
                         struct request **requests)
{
    struct steps *steps = hub->steps;
    struct step *step = xcalloc(1, sizeof *step);
    *step = (struct step){.ticket = {.claim.outer = outer ? &outer->ticket.claim : NULL,
                                     .part_count = launch->program_count,
                                     .parts = requests},
                          .hub = hub,
                          .since = monotonic_seconds(),
                          .launch = *launch,
                          .info.id = ++steps->last_id,
                          .try_id = outer ? outer->try_id : 0,
                          .caller_agent = NO_AGENT};
    *launch = (struct launch){0};
    step->exit.id = step->info.id;
    step->exit.is_interactive = step->launch.pty;
    if (outer)
        outer->has_inner_steps = true;
    if (outer && outer->ticket.node_order) {
        const size_t count = hub->allocation->node_count;
        step->ticket.node_order = memcpy(xcalloc(count, sizeof(size_t)), outer->ticket.node_order,
                                         count * sizeof(size_t));
    }
    TAILQ_INSERT_TAIL(&steps->list, step, link);
    must(tsearch(&step->info.id, &steps->by_id, compare_numbers));
    return step;
}

void step_destroy(struct step *step)
{
    assert(step->state == STEP_IS_OVER && !step->ticket.shape && !step->ticket.claim.entries);
    struct steps *steps = step->hub->steps;
    TAILQ_REMOVE(&steps->list, step, link);
    tdelete(&step->info.id, &steps->by_id, compare_numbers);

    for (size_t i = 0; i < step->ticket.part_count; i++)
        request_destroy(step->ticket.parts[i]);
    free(step->ticket.parts);
    free(step->ticket.node_order);
    if (step->ticket.gpus)
        bitmaps_destroy(step->ticket.gpus, step->hub->allocation->node_count);
    strings_free(&step->nodes_with_files);
    for (size_t i = 0; step->plan && i < step->plan->node_count; i++)
        buffer_free(&step->nodes[i].introduced);
    launch_free(&step->launch);
    step_info_free(&step->info);
    buffer_free(&step->peers);
    plan_destroy(step->plan);
    free(step->nodes);
    free(step->agents);
    hwloc_bitmap_free(step->ended_ranks);
    free(step);
}

void step_set_state(struct step *step, enum step_state state)
{
    static const char *const names[] = {"new", "waiting", "placed", "running", "over"};
    assert(state > step->state && (state != STEP_IS_RUNNING || step->state == STEP_IS_PLACED));
    log_debug("step id=%u is %s", step->info.id, names[state]);
    step->hub->steps->placed_count -= is_placed(step->state);
    step->hub->steps->placed_count += is_placed(state);
    step->state = state;
}

static char *fold_node_names(const struct step *step)
{
    const size_t count = step->plan->node_count;
    char **names = xcalloc(count + 1, sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] = step->hub->allocation->nodes[step->nodes[i].agent].name;
    char *list = hostlist_fold(&(struct strings){.items = names, .count = count});
    free(names);
    return list;
}

static void fill_info(struct step *step)
{
    const struct plan *plan = step->plan;
    struct step_info *info = &step->info;
    info->number = step_number(step);
    info->hub_id = step->hub->id;
    info->node_list = fold_node_names(step);
    taskmap_compress(&info->map, plan->node_of_rank, plan->task_count);
    info->part_count = plan->part_count;
    info->parts = xcalloc(plan->part_count, sizeof *plan->parts);
    memcpy(info->parts, plan->parts, plan->part_count * sizeof *plan->parts);
    info->distribution = plan->distribution ? xstrdup(plan->distribution) : NULL;
    info->plane_size = plan->plane_size;
    info->verbose_cpus = plan->verbose_cpus;
    info->verbose_gpus = plan->verbose_gpus;
    info->verbose_memory = plan->verbose_memory;
    const struct step *parent = steps_find(step->hub->steps, info->parent_step);
    info->universe_size =
        parent ? MAX(parent->info.universe_size, (uint32_t)plan->task_count)
               : universe_size(step->hub->ledger, step->hub->allocation, &step->ticket, plan);
}

/* Its pxrun has taken the line's variables back, as it does any outer step's. */
static void show_line_as_job(struct launch *launch, const struct step *line)
{
    const size_t nodes = line->plan->node_count;
    const int cpus = hwloc_bitmap_weight(line->nodes[0].layout->step_cpus);
    char *count = xasprintf("%zu", nodes);
    char *cpu_counts = nodes > 1 ? xasprintf("%d(x%zu)", cpus, nodes) : xasprintf("%d", cpus);
    for (size_t i = 0; i < launch->program_count; i++) {
        struct strings *environment = &launch->programs[i].environment;
        if (!environment_get(environment, "SLURM_JOB_ID"))
            continue;
        environment_set(environment, "SLURM_JOB_NODELIST", line->info.node_list);
        environment_set(environment, "SLURM_NODELIST", line->info.node_list);
        environment_set(environment, "SLURM_JOB_NUM_NODES", count);
        environment_set(environment, "SLURM_JOB_CPUS_PER_NODE", cpu_counts);
    }
    free(cpu_counts);
    free(count);
}

void step_take_plan(struct step *step, struct plan *plan)
{
    const struct claim *line = line_around(&step->ticket.claim);
    if (line)
        show_line_as_job(&step->launch, (const struct step *)line);
    step_set_state(step, STEP_IS_PLACED);
    step->since = monotonic_seconds();
    step->plan = plan;
    step->ended_ranks = must(hwloc_bitmap_alloc());
    step->nodes = xcalloc(plan->node_count, sizeof *step->nodes);
    step->agents = xcalloc(plan->node_count, sizeof *step->agents);
    step->nodes_left = plan->node_count;
    for (size_t i = 0; i < plan->node_count; i++) {
        step->agents[i] = (uint32_t)plan->nodes[i].node;
        step->nodes[i] = (struct step_node){.step = step,
                                            .agent = step->agents[i],
                                            .layout = &plan->layouts[plan->nodes[i].layout]};
    }
    qsort(step->agents, plan->node_count, sizeof *step->agents, compare_numbers);
    fill_info(step);
}

uint64_t step_number(const struct step *step)
{
    const uint32_t index = step->info.id - 1;
    return index / NUMBERS_PER_LAP * LAP + step->hub->steps->first_number + index % NUMBERS_PER_LAP;
}

struct step *step_outer(const struct step *step)
{
    return (struct step *)step->ticket.claim.outer;
}

bool step_is_spawned(const struct step *step)
{
    return step->info.parent_step != 0;
}

struct step_node *step_node_of_rank(const struct step *step, uint32_t rank)
{
    assert(rank < step->plan->task_count);
    return &step->nodes[step->plan->node_of_rank[rank]];
}

struct step_node *step_node_of_agent(const struct step *step, uint32_t agent)
{
    const size_t count = step->plan->node_count;
    const uint32_t *found = bsearch(&agent, step->agents, count, sizeof agent, compare_numbers);
    if (!found)
        return NULL;
    /* Unless the network's topology orders them otherwise, the nodes ascend as the agents do. */
    size_t index = (size_t)(found - step->agents);
    while (step->nodes[index].agent != agent)
        index = (index + 1) % count;
    return &step->nodes[index];
}

const char *step_node_name(const struct step_node *node)
{
    return node->step->hub->allocation->nodes[node->agent].name;
}

/* One frame serves each run of consecutive agents. */
void step_send_to(struct step *step, const uint32_t agents[], size_t count,
                  const struct message *message)
{
    if (step->state != STEP_IS_RUNNING)
        return;
    struct buffer payload = {0};
    message_encode(message, &payload);
    size_t first = 0;
    while (first < count) {
        size_t last = first;
        while (last + 1 < count && agents[last + 1] == agents[last] + 1)
            last++;
        agents_send(step->hub->agents, &(struct frame){message->type, step->info.id, agents[first],
                                                       agents[last], bytes_of(&payload)});
        first = last + 1;
    }
    buffer_free(&payload);
}

void step_send(struct step *step, const struct message *message)
{
    step_send_to(step, step->agents, step->plan->node_count, message);
}

void step_node_send(const struct step_node *node, const struct message *message)
{
    step_send_to(node->step, &node->agent, 1, message);
}

void step_node_reply(const struct step_node *node, uint64_t call, const struct reply *reply)
{
    step_node_send(node, &(struct message){STEP_REPLY, call, .reply = *reply});
}

void step_node_introduce(struct step_node *node, const struct step *other)
{
    if (other != node->step && step_ids_add(&node->introduced, other->info.id))
        step_node_send(node, &(struct message){STEP_INTRODUCE, .info = other->info});
}

static uint32_t *find_id(const struct buffer *ids, uint32_t id)
{
    size_t count = ids->length / sizeof id;
    return count > 0 ? lfind(&id, ids->data, &count, sizeof id, compare_numbers) : NULL;
}

bool step_ids_add(struct buffer *ids, uint32_t id)
{
    if (find_id(ids, id))
        return false;
    buffer_append(ids, &id, sizeof id);
    return true;
}

void step_ids_remove(struct buffer *ids, uint32_t id)
{
    uint32_t *found = find_id(ids, id);
    if (!found)
        return;
    ids->length -= sizeof id;
    memmove(found, ids->data + ids->length, sizeof id);
}
