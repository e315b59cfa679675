/* Silence is counted in ticks of this process, and not read from a clock. Where a suspended job
 * or a swapping node stops the client along with the hub, all that time is a single tick. */
#include "launcher/client/watchdog.h"

#include "common/memory.h"

#include <stdlib.h>

/* A job may have thousands of clients, so one that has no limit seldom asks. */
static const double PAUSE_WITHOUT_LIMIT = 30;
static const double TICK = 1;

struct watchdog {
    struct ev_loop *loop;
    const struct watchdog_handlers *handlers;
    void *owner;
    ev_timer timer;
    bool awaits_answer, has_heard;
    unsigned silence;
    unsigned limit, silence_before_limit;
};

static void wake_after(struct watchdog *watchdog, double seconds)
{
    ev_timer_stop(watchdog->loop, &watchdog->timer);
    ev_timer_set(&watchdog->timer, seconds, 0);
    ev_timer_start(watchdog->loop, &watchdog->timer);
}

static void on_timer(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct watchdog *watchdog = timer->data;
    if (watchdog->has_heard) {
        watchdog->has_heard = false;
        wake_after(watchdog, watchdog->limit ? TICK : PAUSE_WITHOUT_LIMIT);
        return;
    }
    wake_after(watchdog, TICK);
    if (!watchdog->awaits_answer) {
        watchdog->awaits_answer = true;
        watchdog->handlers->ask(watchdog->owner);
        return;
    }
    watchdog->silence++;
    const bool is_past_limit =
        watchdog->limit && watchdog->silence - watchdog->silence_before_limit >= watchdog->limit;
    watchdog->handlers->unanswered(watchdog->owner, watchdog->silence, is_past_limit);
}

void watchdog_hear(struct watchdog *watchdog)
{
    watchdog->has_heard = true;
    watchdog->awaits_answer = false;
    watchdog->silence = watchdog->silence_before_limit = 0;
}

void watchdog_set_limit(struct watchdog *watchdog, unsigned seconds)
{
    watchdog->limit = seconds;
    watchdog->silence_before_limit = watchdog->silence;
    if (seconds && !watchdog->awaits_answer) {
        watchdog->has_heard = false;
        wake_after(watchdog, TICK);
    }
}

struct watchdog *watchdog_create(struct ev_loop *loop, const struct watchdog_handlers *handlers,
                                 void *owner)
{
    struct watchdog *watchdog = xcalloc(1, sizeof *watchdog);
    *watchdog = (struct watchdog){
        .loop = loop, .handlers = handlers, .owner = owner, .awaits_answer = true};
    ev_init(&watchdog->timer, on_timer);
    ev_set_priority(&watchdog->timer, -1); /* after a stall, an answer that waits comes first */
    watchdog->timer.data = watchdog;
    ev_now_update(loop);
    wake_after(watchdog, TICK);
    return watchdog;
}

void watchdog_destroy(struct watchdog *watchdog)
{
    if (!watchdog)
        return;
    ev_timer_stop(watchdog->loop, &watchdog->timer);
    free(watchdog);
}
