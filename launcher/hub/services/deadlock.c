/* A task that has called pxrun usually waits for it. Its step's claim on that node is then pinned
 * until the inner step has run; and on all nodes if the ranks use MPI, since those end together.
 *
 * The search supposes that every claim that is not pinned will end. An inner step that fits then
 * will run, which unpins its callers, and so on. Those that are left wait for each other.
 *
 * But a task need not wait: it may have started pxrun in the background, or under a timeout. So
 * nothing is refused, and the youngest of those steps gets a note. */
#include "launcher/hub/services/deadlock.h"

#include "launcher/hub/command.h"

static const double SEARCH_INTERVAL = 0.5;
enum { SEARCHES_BEFORE_NOTE = 6 };

/* A step on the node of one of its tasks. */
struct pin {
    uint32_t step, agent;
};

struct pins {
    size_t count;
    struct pin *items;
};

struct deadlocks {
    struct hub *hub;
    ev_timer search;
    struct pins pinned;
    unsigned times_suspected;
    uint32_t last_told; /* the id of the step that has had the note */
};

static bool has_pin(const struct pins *pins, uint32_t step, uint32_t agent)
{
    for (size_t i = 0; i < pins->count; i++)
        if (pins->items[i].step == step && (pins->items[i].agent == agent || agent == NO_AGENT))
            return true;
    return false;
}

static void add_pin(struct pins *pins, uint32_t step, uint32_t agent)
{
    if (has_pin(pins, step, agent))
        return;
    pins->items = xreallocarray(pins->items, pins->count + 1, sizeof *pins->items);
    pins->items[pins->count++] = (struct pin){step, agent};
}

static bool is_pinned(const struct claim *claim, size_t node)
{
    const struct step *step = (const struct step *)claim;
    return has_pin(&step->hub->deadlocks->pinned, step->info.id,
                   step->exit.joined_mpi ? NO_AGENT : (uint32_t)node);
}

/* Returns whether it pinned a step that holds anything. */
static bool pin_callers(struct deadlocks *deadlocks, const struct step *inner)
{
    bool pins_a_claim = false;
    for (const struct step *outer; (outer = step_outer(inner)); inner = outer) {
        const uint32_t agent = inner->caller_agent;
        if (agent == NO_AGENT || exit_policy_has_bound(outer->command->exit))
            break;
        add_pin(&deadlocks->pinned, outer->info.id, agent);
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
static struct step *find_suspect(struct deadlocks *deadlocks, struct step *stuck[], size_t count)
{
    for (;;) {
        struct step *youngest = NULL;
        deadlocks->pinned.count = 0;
        for (size_t i = 0; i < count; i++)
            if (pin_callers(deadlocks, stuck[i]))
                youngest = stuck[i];

        size_t kept = 0;
        bool fits = false;
        const struct shape_queue *tried = NULL;
        for (size_t i = 0; i < count; i++) {
            if (stuck[i]->ticket.shape != tried)
                fits = would_fit(stuck[i]);
            tried = stuck[i]->ticket.shape;
            if (!fits)
                stuck[kept++] = stuck[i];
        }
        if (kept == count)
            return youngest;
        count = kept;
    }
}

/* A list keeps a line's errors until the line has ended, but shows at once what it waits for. */
static void tell(const struct command *command)
{
    static const char text[] =
        "it and other inner steps wait for each other's outer steps, so it starts "
        "only if one of those ends by itself; pxrun --cancel ends it. Keep an inner "
        "step within what its outer step holds, with -N, -n and -w";
    if (command->submission.policy.in_list)
        command_note(command, NOTE_WAITING, "%s", text);
    else
        command_complain(command, text);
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
    const struct step *suspect = NULL;
    if (!deadlocks->hub->needs_fresh_agents)
        suspect = find_suspect(deadlocks, stuck, count);
    deadlocks->times_suspected = suspect ? deadlocks->times_suspected + 1 : 0;
    if (suspect && deadlocks->times_suspected >= SEARCHES_BEFORE_NOTE &&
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
