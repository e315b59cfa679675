/* Each start is a step of Slurm's, so there are limits. Where many agents die at once, or one dies
 * again and again, the hub falls back on starting all afresh when no step runs. */
#include "launcher/hub/agents/revival.h"

#include "common/log.h"
#include "common/memory.h"

#include <stdlib.h>

enum { MOST_AT_ONCE = 16, MOST_DEATHS_IN_A_ROW = 5 };

static const double SECONDS_TO_START = 60;
static const double SHORT_LIFE = 10; /* an agent that lives longer ends the row of deaths */

struct revival {
    ev_timer timeout; /* first; it runs from the start to the report */
    bool is_due;
    unsigned deaths_in_a_row;
    double started_at;
};

struct revivals {
    struct ev_loop *loop;
    struct bootstrap *bootstrap;
    const struct job_nodes *nodes;
    revival_failure *failed;
    void *owner;
    size_t under_way;
    struct revival *by_agent;
};

bool revivals_await(const struct revivals *all, uint32_t agent)
{
    return ev_is_active(&all->by_agent[agent].timeout);
}

void revivals_remove(struct revivals *all, uint32_t agent)
{
    struct revival *revival = &all->by_agent[agent];
    all->under_way -= revival->is_due || revivals_await(all, agent);
    revival->is_due = false;
    ev_timer_stop(all->loop, &revival->timeout);
}

void revivals_take_failure(struct revivals *all, uint32_t agent)
{
    log_debug("agent %u is not started again", agent);
    revivals_remove(all, agent);
    all->failed(all->owner, agent);
}

static void on_timeout(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct revivals *all = timer->data;
    revivals_take_failure(all, (uint32_t)((struct revival *)timer - all->by_agent));
}

struct revivals *revivals_create(struct ev_loop *loop, struct bootstrap *bootstrap,
                                 const struct job_nodes *nodes, revival_failure *failed,
                                 void *owner)
{
    struct revivals *all = xcalloc(1, sizeof *all);
    *all = (struct revivals){loop,  bootstrap,
                             nodes, failed,
                             owner, .by_agent = xcalloc(nodes->count, sizeof *all->by_agent)};
    return all;
}

void revivals_destroy(struct revivals *all)
{
    for (uint32_t agent = 0; agent < all->nodes->count; agent++)
        revivals_remove(all, agent);
    free(all->by_agent);
    free(all);
}

void revivals_add(struct revivals *all, uint32_t agent)
{
    struct revival *revival = &all->by_agent[agent];
    revivals_remove(all, agent);
    if (ev_now(all->loop) > revival->started_at + SHORT_LIFE)
        revival->deaths_in_a_row = 0;
    if (++revival->deaths_in_a_row > MOST_DEATHS_IN_A_ROW || all->under_way == MOST_AT_ONCE) {
        revivals_take_failure(all, agent);
        return;
    }
    revival->is_due = true;
    all->under_way++;
}

void revivals_start(struct revivals *all)
{
    for (uint32_t agent = 0; agent < all->nodes->count; agent++) {
        struct revival *revival = &all->by_agent[agent];
        if (!revival->is_due)
            continue;
        *revival = (struct revival){.deaths_in_a_row = revival->deaths_in_a_row,
                                    .started_at = ev_now(all->loop)};
        ev_timer_init(&revival->timeout, on_timeout, SECONDS_TO_START, SECONDS_TO_START);
        revival->timeout.data = all;
        ev_timer_start(all->loop, &revival->timeout);
        if (!bootstrap_run_on_node(all->bootstrap, all->nodes->items[agent], &(struct error){0}))
            revivals_take_failure(all, agent);
    }
}
