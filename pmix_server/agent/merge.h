/* Holds back what a subtree's nodes all say, and sends it up as one message. */
#ifndef AGENT_MERGE_H
#define AGENT_MERGE_H

#include "wire/proto/frame.h"

#include <ev.h>

typedef void merge_sender(void *owner, const struct frame *frame);

struct merge;

/* For the agents from `first` to `last`, of which this is the first. */
struct merge *merge_create(struct ev_loop *loop, uint32_t first, uint32_t last, merge_sender *send,
                           void *owner);
/* Takes a frame on its way up. */
void merge_send(struct merge *merge, const struct frame *frame);
/* Looks at a frame on its way down, to learn whom to wait for. */
void merge_observe(struct merge *merge, const struct frame *frame);
/* Drops what is held. Accepts NULL. */
void merge_destroy(struct merge *merge);

#endif
