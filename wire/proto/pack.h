/* The encoding of payloads: big-endian numbers, and bytes that follow their length. Only this
 * folder uses it: everything else has schemas. */
#ifndef PROTO_PACK_H
#define PROTO_PACK_H

#include "common/buffer.h"
#include "common/strings.h"

#include <hwloc.h>
#include <stdint.h>

void pack_u32(struct buffer *buffer, uint32_t number);
void pack_u64(struct buffer *buffer, uint64_t number);
void pack_bytes(struct buffer *buffer, struct bytes bytes);
void pack_text(struct buffer *buffer, const char *text); /* may be NULL */
void pack_strings(struct buffer *buffer, const struct strings *strings);
void pack_bitmap(struct buffer *buffer, hwloc_const_bitmap_t bitmap);

/* Reading past the end, or a value out of range, sets `failed` and yields zeros from then on.
 * So a caller reads everything and checks once. */
struct unpacker {
    struct bytes rest;
    bool failed;
};

uint32_t unpack_u32(struct unpacker *reader);
uint64_t unpack_u64(struct unpacker *reader);
/* A number that must be less than `bound`: an index, or a member of an enum. */
uint32_t unpack_below(struct unpacker *reader, size_t bound);
/* The length of a list, which cannot exceed what the rest of the payload has room for. */
size_t unpack_count(struct unpacker *reader);
/* These point into the payload. unpack_text never returns NULL. */
struct bytes unpack_bytes(struct unpacker *reader);
const char *unpack_text(struct unpacker *reader);
/* A copy that the caller frees, or NULL if NULL was packed. */
char *unpack_copy(struct unpacker *reader);
void unpack_strings(struct unpacker *reader, struct strings *strings);
void unpack_bitmap(struct unpacker *reader, hwloc_bitmap_t bitmap);

#endif
