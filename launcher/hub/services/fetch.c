#include "launcher/hub/services/fetch.h"

#include <stdlib.h>

struct fetch {
    TAILQ_ENTRY(fetch) link;
    const struct step_node *asker;
    const struct step *asked;
    uint64_t askers_call, own_call;
    hwloc_bitmap_t awaited; /* agents */
    bool is_found;
    struct buffer data;
    ev_timer timeout;
};

struct fetches {
    struct hub *hub;
    TAILQ_HEAD(, fetch) open; /* oldest first, which is how most are answered */
    uint64_t last_call;
};

struct fetches *fetches_create(struct hub *hub)
{
    struct fetches *fetches = xcalloc(1, sizeof *fetches);
    fetches->hub = hub;
    TAILQ_INIT(&fetches->open);
    return fetches;
}

static void close_fetch(struct fetch *fetch, enum reply_status status)
{
    struct hub *hub = fetch->asker->step->hub;
    step_node_reply(fetch->asker, fetch->askers_call,
                    &(struct reply){.status = status, .data = bytes_of(&fetch->data)});
    ev_timer_stop(hub->loop, &fetch->timeout);
    TAILQ_REMOVE(&hub->fetches->open, fetch, link);
    hwloc_bitmap_free(fetch->awaited);
    buffer_free(&fetch->data);
    free(fetch);
}

static void close_if_answered(struct fetch *fetch)
{
    if (hwloc_bitmap_iszero(fetch->awaited))
        close_fetch(fetch, fetch->is_found ? REPLY_OK : REPLY_NOT_FOUND);
}

static void on_timeout(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    close_fetch(timer->data, REPLY_TIMED_OUT);
}

/* A step server whose ranks never used MPI does not stay to answer, nor does one that is lost. */
static bool can_answer(const struct step_node *node)
{
    return !node->done || node->joined_mpi;
}

static void ask_nodes(struct fetch *fetch, struct step *step, const struct fetch_call *call)
{
    const bool asks_all = call->rank == ALL_RANKS;
    const size_t node_count = asks_all ? step->plan->node_count : 1;
    uint32_t *agents = xcalloc(node_count, sizeof *agents);
    size_t count = 0;
    for (size_t i = 0; i < node_count; i++) {
        const struct step_node *node = asks_all ? step_node_of_agent(step, step->agents[i])
                                                : step_node_of_rank(step, call->rank);
        if (can_answer(node)) {
            agents[count++] = node->agent;
            hwloc_bitmap_set(fetch->awaited, node->agent);
        }
    }
    step_send_to(step, agents, count,
                 &(struct message){STEP_FETCH, fetch->own_call, .fetch = *call});
    free(agents);
}

void fetches_take_call(struct step_node *asker, struct message *message)
{
    struct hub *hub = asker->step->hub;
    const struct fetch_call *call = &message->fetch;
    struct step *step = steps_find(hub->steps, call->step);
    if (!step || step->state != STEP_IS_RUNNING ||
        (call->rank != ALL_RANKS && call->rank >= step->plan->task_count)) {
        step_node_reply(asker, message->call, &(struct reply){.status = REPLY_NOT_FOUND});
        return;
    }
    step_node_introduce(asker, step);
    /* What there is to know of a step as a whole came with the introduction. */
    if (call->kind == FETCH_MODEX && call->rank == ALL_RANKS) {
        step_node_reply(asker, message->call, &(struct reply){.status = REPLY_OK});
        return;
    }

    struct fetch *fetch = xcalloc(1, sizeof *fetch);
    *fetch = (struct fetch){.asker = asker,
                            .asked = step,
                            .askers_call = message->call,
                            .own_call = ++hub->fetches->last_call,
                            .awaited = must(hwloc_bitmap_alloc())};
    ev_timer_init(&fetch->timeout, on_timeout, call->timeout, 0);
    fetch->timeout.data = fetch;
    if (call->timeout)
        ev_timer_start(hub->loop, &fetch->timeout);
    TAILQ_INSERT_TAIL(&hub->fetches->open, fetch, link);
    ask_nodes(fetch, step, call);
    close_if_answered(fetch);
}

void fetches_take_answer(struct step_node *node, struct message *message)
{
    struct fetch *fetch;
    TAILQ_FOREACH (fetch, &node->step->hub->fetches->open, link)
        if (fetch->own_call == message->call)
            break;
    if (!fetch || !hwloc_bitmap_isset(fetch->awaited, node->agent))
        return;
    hwloc_bitmap_clr(fetch->awaited, node->agent);
    fetch->is_found |= message->fetched.found;
    buffer_append(&fetch->data, message->fetched.data.data, message->fetched.data.length);
    close_if_answered(fetch);
}

void fetches_drop_node(struct fetches *fetches, const struct step_node *node)
{
    for (struct fetch *next, *fetch = TAILQ_FIRST(&fetches->open); fetch; fetch = next) {
        next = TAILQ_NEXT(fetch, link);
        if (fetch->asked == node->step && !can_answer(node)) {
            hwloc_bitmap_clr(fetch->awaited, node->agent);
            close_if_answered(fetch);
        }
    }
}

/* A signal may end its step before the last node has answered. */
void fetches_drop_step(struct fetches *fetches, const struct step *step)
{
    for (struct fetch *next, *fetch = TAILQ_FIRST(&fetches->open); fetch; fetch = next) {
        next = TAILQ_NEXT(fetch, link);
        if (fetch->asker->step == step || fetch->asked == step)
            close_fetch(fetch, fetch->is_found ? REPLY_OK : REPLY_NOT_FOUND);
    }
}
