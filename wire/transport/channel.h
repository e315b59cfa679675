/* Frames over a stream socket, without ever blocking. A channel always reads: what bounds its
 * buffers is the credit that each step's streams have, so one step never stalls another. */
#ifndef TRANSPORT_CHANNEL_H
#define TRANSPORT_CHANNEL_H

#include "wire/proto/frame.h"
#include "wire/transport/cipher.h"

#include <ev.h>

/* Both run from the loop, never from inside a call below, and may destroy the channel. */
struct channel_handlers {
    void (*received)(void *owner, const struct frame *frame);
    /* `cause` is an errno value, or 0 if the peer closed. Nothing follows. */
    void (*closed)(void *owner, int cause);
};

struct traffic {
    uint64_t frames;
    uint64_t bytes;
};

struct channel;

/* The channel owns `fd`, which may still be connecting. `peer` names it in the log. */
struct channel *channel_create(struct ev_loop *loop, int fd, const char *peer,
                               const struct channel_handlers *handlers, void *owner);
void channel_hand_over(struct channel *channel, const char *peer,
                       const struct channel_handlers *handlers, void *owner);
/* Call this before anything is sent or received. */
void channel_encrypt(struct channel *channel, const struct secret *secret, enum role role);
bool channel_is_greeted(const struct channel *channel);
/* For socket options only. */
int channel_socket(const struct channel *channel);
void channel_destroy(struct channel *channel);

/* Queues a frame. All that one turn of the loop queued leaves in one write. */
void channel_send(struct channel *channel, const struct frame *frame);
/* The same for a message, with the id and the agents of `header`. */
void channel_send_message(struct channel *channel, const struct frame *header,
                          const struct message *message);
/* Sends a copy of the descriptor along with the frame. That takes a Unix socket. */
void channel_send_with_file(struct channel *channel, const struct frame *frame, int fd);
/* What came with the frame that is being handed over, or -1. It is closed afterwards. */
int channel_received_file(const struct channel *channel);
/* The bytes that are queued, and that the kernel has not yet taken. */
size_t channel_backlog(const struct channel *channel);
/* Has the loop call `drained` with the owner whenever a backlog has gone. It may only send. */
void channel_on_drained(struct channel *channel, void (*drained)(void *owner));
/* Writes what is queued now, waiting at most `seconds` for room. */
void channel_flush(struct channel *channel, double seconds);

/* What has been sent and received, together. */
struct traffic channel_traffic(const struct channel *channel);

#endif
