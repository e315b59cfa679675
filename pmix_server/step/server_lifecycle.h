/* One step on this node, from its launch to its end. */
#ifndef STEP_SERVER_LIFECYCLE_H
#define STEP_SERVER_LIFECYCLE_H

#include "pmix_server/step/server.h"

/* What a server's process lends to each of its steps. */
struct server_base {
    struct ev_loop *loop;
    struct channel *agent;
    struct worker *worker;
    struct host *host;
    uint32_t agent_number;
};

/* It takes over what `launch` holds. */
struct lifecycle *lifecycle_create(const struct server_base *base,
                                   const struct step_launch *launch);

/* These record what has happened. */
void lifecycle_take_frame(struct lifecycle *step, const struct frame *frame);
void lifecycle_take_signal(struct lifecycle *step, int number);
void lifecycle_lose_hub(struct lifecycle *step, bool agent_is_dead);

/* For after each turn of the loop. Returns whether the step is over. */
bool lifecycle_advance(struct lifecycle *step);

/* Frees a step that is over. Returns false if something of it remains: the process must exit. */
bool lifecycle_forget(struct lifecycle *step);

#endif
