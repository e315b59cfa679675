#include "launcher/hub/step.h"

#include "common/hostlist.h"
#include "common/memory.h"
#include "common/number.h"
#include "common/process.h"
#include "launcher/hub/collectives.h"
#include "launcher/hub/flow.h"
#include "launcher/hub/ledger.h"
#include "launcher/hub/names.h"
#include "launcher/hub/outcome.h"
#include "launcher/hub/queue.h"
#include "launcher/hub/spawn.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

struct step *step_create(struct client *client, struct step *outer, struct submission *submission)
{
    struct hub *hub = client->hub;
    struct step *step = xcalloc(1, sizeof *step);
    *step = (struct step){.hub = hub,
                          .client = client,
                          .id = ++hub->last_step_id,
                          .since = monotonic_seconds(),
                          .submission = *submission,
                          .outer = outer};
    *submission = (struct submission){0};
    LIST_INSERT_HEAD(&client->steps, step, of_client);
    queue_add(step);
    return step;
}

uint64_t step_number(const struct step *step)
{
    return step->hub->first_step_number + step->id - 1;
}

const char *step_node_of(const struct step *step, uint32_t rank)
{
    return step->hub->allocation->nodes[step->members[step->plan->node_of_rank[rank]].agent].name;
}

static int compare_agents(const void *left, const void *right)
{
    const uint32_t a = *(const uint32_t *)left, b = *(const uint32_t *)right;
    return (a > b) - (a < b);
}

static void enrol_members(struct step *step)
{
    const struct plan *plan = step->plan;
    step->members = xcalloc(plan->node_count, sizeof *step->members);
    step->agents = xcalloc(plan->node_count, sizeof *step->agents);
    for (size_t i = 0; i < plan->node_count; i++) {
        step->agents[i] = (uint32_t)plan->nodes[i].node;
        step->members[i] = (struct member){.step = step,
                                           .agent = step->agents[i],
                                           .layout = &plan->layouts[plan->nodes[i].layout]};
        ledger_claim(step->hub->ledger, &step->members[i]);
    }
    qsort(step->agents, plan->node_count, sizeof *step->agents, compare_agents);
    step->members_left = plan->node_count;
}

static char *node_list_of(const struct step *step)
{
    const size_t count = step->plan->node_count;
    char **names = xcalloc(count + 1, sizeof *names);
    for (size_t i = 0; i < count; i++)
        names[i] = step->hub->allocation->nodes[step->members[i].agent].name;
    char *list = hostlist_fold(&(struct strings){.items = names, .count = count});
    free(names);
    return list;
}

static void state_facts(struct step *step)
{
    const struct plan *plan = step->plan;
    struct step_facts *facts = &step->facts;
    facts->id = step->id;
    facts->number = step_number(step);
    facts->hub_id = step->hub->id;
    facts->node_list = node_list_of(step);
    taskmap_compress(&facts->map, plan->node_of_rank, plan->task_count);
    facts->part_count = plan->part_count;
    facts->parts = xcalloc(plan->part_count, sizeof *plan->parts);
    memcpy(facts->parts, plan->parts, plan->part_count * sizeof *plan->parts);
    facts->distribution = plan->distribution ? xstrdup(plan->distribution) : NULL;
    facts->plane_size = plan->plane_size;
    facts->verbose_cpus = plan->verbose_cpus;
    facts->verbose_gpus = plan->verbose_gpus;
    facts->verbose_memory = plan->verbose_memory;
    facts->universe_size = (uint32_t)MAX(ledger_core_count(step->hub->ledger), plan->task_count);
    facts->output_credit = flow_credit_for(plan->node_count);
}

void step_place(struct step *step, struct plan *plan)
{
    struct client *client = step->client;
    TAILQ_REMOVE(&step->hub->waiting, step, entry);
    TAILQ_INSERT_TAIL(&step->hub->running, step, entry);
    step->state = STEP_IS_PLACED;
    step->since = monotonic_seconds();
    step->plan = plan;
    step->ended_ranks = must(hwloc_bitmap_alloc());
    step->tasks_left = plan->task_count;
    enrol_members(step);
    state_facts(step);

    for (size_t i = 0; i < plan->explanation.count; i++)
        client_note(client, NOTE_EXPLANATION, "%s", plan->explanation.items[i]);
    for (size_t i = 0; i < plan->notes.count && !step->spawned; i++)
        client_note(client, NOTE_REMARK, "%s", plan->notes.items[i]);
    client_note(client, NOTE_STAGE, "step %" PRIu64 " is placed: %zu task%s on %.200s",
                step_number(step), plan->task_count, plural(plan->task_count),
                step->facts.node_list);
    if (step->spawned || !client->policy.confirm) {
        step_launch(step);
        return;
    }
    struct buffer payload = {0};
    pack_u64(&payload, step_number(step));
    pack_u32(&payload, (uint32_t)plan->task_count);
    pack_u32(&payload, (uint32_t)plan->node_count);
    pack_text(&payload, step->facts.node_list);
    client_send(client, TELL_PLACED, &payload);
}

/* One frame serves each run of nodes that are alike, and consecutive in both job and step. */
static void send_layouts(struct step *step)
{
    const struct member *members = step->members;
    const size_t count = step->plan->node_count;
    for (size_t first = 0, last; first < count; first = last + 1) {
        for (last = first; last + 1 < count && members[last + 1].layout == members[first].layout &&
                           members[last + 1].agent == members[last].agent + 1;)
            last++;
        struct buffer payload = {0};
        pack_u32(&payload, members[first].agent);
        pack_u32(&payload, (uint32_t)first);
        layout_pack(&payload, members[first].layout);
        tree_send(step->hub->tree, &(struct frame){STEP_LAYOUT, step->id, members[first].agent,
                                                   members[last].agent, bytes_of(&payload)});
        buffer_free(&payload);
    }
}

void step_launch(struct step *step)
{
    step->state = STEP_IS_RUNNING;
    struct buffer payload = {0};
    launch_pack(&payload, &step->submission.launch);
    facts_pack(&payload, &step->facts);
    step_send(step, AGENT_LAUNCH, bytes_of(&payload));
    buffer_free(&payload);
    send_layouts(step);
    if (!step->spawned) {
        client_send(step->client, TELL_STARTED, NULL);
        outcome_start(step->client->outcome);
    }
}

void step_send(struct step *step, enum message type, struct bytes payload)
{
    hub_multicast(step->hub, type, step->id, step->agents, step->plan->node_count, payload);
}

void step_signal(struct step *step, int number, bool fatal)
{
    if (step->state != STEP_IS_RUNNING)
        return;
    struct buffer payload = {0};
    pack_u32(&payload, (uint32_t)number);
    pack_u32(&payload, fatal);
    step_send(step, STEP_SIGNAL, bytes_of(&payload));
    buffer_free(&payload);
}

/* An inner pxrun dies with the step: its client was among the step's processes, and the hub is
 * about to hear that it is gone. What the step spawned lives on. */
static void hand_down(struct step_list *steps, const struct step *ended)
{
    struct step *step;
    TAILQ_FOREACH (step, steps, entry)
        if (step->outer == ended)
            step->outer = ended->outer;
}

static void withdraw(struct step *step)
{
    struct hub *hub = step->hub;
    for (size_t i = 0; i < step->plan->node_count; i++) {
        if (!step->members[i].done)
            ledger_release(hub->ledger, &step->members[i]);
        buffer_free(&step->members[i].introduced);
    }
    if (step->joined_mpi)
        step_send(step, STEP_RELEASE, (struct bytes){0});
    collectives_drop_step(hub->collectives, step->id);
    names_drop_step(hub->names, step->id);
    hand_down(&hub->running, step);
    hand_down(&hub->waiting, step);
}

void step_finish(struct step *step)
{
    struct hub *hub = step->hub;
    struct client *client = step->client;
    spawn_answer(step, REPLY_FAILED);
    TAILQ_REMOVE(step->plan ? &hub->running : &hub->waiting, step, entry);
    if (step->plan)
        withdraw(step);
    /* A waiting step may have held others back, too. */
    if (step->plan || step->waiting.times_passed > 0)
        queue_reconsider(hub);
    LIST_REMOVE(step, of_client);
    if (client->own_step == step)
        client->own_step = NULL;
    submission_free(&step->submission);
    free(step->waiting.reason);
    plan_destroy(step->plan);
    facts_free(&step->facts);
    free(step->members);
    free(step->agents);
    hwloc_bitmap_free(step->ended_ranks);
    free(step);
    if (LIST_EMPTY(&client->steps))
        client_finish(client);
}

void member_send(struct member *member, enum message type, struct bytes payload)
{
    hub_multicast(member->step->hub, type, member->step->id, &member->agent, 1, payload);
}

void member_finish(struct member *member)
{
    struct step *step = member->step;
    member->done = true;
    ledger_release(step->hub->ledger, member);
    queue_reconsider(step->hub);
    if (--step->members_left == 0 || step->state != STEP_IS_RUNNING) {
        step_finish(step);
        return;
    }
    flow_take_input_receipt(member);
    collectives_drop_member(step->hub->collectives, member);
}

void member_lose(struct member *member, const struct error *cause)
{
    struct step *step = member->step;
    const bool was_running = step->state == STEP_IS_RUNNING;
    outcome_fault(step->client->outcome, cause); /* which finishes a step that is only placed */
    if (was_running)
        member_finish(member);
}

void member_introduce(struct member *member, const struct step *other)
{
    if (other == member->step)
        return;
    for (struct reader known = {.rest = bytes_of(&member->introduced)}; known.rest.length > 0;)
        if (unpack_u32(&known) == other->id)
            return;
    pack_u32(&member->introduced, other->id);
    struct buffer payload = {0};
    facts_pack(&payload, &other->facts);
    member_send(member, STEP_INTRODUCE, bytes_of(&payload));
    buffer_free(&payload);
}

void steps_reply(struct hub *hub, uint32_t step, const uint32_t agents[], size_t count,
                 uint64_t call, enum reply reply, struct bytes answer)
{
    struct buffer payload = {0};
    pack_u64(&payload, call);
    pack_u32(&payload, reply);
    buffer_append(&payload, answer.data, answer.length);
    hub_multicast(hub, STEP_REPLY, step, agents, count, bytes_of(&payload));
    buffer_free(&payload);
}

static struct step *find_in(const struct step_list *steps, uint64_t id)
{
    struct step *step;
    TAILQ_FOREACH (step, steps, entry)
        if (step->id == id)
            break;
    return step;
}

struct step *steps_find(const struct hub *hub, uint32_t id)
{
    return find_in(&hub->running, id);
}

struct step *steps_find_number(const struct hub *hub, uint64_t number)
{
    if (hub->state != HUB_READY || number < hub->first_step_number)
        return NULL;
    const uint64_t id = number - hub->first_step_number + 1;
    struct step *step = find_in(&hub->running, id);
    return step ? step : find_in(&hub->waiting, id);
}

bool steps_are_used_up(const struct hub *hub)
{
    /* The rest is for the inner steps that running ones may still need in order to end. */
    return hub->last_step_id >= STEP_NUMBERS_PER_HUB / 10 * 9;
}
