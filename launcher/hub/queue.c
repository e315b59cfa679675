#include "launcher/hub/queue.h"

#include "common/memory.h"
#include "launcher/hub/ledger.h"
#include "launcher/hub/outcome.h"

#include <inttypes.h>
#include <sodium.h>
#include <stdlib.h>

enum { MAX_TIMES_PASSED = 8, REMEMBERED_SHAPES = 16 };

/* One walk along the queue. */
struct pass {
    struct step *stuck[REMEMBERED_SHAPES]; /* the oldest of each shape */
    size_t stuck_count;
    /* What is kept for those of them that have been passed too often. It ends with NULL. */
    struct plan *reserved[REMEMBERED_SHAPES + 1];
    size_t reserved_count;
    const struct step *owed[REMEMBERED_SHAPES]; /* whom each is kept for */
};

void queue_add(struct step *step)
{
    static const unsigned char key[crypto_shorthash_KEYBYTES];
    struct buffer shape = {0};
    requests_pack(&shape, step->submission.requests, step->submission.launch.program_count);
    pack_u32(&shape, step->outer ? step->outer->id : 0);
    crypto_shorthash((unsigned char *)&step->waiting.shape, (const unsigned char *)shape.data,
                     shape.length, key);
    buffer_free(&shape);
    step->waiting.untried = true;
    TAILQ_INSERT_TAIL(&step->hub->waiting, step, entry);
}

void queue_reconsider(struct hub *hub)
{
    hub->resources_changed = true;
    hub_review(hub);
}

static enum plan_status plan_on(const struct step *step, const struct resources *offer,
                                struct plan **plan, struct error *error)
{
    const struct placement_input input = {.part_count = step->submission.launch.program_count,
                                          .parts = step->submission.requests,
                                          .allocation = step->hub->allocation,
                                          .free = offer,
                                          .explain =
                                              step->client->policy.explain && !step->spawned};
    return plan_create(&input, plan, error);
}

/* Some of the options name ranks, and only a plan says how many there are. */
static bool check_ranks(const struct launch *launch, size_t task_count, struct error *error)
{
    const struct route *const routes[] = {&launch->input, &launch->output[STREAM_OUTPUT],
                                          &launch->output[STREAM_ERROR]};
    static const char *const options[] = {"--input", "--output", "--error"};
    for (size_t i = 0; i < LENGTH_OF(routes); i++)
        if (routes[i]->kind == ROUTE_ONE_RANK && routes[i]->rank >= task_count)
            return fail(error,
                        "%s=%u names no task: the ranks are 0 to %zu; for a file, write ./%u",
                        options[i], routes[i]->rank, task_count - 1, routes[i]->rank);
    uint32_t offset;
    for (uint32_t rank = 0; launch->rule_count > 0 && rank < task_count; rank++)
        if (!launch_rule_for(launch, rank, &offset))
            return fail(error, "%s has no line for rank %u of %zu; add one, or a last line for *",
                        launch->programs[0].argv.items[0], rank, task_count);
    return true;
}

/* A step that claims nothing takes no notice of what is free, but it too needs agents. */
static bool has_agents(const struct step *step, const struct plan *plan)
{
    for (size_t i = 0; i < plan->node_count; i++)
        if (ledger_is_closed(step->hub->ledger, plan->nodes[i].node))
            return false;
    return true;
}

enum plan_status queue_plan(const struct step *step, struct plan *const reserved[],
                            struct plan **plan, struct error *error)
{
    struct hub *hub = step->hub;
    enum plan_status verdict =
        plan_on(step, ledger_offer(hub->ledger, step, reserved), plan, error);
    if (verdict == PLAN_PLACED) {
        if (!check_ranks(&step->submission.launch, (*plan)->task_count, error))
            verdict = PLAN_REFUSED;
        else if (!has_agents(step, *plan) || (steps_are_used_up(hub) && !step->outer))
            verdict = PLAN_MUST_WAIT;
        if (verdict != PLAN_PLACED)
            plan_destroy(*plan);
    }
    if (verdict == PLAN_MUST_WAIT && (hub->agents_missing || steps_are_used_up(hub)))
        fail(error,
             "waiting for the running steps to end, so that the agents can be started afresh");
    return verdict;
}

static void make_wait(struct step *step, const char *reason)
{
    const bool first_time = !step->waiting.reason;
    char *kept = xstrdup(reason);
    free(step->waiting.reason);
    step->waiting.reason = kept;
    if (first_time)
        outcome_take_waiting(step->client->outcome, step);
}

static const struct step *stuck_twin(const struct pass *pass, const struct step *step)
{
    for (size_t i = 0; i < pass->stuck_count; i++)
        if (pass->stuck[i]->waiting.shape == step->waiting.shape)
            return pass->stuck[i];
    return NULL;
}

static bool claims_anything(const struct step *step)
{
    for (size_t i = 0; i < step->plan->node_count; i++) {
        const struct resources *claim = &step->members[i].layout->claim;
        if (!hwloc_bitmap_iszero(claim->cpus) || !hwloc_bitmap_iszero(claim->gpus))
            return true;
    }
    return false;
}

/* Not if the steps around it hold anything: they could not end and give that up. */
static bool may_be_held_back(const struct step *step)
{
    while ((step = step->outer))
        if (claims_anything(step))
            return false;
    return true;
}

static void reserve_for(struct pass *pass, const struct step *step)
{
    for (size_t i = 0; i < pass->reserved_count; i++)
        if (pass->owed[i] == step)
            return;
    struct plan *plan;
    if (steps_are_used_up(step->hub) ||
        plan_on(step, NULL, &plan, &(struct error){0}) != PLAN_PLACED)
        return;
    if (has_agents(step, plan)) {
        pass->owed[pass->reserved_count] = step;
        pass->reserved[pass->reserved_count++] = plan;
    } else {
        plan_destroy(plan);
    }
}

static struct plan *const *reservations_against(struct pass *pass, const struct step *step)
{
    if (pass->stuck_count == 0 || !may_be_held_back(step))
        return NULL;
    for (size_t i = 0; i < pass->stuck_count; i++)
        if (pass->stuck[i]->waiting.times_passed >= MAX_TIMES_PASSED)
            reserve_for(pass, pass->stuck[i]);
    return pass->reserved_count > 0 ? pass->reserved : NULL;
}

/* Returns whether the step still waits. */
static bool attempt(struct pass *pass, struct step *step)
{
    if (step->spawned && outcome_is_sealed(step->client->outcome)) {
        step_finish(step);
        return false;
    }
    const struct step *twin = stuck_twin(pass, step);
    if (twin) {
        make_wait(step, twin->waiting.reason);
        return true;
    }
    struct plan *const *reserved = reservations_against(pass, step);
    struct plan *plan;
    struct error error;
    switch (queue_plan(step, reserved, &plan, &error)) {
    case PLAN_PLACED:
        step_place(step, plan);
        for (size_t i = 0; i < pass->stuck_count; i++)
            pass->stuck[i]->waiting.times_passed += claims_anything(step);
        return false;
    case PLAN_REFUSED:
        outcome_fault(step->client->outcome, &error);
        return false;
    case PLAN_MUST_WAIT:
        break;
    }
    if (reserved)
        fail(&error, "%s; step %" PRIu64 " has waited longer, and goes first", error.text,
             step_number(pass->owed[0]));
    make_wait(step, error.text);
    return true;
}

/* Marks where the steps around this one wait for it: on the node that each was called from. */
static void mark_callers(const struct step *step)
{
    for (; step->outer; step = step->outer) {
        struct member *caller =
            ledger_find_member(step->hub->ledger, step->client->agent, step->outer->id);
        if (caller && step->client->tunnel && !step->spawned)
            caller->waits_for_inner = true;
    }
}

/* If all that runs waits for an inner step, nothing will ever come free. Returns the youngest of
 * those inner steps then, and otherwise NULL. */
static struct step *find_deadlock(const struct hub *hub)
{
    struct step *step, *youngest = NULL;
    TAILQ_FOREACH (step, &hub->waiting, entry) {
        if (step->outer && !step->spawned && !step->client->policy.immediate) {
            mark_callers(step);
            youngest = step;
        }
    }
    if (!youngest)
        return NULL;
    TAILQ_FOREACH (step, &hub->running, entry) {
        for (size_t i = 0; i < step->plan->node_count; i++) {
            struct member *member = &step->members[i];
            if (!member->waits_for_inner && !member->done && !member->vacated)
                youngest = NULL;
            member->waits_for_inner = false;
        }
    }
    return youngest;
}

void queue_serve(struct hub *hub)
{
    const bool try_all = hub->resources_changed;
    hub->resources_changed = false;
    struct pass pass = {0};
    for (struct step *next, *step = TAILQ_FIRST(&hub->waiting); step; step = next) {
        next = TAILQ_NEXT(step, entry);
        const bool due = try_all || step->waiting.untried;
        step->waiting.untried = false;
        if ((!due || attempt(&pass, step)) && pass.stuck_count < REMEMBERED_SHAPES &&
            !stuck_twin(&pass, step))
            pass.stuck[pass.stuck_count++] = step;
    }
    for (size_t i = 0; i < pass.reserved_count; i++)
        plan_destroy(pass.reserved[i]);

    const struct step *victim = find_deadlock(hub);
    if (victim) {
        struct error error;
        fail(&error,
             "step %" PRIu64 " can never start: it is %s, but all that runs waits for inner "
             "steps; keep it within what its outer step holds, with -N, -n and -w",
             step_number(victim), victim->waiting.reason);
        outcome_fault(victim->client->outcome, &error);
    }
}
