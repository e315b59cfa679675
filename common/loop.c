#include "common/loop.h"

#include <stddef.h>

/* libev wakes every minute to see whether the clock was set. Once it has had a periodic watcher,
 * it lets the kernel tell it instead. */
struct ev_loop *loop_create_quiet(void)
{
    struct ev_loop *loop = ev_loop_new(EVFLAG_NOENV);
    if (loop) {
        ev_periodic never;
        ev_periodic_init(&never, NULL, 0, 0, NULL);
        ev_periodic_start(loop, &never);
        ev_periodic_stop(loop, &never);
    }
    return loop;
}
