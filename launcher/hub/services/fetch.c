#include "launcher/hub/services/fetch.h"

#include <stdlib.h>

struct fetch {
    TAILQ_ENTRY(fetch) link;
    const struct step_node *asker, *owner;
    uint64_t askers_call, own_call;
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

static void close_fetch(struct fetch *fetch, const struct reply *reply)
{
    struct hub *hub = fetch->asker->step->hub;
    step_node_reply(fetch->asker, fetch->askers_call, reply);
    ev_timer_stop(hub->loop, &fetch->timeout);
    TAILQ_REMOVE(&hub->fetches->open, fetch, link);
    free(fetch);
}

static void on_timeout(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    close_fetch(timer->data, &(struct reply){.status = REPLY_TIMED_OUT});
}

void fetches_take_call(struct step_node *asker, struct message *message)
{
    struct hub *hub = asker->step->hub;
    const struct fetch_call *call = &message->fetch;
    const struct step *step = steps_find(hub->steps, call->step);
    const struct step_node *owner = NULL;
    if (step && step->state == STEP_IS_RUNNING) {
        step_node_introduce(asker, step);
        if (call->rank < step->plan->task_count)
            owner = step_node_of_rank(step, call->rank);
    }
    if (!owner || (owner->done && !owner->joined_mpi)) {
        /* What there is to know of a step as a whole came with the introduction. */
        const bool is_answered = step && call->rank == ALL_RANKS;
        step_node_reply(asker, message->call,
                        &(struct reply){.status = is_answered ? REPLY_OK : REPLY_NOT_FOUND});
        return;
    }

    struct fetch *fetch = xcalloc(1, sizeof *fetch);
    *fetch = (struct fetch){.asker = asker,
                            .owner = owner,
                            .askers_call = message->call,
                            .own_call = ++hub->fetches->last_call};
    ev_timer_init(&fetch->timeout, on_timeout, call->timeout, 0);
    fetch->timeout.data = fetch;
    if (call->timeout)
        ev_timer_start(hub->loop, &fetch->timeout);
    TAILQ_INSERT_TAIL(&hub->fetches->open, fetch, link);
    step_node_send(owner, &(struct message){STEP_FETCH, fetch->own_call, .rank = {call->rank}});
}

void fetches_take_answer(struct step_node *owner, struct message *message)
{
    struct fetch *fetch;
    TAILQ_FOREACH (fetch, &owner->step->hub->fetches->open, link)
        if (fetch->own_call == message->call)
            break;
    const enum reply_status status = message->fetched.found ? REPLY_OK : REPLY_NOT_FOUND;
    if (fetch)
        close_fetch(fetch, &(struct reply){.status = status, .data = message->fetched.data});
}

/* A step server whose ranks never used MPI does not stay to answer. */
void fetches_drop_node(struct fetches *fetches, const struct step_node *node)
{
    for (struct fetch *next, *fetch = TAILQ_FIRST(&fetches->open); fetch; fetch = next) {
        next = TAILQ_NEXT(fetch, link);
        if (fetch->owner == node && !node->joined_mpi)
            close_fetch(fetch, &(struct reply){.status = REPLY_NOT_FOUND});
    }
}

void fetches_drop_step(struct fetches *fetches, const struct step *step)
{
    for (struct fetch *next, *fetch = TAILQ_FIRST(&fetches->open); fetch; fetch = next) {
        next = TAILQ_NEXT(fetch, link);
        if (fetch->asker->step == step || fetch->owner->step == step)
            close_fetch(fetch, &(struct reply){.status = REPLY_NOT_FOUND});
    }
}
