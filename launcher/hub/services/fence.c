/* The first node to arrive opens a fence, and names the ranks that take part; the hub turns those
 * into nodes. All nodes give one fence the same call number, so a single reply serves them all.
 * Fences in a row have the same number too: a node joins the oldest in which it is still missed.
 *
 * Data that is small in all comes with the arrivals, and goes back with the reply. Of more than
 * that the hub learns only the size, and has the agents pass it round a ring (agent/ring.c). */
#include "launcher/hub/services/fence.h"

#include "launcher/hub/agents/agents.h"
#include "launcher/hub/command.h"

#include <stdlib.h>

struct participant {
    struct step_node *node;
    bool arrived;
};

struct fence {
    TAILQ_ENTRY(fence) link;
    struct fences *all;
    uint64_t call;
    enum collective_kind kind;
    size_t count, arrivals;
    struct participant *participants; /* by step, then agent */
    uint64_t size;                    /* of all contributions so far */
    struct buffer data;               /* those themselves, as long as they are small */
    ev_timer timeout;
};

struct fences {
    struct hub *hub;
    TAILQ_HEAD(, fence) open; /* oldest first */
    uint32_t last_context;
};

struct fences *fences_create(struct hub *hub)
{
    struct fences *fences = xcalloc(1, sizeof *fences);
    fences->hub = hub;
    TAILQ_INIT(&fences->open);
    return fences;
}

static uint64_t order_of(const struct participant *participant)
{
    return (uint64_t)participant->node->step->info.id << 32 | participant->node->agent;
}

static int compare_participants(const void *left, const void *right)
{
    const uint64_t a = order_of(left), b = order_of(right);
    return (a > b) - (a < b);
}

static struct participant *find_participant(const struct fence *fence, const struct step_node *node)
{
    const struct participant wanted = {(struct step_node *)node, false};
    return bsearch(&wanted, fence->participants, fence->count, sizeof wanted, compare_participants);
}

static struct step *step_at(const struct fence *fence, size_t index)
{
    return fence->participants[index].node->step;
}

/* Where the participants of the next step start. */
static size_t next_step(const struct fence *fence, size_t first)
{
    size_t end = first;
    while (end < fence->count && step_at(fence, end) == step_at(fence, first))
        end++;
    return end;
}

static void acquaint_steps(const struct fence *fence)
{
    for (size_t other = 0; other < fence->count; other = next_step(fence, other)) {
        const struct step *stranger = step_at(fence, other);
        for (size_t i = 0; i < fence->count; i++) {
            struct step *step = step_at(fence, i);
            step_node_introduce(fence->participants[i].node, stranger);
            if (fence->kind == COLLECTIVE_CONNECT && step != stranger)
                step_ids_add(&step->peers, stranger->info.id);
            else if (fence->kind == COLLECTIVE_DISCONNECT)
                step_ids_remove(&step->peers, stranger->info.id);
        }
    }
}

static void send_reply(const struct fence *fence, const struct reply *reply)
{
    const struct message answer = {STEP_REPLY, fence->call, .reply = *reply};
    uint32_t *agents = xcalloc(fence->count, sizeof *agents);
    for (size_t first = 0, end; first < fence->count; first = end) {
        end = next_step(fence, first);
        size_t count = 0;
        for (size_t i = first; i < end; i++)
            if (fence->participants[i].arrived)
                agents[count++] = fence->participants[i].node->agent;
        step_send_to(step_at(fence, first), agents, count, &answer);
    }
    free(agents);
}

/* Each agent knows where the next one listens. So one frame serves a run of agents, with the
 * address at which the ring goes on after it. */
static void order_ring(const struct fence *fence, uint32_t number)
{
    struct agents *agents = fence->all->hub->agents;
    struct message order = {AGENT_RING, fence->call,
                            .ring = {.number = number, .size = fence->size}};
    order.ring.steps = xcalloc(fence->count, sizeof *order.ring.steps);
    for (size_t i = 0; i < fence->count; i = next_step(fence, i))
        order.ring.steps[order.ring.step_count++] = step_at(fence, i)->info.id;
    struct spans members = {0};
    for (size_t i = 0; i < fence->count; i++)
        spans_add(&members, fence->participants[i].node->agent, fence->participants[i].node->agent);

    for (size_t i = 0; i < members.count; i++) {
        const struct span run = members.items[i];
        const uint32_t source = members.items[(i + 1) % members.count].first;
        order.ring.last_source = source == run.last ? "" : agents_address(agents, source);
        struct buffer payload = {0};
        message_encode(&order, &payload);
        agents_send(agents,
                    &(struct frame){AGENT_RING, run.last, run.first, run.last, bytes_of(&payload)});
        buffer_free(&payload);
    }
    spans_free(&members);
    free(order.ring.steps);
}

static void close_fence(struct fence *fence, enum reply_status status)
{
    struct fences *all = fence->all;
    if (status != REPLY_OK) {
        send_reply(fence, &(struct reply){.status = status});
    } else {
        acquaint_steps(fence);
        const uint32_t number = ++all->last_context;
        if (fence->size <= MAX_DATA_IN_TREE)
            send_reply(fence, &(struct reply){.number = number, .data = bytes_of(&fence->data)});
        else
            order_ring(fence, number);
    }
    ev_timer_stop(all->hub->loop, &fence->timeout);
    TAILQ_REMOVE(&all->open, fence, link);
    free(fence->participants);
    buffer_free(&fence->data);
    free(fence);
}

/* A node takes a reply for that of its oldest call with the number, so older ones end too. */
static void on_timeout(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct fence *expired = timer->data;
    for (struct fence *next, *fence = TAILQ_FIRST(&expired->all->open); fence != expired;
         fence = next) {
        next = TAILQ_NEXT(fence, link);
        if (fence->call == expired->call)
            close_fence(fence, REPLY_TIMED_OUT);
    }
    close_fence(expired, REPLY_TIMED_OUT);
}

/* The ranks of a step that is being ended are better left waiting than made to complain. */
static bool will_never_come(const struct step_node *node)
{
    return node->done && !exit_policy_is_doomed(node->step->command->exit);
}

static bool list_nodes_of_run(const struct hub *hub, const struct rank_run *run,
                              struct buffer *participants)
{
    const struct step *step = steps_find(hub->steps, run->step);
    const bool is_whole = run->count == ALL_RANKS;
    if (!step || step->state != STEP_IS_RUNNING ||
        (!is_whole && (uint64_t)run->first + run->count > step->plan->task_count))
        return false;

    const size_t count = is_whole ? step->plan->node_count : run->count;
    const struct step_node *previous = NULL;
    for (uint32_t i = 0; i < count; i++) {
        struct step_node *node =
            is_whole ? &step->nodes[i] : step_node_of_rank(step, run->first + i);
        if (will_never_come(node))
            return false;
        if (node != previous)
            buffer_append(participants, &(struct participant){node, false},
                          sizeof(struct participant));
        previous = node;
    }
    return true;
}

/* Returns NULL if a participant cannot come. */
static struct fence *open_fence(struct step_node *opener, const struct message *message)
{
    struct fences *all = opener->step->hub->fences;
    struct buffer list = {0};
    buffer_append(&list, &(struct participant){opener, false}, sizeof(struct participant));
    for (size_t i = 0; i < message->collective.run_count; i++) {
        if (!list_nodes_of_run(all->hub, &message->collective.runs[i], &list)) {
            buffer_free(&list);
            return NULL;
        }
    }

    struct participant *participants = (struct participant *)list.data;
    const size_t listed = list.length / sizeof *participants;
    qsort(participants, listed, sizeof *participants, compare_participants);
    size_t count = 1;
    for (size_t i = 1; i < listed; i++)
        if (participants[i].node != participants[count - 1].node)
            participants[count++] = participants[i];

    struct fence *fence = xcalloc(1, sizeof *fence);
    *fence = (struct fence){.all = all,
                            .call = message->call,
                            .kind = message->collective.kind,
                            .count = count,
                            .participants = participants};
    ev_init(&fence->timeout, on_timeout);
    fence->timeout.data = fence;
    TAILQ_INSERT_TAIL(&all->open, fence, link);
    return fence;
}

static bool misses(const struct fence *fence, const struct step_node *node)
{
    const struct participant *participant = find_participant(fence, node);
    return participant && !participant->arrived;
}

void fences_join(struct step_node *node, struct message *message)
{
    struct fences *all = node->step->hub->fences;
    const struct collective_call *call = &message->collective;
    struct fence *fence;
    TAILQ_FOREACH (fence, &all->open, link)
        if (fence->call == message->call && misses(fence, node))
            break;
    if (!fence)
        fence = open_fence(node, message);
    if (!fence) {
        step_node_reply(node, message->call, &(struct reply){.status = REPLY_UNREACHABLE});
        return;
    }

    find_participant(fence, node)->arrived = true;
    fence->size += call->size;
    if (fence->size <= MAX_DATA_IN_TREE)
        buffer_append(&fence->data, call->contribution.data, call->contribution.length);
    if (++fence->arrivals == fence->count) {
        close_fence(fence, REPLY_OK);
    } else if (call->timeout && !ev_is_active(&fence->timeout)) {
        ev_timer_set(&fence->timeout, call->timeout, 0);
        ev_timer_start(all->hub->loop, &fence->timeout);
    }
}

void fences_drop_node(struct fences *all, const struct step_node *node)
{
    for (struct fence *next, *fence = TAILQ_FIRST(&all->open); fence; fence = next) {
        next = TAILQ_NEXT(fence, link);
        if (misses(fence, node) && will_never_come(node))
            close_fence(fence, REPLY_UNREACHABLE);
    }
}

static bool involves(const struct fence *fence, const struct step *step)
{
    for (size_t i = 0; i < fence->count; i = next_step(fence, i))
        if (step_at(fence, i) == step)
            return true;
    return false;
}

void fences_drop_step(struct fences *all, const struct step *step)
{
    for (struct fence *next, *fence = TAILQ_FIRST(&all->open); fence; fence = next) {
        next = TAILQ_NEXT(fence, link);
        if (involves(fence, step))
            close_fence(fence, REPLY_UNREACHABLE);
    }
}
