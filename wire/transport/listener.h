/* A TCP port that lets in only those who hold the job's secret. */
#ifndef TRANSPORT_LISTENER_H
#define TRANSPORT_LISTENER_H

#include "wire/transport/channel.h"

/* Gets a caller's link and its first frame. It now owns the link, and may close the listener. */
typedef void listener_callback(void *owner, struct channel *link, const struct frame *frame);

struct port_range {
    unsigned first, last; /* 0 for any */
};

struct listener;

/* Takes a free port of the range, on all networks or on loopback. Returns NULL with errno set. */
struct listener *listener_open(struct ev_loop *loop, struct port_range range, bool only_loopback);
unsigned listener_port(const struct listener *listener);
/* Callers wait in the kernel until this is called. */
void listener_start(struct listener *listener, const struct secret *secret,
                    listener_callback *called, void *owner);
/* Accepts NULL. */
void listener_close(struct listener *listener);

#endif
