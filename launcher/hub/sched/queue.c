/* Tickets that ask for the same wait in one line, called a shape. If the first of a shape does
 * not fit, neither do the others, so a pass plans once for each shape and once for each ticket
 * that it places, however many wait.
 *
 * A pass takes the shapes in the order of their first tickets. A later ticket that fits may pass
 * one that does not, but only so often. After that, a place is reserved for the passed one: later
 * tickets get none of it, so it comes free bit by bit.
 *
 * Nobody knows how long a step will run, so a reservation is a guess: that a claim which has
 * outlasted two generations of others will stand longer still. It keeps off those if it can. If the
 * place has not come free after two more generations, the guess is made again, and each time the
 * period doubles. So it leaves a node that some step holds for good, but in the end it stays
 * anywhere else long enough for that place to come free. */
#include "launcher/hub/sched/queue.h"

#include "common/buffer.h"
#include "common/memory.h"
#include "launcher/hub/sched/line_share.h"
#include "placement/small_job.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_TIMES_PASSED = 8, MAX_RESERVATIONS = 16 };

struct shape_queue {
    TAILQ_ENTRY(shape_queue) link;
    char *key;
    const struct claim *outer;
    TAILQ_HEAD(, ticket) tickets; /* oldest first; never empty */
    struct ticket *first_untold;

    bool is_stuck; /* its first ticket did not fit, and nothing has come free since */
    char *reason;
    uint64_t times_passed;
    uint64_t next_guess; /* the value of times_passed at which the reservation is due a look */
    struct plan *reservation;
    bool has_idle_plan;
    struct plan *idle_plan;
    struct small_job small_job; /* if its tickets are lines */
};

TAILQ_HEAD(shape_list, shape_queue);

struct queue {
    const struct allocation *allocation;
    struct ledger *ledger;
    struct shape_list shapes; /* see goes_before */
    uint64_t last_order;
};

struct queue *queue_create(const struct allocation *allocation, struct ledger *ledger)
{
    struct queue *queue = xcalloc(1, sizeof *queue);
    *queue = (struct queue){.allocation = allocation, .ledger = ledger};
    TAILQ_INIT(&queue->shapes);
    return queue;
}

void queue_destroy(struct queue *queue)
{
    assert(!queue || TAILQ_EMPTY(&queue->shapes));
    free(queue);
}

/* Equal keys mean equal placement. */
static char *key_of(const struct ticket *ticket)
{
    struct buffer key = {0};
    buffer_printf(&key, "%d%d%d %u", ticket->yields, ticket->claim.spawned, ticket->claim.is_line,
                  ticket->claim.gpu_sharers);
    buffer_printf(&key, " %p %p", (void *)ticket->fixed_plan, (void *)ticket->node_order);
    for (size_t part = 0; part < ticket->part_count; part++) {
        buffer_printf(&key, ":");
        for (size_t i = 0; i < request_setting_count(ticket->parts[part]); i++) {
            const struct setting *setting = request_setting(ticket->parts[part], i);
            buffer_printf(&key, " %d %d %zu %s", (int)setting->key, (int)setting->origin.source,
                          strlen(setting->value), setting->value);
        }
    }
    return buffer_take(&key);
}

/* For a ticket that has just come first. */
static void restart_wait(struct shape_queue *shape)
{
    plan_destroy(shape->reservation);
    shape->reservation = NULL;
    shape->times_passed = 0;
    shape->next_guess = MAX_TIMES_PASSED;
}

static bool is_overdue(const struct shape_queue *shape)
{
    return shape->times_passed >= MAX_TIMES_PASSED;
}

/* Age decides, but a ticket that yields comes last until it is overdue. */
static bool goes_before(const struct shape_queue *a, const struct shape_queue *b)
{
    const struct ticket *first_of_a = TAILQ_FIRST(&a->tickets);
    const struct ticket *first_of_b = TAILQ_FIRST(&b->tickets);
    const bool a_yields = first_of_a->yields && !is_overdue(a);
    const bool b_yields = first_of_b->yields && !is_overdue(b);
    if (a_yields != b_yields)
        return b_yields;
    return first_of_a->order < first_of_b->order;
}

static void insert_shape(struct queue *queue, struct shape_queue *shape)
{
    struct shape_queue *before = TAILQ_LAST(&queue->shapes, shape_list);
    while (before && goes_before(shape, before))
        before = TAILQ_PREV(before, shape_list, link);
    if (before)
        TAILQ_INSERT_AFTER(&queue->shapes, before, shape, link);
    else
        TAILQ_INSERT_HEAD(&queue->shapes, shape, link);
}

void queue_add(struct queue *queue, struct ticket *ticket)
{
    assert(!ticket->shape && !ticket->claim.plan);
    ticket->order = ++queue->last_order;
    char *key = key_of(ticket);
    struct shape_queue *shape;
    TAILQ_FOREACH (shape, &queue->shapes, link)
        if (shape->outer == ticket->claim.outer && strcmp(shape->key, key) == 0)
            break;

    if (shape) {
        free(key);
        TAILQ_INSERT_TAIL(&shape->tickets, ticket, link);
    } else {
        shape = xcalloc(1, sizeof *shape);
        *shape = (struct shape_queue){.key = key, .outer = ticket->claim.outer};
        restart_wait(shape);
        TAILQ_INIT(&shape->tickets);
        TAILQ_INSERT_TAIL(&shape->tickets, ticket, link);
        insert_shape(queue, shape);
    }
    ticket->shape = shape;
    if (!shape->first_untold)
        shape->first_untold = ticket;
}

void queue_remove(struct queue *queue, struct ticket *ticket)
{
    struct shape_queue *shape = ticket->shape;
    if (!shape)
        return;
    const bool was_first = ticket == TAILQ_FIRST(&shape->tickets);
    if (shape->first_untold == ticket)
        shape->first_untold = TAILQ_NEXT(ticket, link);
    TAILQ_REMOVE(&shape->tickets, ticket, link);
    ticket->shape = NULL;
    if (!was_first)
        return;

    if (is_overdue(shape))
        queue_reconsider(queue); /* its reservation held others back */
    TAILQ_REMOVE(&queue->shapes, shape, link);
    restart_wait(shape);
    if (TAILQ_EMPTY(&shape->tickets)) {
        free(shape->key);
        free(shape->reason);
        plan_destroy(shape->idle_plan);
        small_job_free(&shape->small_job);
        free(shape);
    } else {
        insert_shape(queue, shape);
    }
}

void queue_reconsider(struct queue *queue)
{
    struct shape_queue *shape;
    TAILQ_FOREACH (shape, &queue->shapes, link)
        shape->is_stuck = false;
}

void queue_reconsider_nodes(struct queue *queue)
{
    struct shape_queue *shape;
    TAILQ_FOREACH (shape, &queue->shapes, link) {
        plan_destroy(shape->idle_plan);
        shape->idle_plan = NULL;
        shape->has_idle_plan = false;
        small_job_free(&shape->small_job);
        plan_destroy(shape->reservation);
        shape->reservation = NULL;
        shape->next_guess = MAX_TIMES_PASSED;
        free(shape->reason);
        shape->reason = NULL;
    }
    queue_reconsider(queue);
}

const char *ticket_reason(const struct ticket *ticket)
{
    return ticket->shape ? ticket->shape->reason : NULL;
}

/* A plan that claims nothing takes no notice of what is free, but it too needs agents. */
static bool has_agents(const struct queue *queue, const struct plan *plan)
{
    for (size_t i = 0; i < plan->node_count; i++)
        if (ledger_node_state(queue->ledger, plan->nodes[i].node) == NODE_IS_RESTARTING)
            return false;
    return true;
}

static enum plan_status take_fixed_plan(struct plan *fixed, const struct placement_input *input,
                                        struct plan **plan, struct error *error)
{
    enum plan_status status = PLAN_PLACED;
    for (size_t i = 0; i < fixed->node_count; i++) {
        const size_t number = fixed->nodes[i].node;
        const struct node *node = &input->allocation->nodes[number];
        if (node->lost) {
            fail(error, "node %s is lost", node->name);
            return PLAN_REFUSED;
        }
        if (input->free && !resources_include(&input->free[number],
                                              &fixed->layouts[fixed->nodes[i].layout].claim)) {
            fail(error, "waiting for its earlier place on %s", node->name);
            status = PLAN_MUST_WAIT;
        }
    }
    if (status == PLAN_PLACED)
        *plan = plan_hold(fixed);
    return status;
}

static enum plan_status plan_ticket(const struct ticket *ticket,
                                    const struct placement_input *input, struct plan **plan,
                                    struct error *error)
{
    if (ticket->claim.is_line)
        return small_job_plan(&ticket->shape->small_job, input, plan, error);
    return plan_create(input, plan, error);
}

static enum plan_status plan_in_line(const struct claim *line, const struct ticket *ticket,
                                     struct placement_input input, struct plan **plan,
                                     struct error *error)
{
    struct line_share share;
    line_share_init(&share, line, input.allocation, input.free);
    input.allocation = &share.allocation;
    input.free = share.free;
    input.shunned = NULL;
    const enum plan_status status = plan_ticket(ticket, &input, plan, error);
    line_share_free(&share);
    if (status == PLAN_PLACED)
        line_share_renumber(line, *plan);
    if (status == PLAN_REFUSED) {
        fail(error,
             "%s (within a list, the job is what the line has; -c or --gpus-per-task gives "
             "it more)",
             error->text);
        error->is_policy = true; /* Slurm's srun would take the other lines' CPUs */
    }
    return status;
}

static enum plan_status plan_in_order(const struct ticket *ticket, struct placement_input input,
                                      struct plan **plan, struct error *error)
{
    const size_t *order = ticket->node_order;
    struct allocation job = *input.allocation;
    job.nodes = xcalloc(job.node_count, sizeof *job.nodes);
    struct resources *unclaimed = input.free ? xcalloc(job.node_count, sizeof *unclaimed) : NULL;
    hwloc_bitmap_t shunned = must(hwloc_bitmap_alloc());
    for (unsigned i = 0; i < job.node_count; i++) {
        job.nodes[i] = input.allocation->nodes[order[i]];
        if (unclaimed)
            unclaimed[i] = input.free[order[i]];
        if (input.shunned && hwloc_bitmap_isset(input.shunned, (unsigned)order[i]))
            hwloc_bitmap_set(shunned, i);
    }
    input.allocation = &job;
    input.free = unclaimed;
    input.shunned = input.shunned ? shunned : NULL;
    const enum plan_status status = plan_ticket(ticket, &input, plan, error);
    for (size_t i = 0; status == PLAN_PLACED && i < (*plan)->node_count; i++)
        (*plan)->nodes[i].node = order[(*plan)->nodes[i].node];
    hwloc_bitmap_free(shunned);
    free(unclaimed);
    free(job.nodes);
    return status;
}

static enum plan_status plan_with_own_gpus(const struct ticket *ticket,
                                           struct placement_input input, struct plan **plan,
                                           struct error *error)
{
    struct allocation job = *input.allocation;
    job.nodes = xcalloc(job.node_count, sizeof *job.nodes);
    for (size_t i = 0; i < job.node_count; i++) {
        job.nodes[i] = input.allocation->nodes[i];
        job.nodes[i].held.gpus = ticket->gpus[i];
    }
    input.allocation = &job;
    const enum plan_status status = plan_create(&input, plan, error);
    free(job.nodes);
    return status;
}

/* `query` is NULL for an idle job. */
static enum plan_status plan_once(const struct queue *queue, const struct ticket *ticket,
                                  struct ledger_query *query, struct plan **plan,
                                  struct error *error)
{
    const struct claim *line = line_around(&ticket->claim);
    if (query)
        query->within = line;
    const struct placement_input input = {.part_count = ticket->part_count,
                                          .parts = ticket->parts,
                                          .allocation = queue->allocation,
                                          .free = query ? ledger_offer(queue->ledger, query) : NULL,
                                          .explain = ticket->explain,
                                          .shunned =
                                              ledger_shunned_nodes(queue->ledger, ticket->yields)};
    enum plan_status status;
    if (ticket->fixed_plan)
        status = take_fixed_plan(ticket->fixed_plan, &input, plan, error);
    else if (ticket->gpus)
        status = plan_with_own_gpus(ticket, input, plan, error);
    else if (line)
        status = plan_in_line(line, ticket, input, plan, error);
    else if (ticket->node_order)
        status = plan_in_order(ticket, input, plan, error);
    else
        status = plan_ticket(ticket, &input, plan, error);
    if (status != PLAN_PLACED || has_agents(queue, *plan))
        return status;
    plan_destroy(*plan);
    *plan = NULL;
    fail(error, "waiting for a node that has no agent");
    return PLAN_MUST_WAIT;
}

/* A line that shares its GPU takes one that has the fewest others. */
static enum plan_status plan_on(const struct queue *queue, const struct ticket *ticket,
                                struct ledger_query query, struct plan **plan, struct error *error)
{
    const uint32_t most = MAX(ticket->claim.gpu_sharers, 1) - 1;
    query.sharers_so_far = most;
    const enum plan_status status = plan_once(queue, ticket, &query, plan, error);
    for (query.sharers_so_far = 0; status == PLAN_PLACED && query.sharers_so_far < most;
         query.sharers_so_far++) {
        struct plan *better;
        if (plan_once(queue, ticket, &query, &better, &(struct error){0}) == PLAN_PLACED) {
            plan_destroy(*plan);
            *plan = better;
            break;
        }
    }
    return status;
}

enum plan_status queue_try(struct queue *queue, const struct ticket *ticket,
                           bool (*counts)(const struct claim *claim, size_t node),
                           struct plan **plan, struct error *error)
{
    const struct ledger_query query = {.asker = &ticket->claim, .counts = counts};
    return plan_on(queue, ticket, query, plan, error);
}

const struct plan *queue_idle_plan(struct queue *queue, const struct ticket *ticket)
{
    struct shape_queue *shape = ticket->shape;
    if (!shape->has_idle_plan &&
        plan_once(queue, ticket, NULL, &shape->idle_plan, &(struct error){0}) != PLAN_PLACED)
        shape->idle_plan = NULL;
    shape->has_idle_plan = true;
    return shape->idle_plan;
}

/* Not if the steps around it hold anything: they could not end and give that up. */
static bool may_be_held_back(const struct ticket *ticket)
{
    for (const struct claim *outer = ticket->claim.outer; outer; outer = outer->outer)
        if (outer->plan && plan_claims_anything(outer->plan))
            return false;
    return true;
}

/* The place that is kept for an overdue shape; NULL if it has none even in an idle job. */
static const struct plan *reservation_of(struct queue *queue, struct shape_queue *shape)
{
    const struct ticket *ticket = TAILQ_FIRST(&shape->tickets);
    if (shape->times_passed >= shape->next_guess) {
        const uint64_t period = MAX(2 * ledger_claim_count(queue->ledger), shape->times_passed);
        shape->next_guess = shape->times_passed + period;
        const struct ledger_query query = {.asker = &ticket->claim, .least_age = period};
        struct plan *guess;
        struct error unused;
        if (plan_on(queue, ticket, query, &guess, &unused) == PLAN_PLACED) {
            plan_destroy(shape->reservation);
            shape->reservation = guess;
        }
    }
    return shape->reservation ? shape->reservation : queue_idle_plan(queue, ticket);
}

/* Fills `reserved` for the overdue shapes ahead of `shape`, and names the first of them. Of those
 * that yield, only one has a reservation at a time: all of a mixed list is soon overdue, and the
 * job would stand idle for it. */
static size_t find_reservations(struct queue *queue, const struct shape_queue *shape,
                                const struct plan *reserved[], const struct ticket **first)
{
    size_t count = 0;
    bool has_one_that_yields = false;
    for (struct shape_queue *ahead = TAILQ_FIRST(&queue->shapes);
         ahead != shape && count < MAX_RESERVATIONS; ahead = TAILQ_NEXT(ahead, link)) {
        const struct ticket *ticket = TAILQ_FIRST(&ahead->tickets);
        if (!is_overdue(ahead) || (ticket->yields && has_one_that_yields))
            continue;
        reserved[count] = reservation_of(queue, ahead);
        if (!reserved[count])
            continue;
        has_one_that_yields |= ticket->yields;
        if (count++ == 0)
            *first = ticket;
    }
    return count;
}

/* A ticket that does not yield is overdue as soon as one that does has passed it. */
static void count_passing(struct queue *queue, const struct ticket *placed)
{
    for (struct shape_queue *next, *shape = TAILQ_FIRST(&queue->shapes); shape; shape = next) {
        next = TAILQ_NEXT(shape, link);
        const struct ticket *first = TAILQ_FIRST(&shape->tickets);
        const bool is_owed_its_turn = placed->yields && !first->yields;
        if (first->order > placed->order && !is_owed_its_turn)
            continue;
        const bool was_overdue = is_overdue(shape);
        shape->times_passed++;
        if (is_owed_its_turn)
            shape->times_passed = MAX(shape->times_passed, MAX_TIMES_PASSED);
        if (is_overdue(shape) && !was_overdue) {
            TAILQ_REMOVE(&queue->shapes, shape, link);
            insert_shape(queue, shape);
        }
    }
}

/* Spares the planning where a full job has many shapes waiting. */
static bool surely_waits(struct queue *queue, const struct ticket *ticket)
{
    if (!ticket->shape->reason || ticket->claim.outer || ledger_has_free_cpu(queue->ledger))
        return false;
    const struct plan *plan = queue_idle_plan(queue, ticket);
    return plan && !hwloc_bitmap_iszero(plan->layouts[0].claim.cpus);
}

/* Returns whether the shape's first ticket has left the queue. */
static bool try_first(struct queue *queue, struct shape_queue *shape, struct decision *decision)
{
    struct ticket *ticket = TAILQ_FIRST(&shape->tickets);
    if (surely_waits(queue, ticket))
        return false;

    const struct plan *reserved[MAX_RESERVATIONS];
    struct ledger_query query = {.asker = &ticket->claim, .reserved = reserved};
    if (may_be_held_back(ticket))
        query.reserved_count = find_reservations(queue, shape, reserved, &decision->goes_first);
    decision->ticket = ticket;
    decision->status = plan_on(queue, ticket, query, &decision->plan, &decision->reason);
    if (decision->status == PLAN_MUST_WAIT) {
        free(shape->reason);
        shape->reason = xstrdup(decision->reason.text);
        return false;
    }

    queue_remove(queue, ticket);
    if (decision->status == PLAN_PLACED) {
        ledger_claim(queue->ledger, &ticket->claim, decision->plan);
        if (plan_claims_anything(decision->plan))
            count_passing(queue, ticket);
    }
    return true;
}

bool queue_decide(struct queue *queue, struct decision *decision)
{
    struct shape_queue *shape;
    TAILQ_FOREACH (shape, &queue->shapes, link) {
        decision->plan = NULL;
        decision->goes_first = NULL;
        if (!shape->is_stuck && try_first(queue, shape, decision))
            return true;
        shape->is_stuck = true;

        struct ticket *ticket = shape->first_untold;
        if (ticket) {
            shape->first_untold = TAILQ_NEXT(ticket, link);
            ticket->was_told = true;
            decision->ticket = ticket;
            decision->status = PLAN_MUST_WAIT;
            fail(&decision->reason, "%s", shape->reason);
            return true;
        }
    }
    return false;
}
