/* A message as it travels: a header of five numbers, which is the same in every version of the
 * protocol, and the encoded body. Agents route frames without decoding them. */
#ifndef PROTO_FRAME_H
#define PROTO_FRAME_H

#include "wire/proto/message.h"

enum { FRAME_HEADER_SIZE = 5 * sizeof(uint32_t), MAX_PAYLOAD = 1 << 30 };

struct frame {
    enum message_type type; /* as received, it may be none that this version knows */
    uint32_t id;            /* the step, the client's command, or the tunnel, as the route says */
    uint32_t first, last;   /* in the tree: the agents that it is for, or from */
    struct bytes payload;
};

enum frame_status { FRAME_WHOLE, FRAME_PARTIAL, FRAME_TOO_LONG };

void frame_append(struct buffer *stream, const struct frame *frame);
/* The same for a message, with the id and the agents of `header`. */
void frame_append_message(struct buffer *stream, const struct frame *header,
                          const struct message *message);
/* Reads the first frame of a stream, whose payload points into that. */
enum frame_status frame_parse(struct bytes stream, struct frame *frame);
/* The same, and moves the stream on. Returns false unless there was a whole frame. */
bool frame_next(struct bytes *stream, struct frame *frame);

/* Fails, leaving nothing to free, if the type is unknown or the body malformed. Parts of the
 * message may point into the frame's payload. */
bool frame_decode(const struct frame *frame, struct message *message);
/* Logs its name and numbers, as in "to hub: NODE_DONE id=3". */
void frame_log(const char *direction, const char *peer, const struct frame *frame);

#endif
