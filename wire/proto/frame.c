#include "wire/proto/frame.h"

#include "common/log.h"
#include "wire/proto/pack.h"

#include <assert.h>

static void append_header(struct buffer *stream, enum message_type type, const struct frame *header)
{
    pack_u32(stream, type);
    pack_u32(stream, header->id);
    pack_u32(stream, header->first);
    pack_u32(stream, header->last);
}

void frame_append(struct buffer *stream, const struct frame *frame)
{
    assert(frame->payload.length <= MAX_PAYLOAD);
    append_header(stream, frame->type, frame);
    pack_bytes(stream, frame->payload);
}

void frame_append_message(struct buffer *stream, const struct frame *header,
                          const struct message *message)
{
    append_header(stream, message->type, header);
    const size_t length_at = stream->length;
    pack_u32(stream, 0);
    const size_t start = stream->length;
    message_encode(message, stream);

    const size_t end = stream->length;
    stream->length = length_at;
    pack_u32(stream, (uint32_t)(end - start));
    stream->length = end;
}

enum frame_status frame_parse(struct bytes stream, struct frame *frame)
{
    struct unpacker reader = {.rest = stream};
    frame->type = (enum message_type)unpack_u32(&reader);
    frame->id = unpack_u32(&reader);
    frame->first = unpack_u32(&reader);
    frame->last = unpack_u32(&reader);
    frame->payload.length = unpack_u32(&reader);
    frame->payload.data = reader.rest.data;
    if (frame->payload.length > MAX_PAYLOAD)
        return FRAME_TOO_LONG;
    if (reader.failed || frame->payload.length > reader.rest.length)
        return FRAME_PARTIAL;
    return FRAME_WHOLE;
}

bool frame_next(struct bytes *stream, struct frame *frame)
{
    if (frame_parse(*stream, frame) != FRAME_WHOLE)
        return false;
    const size_t length = FRAME_HEADER_SIZE + frame->payload.length;
    *stream = (struct bytes){stream->data + length, stream->length - length};
    return true;
}

bool frame_decode(const struct frame *frame, struct message *message)
{
    if (message_decode(frame->type, frame->payload, message))
        return true;
    log_debug("cannot decode %s of %zu bytes", message_name(frame->type), frame->payload.length);
    return false;
}

void frame_log(const char *direction, const char *peer, const struct frame *frame)
{
    if (log_fd < 0)
        return;
    struct buffer fields = {0};
    if (frame->first > 0 || frame->last > 0)
        buffer_printf(&fields, " agents=%u-%u", frame->first, frame->last);
    struct message message;
    if (message_decode(frame->type, frame->payload, &message)) {
        message_summarize(&message, &fields);
        message_free(&message);
    }
    log_write("%s %s: %s id=%u%s", direction, peer, message_name(frame->type), frame->id,
              buffer_text(&fields));
    buffer_free(&fields);
}
