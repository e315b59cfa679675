/* The hub decides when a collective is complete, but sees its data only if that is small in all.
 * So each contribution stays here, and only its size is sure to go up. The answer is either
 * STEP_REPLY, or AGENT_RING, from which ring.c makes the reply.
 *
 * A step server tells equal collectives apart by their order. A reply therefore waits here while
 * the ring of an earlier one with its call number still runs. */
#include "pmix_server/agent/fences.h"

#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/agent/ring.h"

#include <fcntl.h>
#include <stdlib.h>

enum fence_state { AWAITS_HUB, AWAITS_RING, AWAITS_ITS_TURN };

struct subtree_fence {
    TAILQ_ENTRY(subtree_fence) entry;
    uint32_t step;
    uint64_t call;
    enum fence_state state;
    struct buffer contribution; /* until the hub answers */
    uint32_t ring;
    uint64_t size;
    struct buffer reply; /* the payload */
    int file;            /* that goes with the reply, or -1 */
};

struct subtree_fences {
    struct agent *agent;
    char *next_address;
    struct rings *rings;
    TAILQ_HEAD(, subtree_fence) list; /* oldest first */
};

static void forget(struct subtree_fences *all, struct subtree_fence *fence)
{
    TAILQ_REMOVE(&all->list, fence, entry);
    buffer_free(&fence->contribution);
    buffer_free(&fence->reply);
    close_once(&fence->file);
    free(fence);
}

static bool is_next(const struct subtree_fences *all, const struct subtree_fence *fence)
{
    for (const struct subtree_fence *earlier = TAILQ_FIRST(&all->list); earlier != fence;
         earlier = TAILQ_NEXT(earlier, entry))
        // NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it loses track of TAILQ_REMOVE
        if (earlier->step == fence->step && earlier->call == fence->call)
            return false;
    return true;
}

static void deliver_replies(struct subtree_fences *all)
{
    for (struct subtree_fence *next, *fence = TAILQ_FIRST(&all->list); fence; fence = next) {
        next = TAILQ_NEXT(fence, entry);
        if (fence->state != AWAITS_ITS_TURN || !is_next(all, fence))
            continue;
        const struct frame frame = {
            .type = STEP_REPLY, .id = fence->step, .payload = bytes_of(&fence->reply)};
        if (fence->file >= 0)
            servers_deliver_with_file(all->agent, &frame, fence->file);
        else
            servers_deliver(all->agent, &frame);
        forget(all, fence);
    }
}

static void on_ring_finished(void *owner, uint32_t number, enum reply_status status, int fd)
{
    struct subtree_fences *all = owner;
    struct subtree_fence *fence;
    TAILQ_FOREACH (fence, &all->list, entry) {
        if (fence->state != AWAITS_RING || fence->ring != number)
            continue;
        struct reply reply = {.status = status, .number = number};
        if (status == REPLY_OK) {
            reply.shared_size = fence->size;
            fence->file = fcntl(fd, F_DUPFD_CLOEXEC, 0);
        }
        message_encode(&(struct message){STEP_REPLY, fence->call, .reply = reply}, &fence->reply);
        fence->state = AWAITS_ITS_TURN;
    }
    deliver_replies(all);
}

static void on_ring_obstructed(void *owner, uint32_t step, const char *text, bool is_final)
{
    const struct subtree_fences *all = owner;
    agent_send_up(all->agent, step,
                  &(struct message){is_final ? NODE_FAULT : NODE_NOTE, .text = {text}});
}

struct subtree_fences *fences_create(struct agent *agent, const char *next_address)
{
    static const struct ring_handlers handlers = {on_ring_finished, on_ring_obstructed};
    struct subtree_fences *all = xcalloc(1, sizeof *all);
    *all = (struct subtree_fences){.agent = agent, .next_address = xstrdup(next_address)};
    TAILQ_INIT(&all->list);
    all->rings =
        rings_create(agent->loop, &agent->secret, agent->settings.node_timeout, &handlers, all);
    return all;
}

void fences_set_next_address(struct subtree_fences *fences, const char *address)
{
    free(fences->next_address);
    fences->next_address = xstrdup(address);
}

void fences_join(struct subtree_fences *fences, uint32_t step, struct message *message)
{
    struct collective_call *collective = &message->collective;
    struct subtree_fence *fence = xcalloc(1, sizeof *fence);
    *fence = (struct subtree_fence){.step = step, .call = message->call, .file = -1};
    buffer_append(&fence->contribution, collective->contribution.data,
                  collective->contribution.length);
    TAILQ_INSERT_TAIL(&fences->list, fence, entry);

    collective->size = collective->contribution.length;
    if (collective->size > MAX_DATA_IN_TREE)
        collective->contribution = (struct bytes){0};
}

static struct subtree_fence *find_unanswered(const struct subtree_fences *all, uint32_t step,
                                             uint64_t call)
{
    struct subtree_fence *fence;
    TAILQ_FOREACH (fence, &all->list, entry)
        if (fence->state == AWAITS_HUB && fence->step == step && fence->call == call)
            break;
    return fence;
}

static bool take_reply(struct subtree_fences *all, const struct frame *frame)
{
    struct message message;
    if (TAILQ_EMPTY(&all->list) || !frame_decode(frame, &message))
        return false;
    struct subtree_fence *fence = find_unanswered(all, frame->id, message.call);
    message_free(&message);
    if (!fence)
        return false;
    buffer_append(&fence->reply, frame->payload.data, frame->payload.length);
    fence->state = AWAITS_ITS_TURN;
    deliver_replies(all);
    return true;
}

static void start_ring(struct subtree_fences *all, const struct frame *frame)
{
    struct message message;
    if (!frame_decode(frame, &message))
        return;
    const struct ring_order *order = &message.ring;
    struct bytes *own = xcalloc(order->step_count, sizeof *own);
    struct ring_plan plan = {.number = order->number,
                             .step = order->steps[0],
                             .size = order->size,
                             .source = all->agent->number == frame->id ? order->last_source
                                                                       : all->next_address,
                             .own = own};
    for (size_t i = 0; i < order->step_count; i++) {
        struct subtree_fence *fence = find_unanswered(all, order->steps[i], message.call);
        if (!fence)
            continue;
        fence->state = AWAITS_RING;
        fence->ring = order->number;
        fence->size = order->size;
        plan.step = fence->step;
        own[plan.own_count++] = bytes_of(&fence->contribution);
    }
    rings_start(all->rings, &plan);

    struct subtree_fence *fence;
    TAILQ_FOREACH (fence, &all->list, entry)
        if (fence->state == AWAITS_RING)
            buffer_free(&fence->contribution);
    free(own);
    message_free(&message);
}

static void release_step(struct subtree_fences *all, uint32_t step)
{
    for (struct subtree_fence *next, *fence = TAILQ_FIRST(&all->list); fence; fence = next) {
        next = TAILQ_NEXT(fence, entry);
        if (fence->step == step)
            forget(all, fence);
    }
    rings_release_step(all->rings, step);
}

bool fences_take_frame(struct subtree_fences *fences, const struct frame *frame)
{
    switch (frame->type) {
    case STEP_REPLY:
        return take_reply(fences, frame);
    case AGENT_RING:
        start_ring(fences, frame);
        return true;
    case STEP_RELEASE:
        release_step(fences, frame->id);
        return false;
    default:
        return false;
    }
}

void fences_take_request(struct subtree_fences *fences, struct channel *link,
                         const struct frame *frame)
{
    rings_take_request(fences->rings, link, frame);
}

void fences_abandon(struct subtree_fences *fences)
{
    for (struct subtree_fence *next, *fence = TAILQ_FIRST(&fences->list); fence; fence = next) {
        next = TAILQ_NEXT(fence, entry);
        forget(fences, fence);
    }
    rings_abandon(fences->rings);
}
