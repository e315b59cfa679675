/* Gives each agent in a collective the contributions of all, by passing them round a ring. */
#ifndef AGENT_RING_H
#define AGENT_RING_H

#include "wire/transport/channel.h"

struct ring_handlers {
    /* Called once for a ring. With REPLY_OK, `fd` has all the data until this returns. */
    void (*finished)(void *owner, uint32_t number, enum reply_status status, int fd);
    /* The source cannot be dialled. Unless that is final, the ring goes on trying. */
    void (*obstructed)(void *owner, uint32_t step, const char *text, bool is_final);
};

struct ring_plan {
    uint32_t number;
    uint32_t step;      /* one of those on this node that take part */
    uint64_t size;      /* of all contributions */
    const char *source; /* the address of the agent to take from; "" if this one is alone */
    size_t own_count;
    const struct bytes *own; /* this node's contributions */
};

struct rings;

struct rings *rings_create(struct ev_loop *loop, const struct secret *secret, uint32_t node_timeout,
                           const struct ring_handlers *handlers, void *owner);
/* Calls no handler before it returns. */
void rings_start(struct rings *rings, const struct ring_plan *plan);
/* Takes a link whose first frame is RING_REQUEST. */
void rings_take_request(struct rings *rings, struct channel *link, const struct frame *frame);
/* The step is over, so its rings need not wait for ever to be asked for their data. */
void rings_release_step(struct rings *rings, uint32_t step);
/* Drops all, and calls no handler. */
void rings_abandon(struct rings *rings);

#endif
