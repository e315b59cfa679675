/* Notices a hub that has stopped answering. Its socket stays open then, so only asking tells. */
#ifndef CLIENT_WATCHDOG_H
#define CLIENT_WATCHDOG_H

#include <ev.h>
#include <stdbool.h>

struct watchdog_handlers {
    void (*ask)(void *owner);
    /* Each second while there is no answer. It may destroy the watchdog. */
    void (*unanswered)(void *owner, unsigned seconds, bool is_past_limit);
};

struct watchdog;

/* It starts out waiting for an answer. */
struct watchdog *watchdog_create(struct ev_loop *loop, const struct watchdog_handlers *handlers,
                                 void *owner);
void watchdog_destroy(struct watchdog *watchdog);

/* Any message is an answer. */
void watchdog_hear(struct watchdog *watchdog);
/* How long a silence may last, counted from now if one has begun; 0 for ever. */
void watchdog_set_limit(struct watchdog *watchdog, unsigned seconds);

#endif
