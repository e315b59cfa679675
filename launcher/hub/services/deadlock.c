/* A task that has called pxrun usually waits for it. Its step's claim on that node is then pinned
 * until the inner step has run; and on all nodes if the ranks use MPI, since those end together.
 *
 * The search supposes that every claim that is not pinned will end. An inner step that fits then
 * will run, which unpins its callers, and so on. Those that are left wait for each other.
 *
 * But a task need not wait: it may have started pxrun in the background, or under a timeout. So
 * the callers' nodes are asked whether they are blocked for good, and the search is repeated with
 * only those pins. If that still leaves steps, twice in a row, the youngest is refused. */
#include "launcher/hub/services/deadlock.h"

#include "launcher/hub/command.h"

#include <inttypes.h>
#include <stdlib.h>

static const double SEARCH_INTERVAL = 0.5;
enum { SEARCHES_TO_BE_SURE = 2, SEARCHES_BEFORE_NOTE = 6 };

/* A step on the node of one of its tasks. */
struct caller {
    uint32_t step, agent;
};

struct callers {
    size_t count;
    struct caller *items;
};

struct deadlocks {
    struct hub *hub;
    ev_timer search;
    struct callers pinned;
    struct callers blocked; /* as the nodes have answered since the last search */
    unsigned times_suspected, times_confirmed;
    uint32_t last_told; /* the id of the step that has had the note */
};

static bool has_caller(const struct callers *callers, uint32_t step, uint32_t agent)
{
    for (size_t i = 0; i < callers->count; i++)
        if (callers->items[i].step == step &&
            (callers->items[i].agent == agent || agent == NO_AGENT))
            return true;
    return false;
}

static void add_caller(struct callers *callers, uint32_t step, uint32_t agent)
{
    if (has_caller(callers, step, agent))
        return;
    callers->items = xreallocarray(callers->items, callers->count + 1, sizeof *callers->items);
    callers->items[callers->count++] = (struct caller){step, agent};
}

static bool is_pinned(const struct claim *claim, size_t node)
{
    const struct step *step = (const struct step *)claim;
    return has_caller(&step->hub->deadlocks->pinned, step->info.id,
                      step->exit.joined_mpi ? NO_AGENT : (uint32_t)node);
}

/* Returns whether it pinned a step that holds anything. */
static bool pin_callers(struct deadlocks *deadlocks, const struct step *inner, bool only_blocked)
{
    bool pins_a_claim = false;
    for (const struct step *outer; (outer = step_outer(inner)); inner = outer) {
        const uint32_t agent = inner->caller_agent;
        if (agent == NO_AGENT || exit_policy_has_bound(outer->command->exit) ||
            (only_blocked && !has_caller(&deadlocks->blocked, outer->info.id, agent)))
            break;
        add_caller(&deadlocks->pinned, outer->info.id, agent);
        pins_a_claim |= plan_claims_anything(outer->plan);
    }
    return pins_a_claim;
}

static bool may_be_stuck(const struct step *step)
{
    return step->state == STEP_IS_WAITING && step_outer(step) && !step_is_spawned(step) &&
           !exit_policy_has_bound(step->command->exit);
}

static bool would_fit(const struct step *step)
{
    struct plan *plan;
    if (queue_try(step->hub->queue, &step->ticket, is_pinned, &plan, &(struct error){0}) !=
        PLAN_PLACED)
        return false;
    plan_destroy(plan);
    return true;
}

/* Narrows `stuck` to the steps that can never start, and returns the youngest of them whose end
 * would free something, or NULL. */
static struct step *find_victim(struct deadlocks *deadlocks, struct step *stuck[], size_t *count,
                                bool only_blocked)
{
    for (;;) {
        struct step *victim = NULL;
        deadlocks->pinned.count = 0;
        for (size_t i = 0; i < *count; i++)
            if (pin_callers(deadlocks, stuck[i], only_blocked))
                victim = stuck[i];

        size_t kept = 0;
        bool fits = false;
        const struct shape_queue *tried = NULL;
        for (size_t i = 0; i < *count; i++) {
            if (stuck[i]->ticket.shape != tried)
                fits = would_fit(stuck[i]);
            tried = stuck[i]->ticket.shape;
            if (!fits)
                stuck[kept++] = stuck[i];
        }
        if (kept == *count)
            return victim;
        *count = kept;
    }
}

/* A list keeps a line's errors until the line has ended, but shows at once what it waits for. */
static void tell(const struct command *command)
{
    static const char text[] =
        "it and other inner steps wait for each other's outer steps. It waits on, "
        "because a task of those may yet end by itself; pxrun --cancel ends it";
    if (command->submission.policy.in_list)
        command_note(command, NOTE_WAITING, "%s", text);
    else
        command_complain(command, text);
}

static void ask_pinned_nodes(const struct deadlocks *deadlocks)
{
    for (size_t i = 0; i < deadlocks->pinned.count; i++) {
        const struct caller *caller = &deadlocks->pinned.items[i];
        step_send_to(steps_find(deadlocks->hub->steps, caller->step), &caller->agent, 1,
                     &(struct message){.type = STEP_ASK_BLOCKED});
    }
}

static void refuse(const struct step *victim)
{
    char *reason = describe_wait(victim);
    struct error error;
    fail(&error,
         "it can never start: it is %s, and that waits for an inner step in turn; keep it within "
         "what its outer step holds, with -N, -n and -w",
         reason);
    command_fail(victim->command, &error);
    free(reason);
}

static void on_search(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)events;
    struct deadlocks *deadlocks = timer->data;
    struct buffer list = {0};
    for (struct step *step = steps_first(deadlocks->hub->steps); step;
         step = TAILQ_NEXT(step, link))
        if (may_be_stuck(step))
            buffer_append(&list, &step, sizeof(struct step *));
    struct step **stuck = (struct step **)list.data;
    size_t count = list.length / sizeof(struct step *);
    if (count == 0)
        ev_timer_stop(loop, timer);

    /* With agents missing, a step may not fit for that reason alone. */
    const struct step *suspect = NULL, *victim = NULL;
    if (!deadlocks->hub->needs_fresh_agents)
        suspect = find_victim(deadlocks, stuck, &count, false);
    if (suspect) {
        ask_pinned_nodes(deadlocks);
        victim = find_victim(deadlocks, stuck, &count, true);
    }
    deadlocks->blocked.count = 0;
    deadlocks->times_suspected = suspect ? deadlocks->times_suspected + 1 : 0;
    deadlocks->times_confirmed = victim ? deadlocks->times_confirmed + 1 : 0;

    if (victim && deadlocks->times_confirmed == SEARCHES_TO_BE_SURE) {
        refuse(victim);
        deadlocks->times_suspected = deadlocks->times_confirmed = 0;
    } else if (suspect && deadlocks->times_suspected >= SEARCHES_BEFORE_NOTE &&
               suspect->info.id != deadlocks->last_told) {
        deadlocks->last_told = suspect->info.id;
        tell(suspect->command);
    }
    buffer_free(&list);
}

struct deadlocks *deadlocks_create(struct hub *hub)
{
    struct deadlocks *deadlocks = xcalloc(1, sizeof *deadlocks);
    deadlocks->hub = hub;
    ev_timer_init(&deadlocks->search, on_search, 0, SEARCH_INTERVAL);
    deadlocks->search.data = deadlocks;
    return deadlocks;
}

void deadlocks_watch(struct deadlocks *deadlocks)
{
    if (!ev_is_active(&deadlocks->search))
        ev_timer_again(deadlocks->hub->loop, &deadlocks->search);
}

void deadlocks_take_answer(struct step_node *node, struct message *message)
{
    if (message->blocked.blocked)
        add_caller(&node->step->hub->deadlocks->blocked, node->step->info.id, node->agent);
}
