#include "wire/proto/pack.h"

#include "common/limits.h"
#include "common/memory.h"

#include <endian.h>
#include <string.h>

void pack_u32(struct buffer *buffer, uint32_t number)
{
    const uint32_t encoded = htobe32(number);
    buffer_append(buffer, &encoded, sizeof encoded);
}

void pack_u64(struct buffer *buffer, uint64_t number)
{
    pack_u32(buffer, (uint32_t)(number >> 32));
    pack_u32(buffer, (uint32_t)number);
}

void pack_bytes(struct buffer *buffer, struct bytes bytes)
{
    pack_u32(buffer, (uint32_t)bytes.length);
    buffer_append(buffer, bytes.data, bytes.length);
}

void pack_text(struct buffer *buffer, const char *text)
{
    pack_bytes(buffer, (struct bytes){text, text ? strlen(text) + 1 : 0});
}

void pack_strings(struct buffer *buffer, const struct strings *strings)
{
    pack_u32(buffer, (uint32_t)strings->count);
    for (size_t i = 0; i < strings->count; i++)
        pack_text(buffer, strings->items[i]);
}

/* Each run of set bits is its length and its start. A length of 0 ends them. */
void pack_bitmap(struct buffer *buffer, hwloc_const_bitmap_t bitmap)
{
    for (int first = bitmap ? hwloc_bitmap_first(bitmap) : -1; first >= 0;) {
        const int end = hwloc_bitmap_next_unset(bitmap, first);
        pack_u32(buffer, (uint32_t)(end - first));
        pack_u32(buffer, (uint32_t)first);
        first = hwloc_bitmap_next(bitmap, end);
    }
    pack_u32(buffer, 0);
}

static struct bytes take(struct unpacker *reader, size_t length)
{
    reader->failed |= length > reader->rest.length;
    if (reader->failed || length == 0)
        return (struct bytes){0};
    const struct bytes taken = {reader->rest.data, length};
    reader->rest.data += length;
    reader->rest.length -= length;
    return taken;
}

uint32_t unpack_u32(struct unpacker *reader)
{
    uint32_t encoded = 0;
    const struct bytes taken = take(reader, sizeof encoded);
    if (taken.data)
        memcpy(&encoded, taken.data, sizeof encoded);
    return be32toh(encoded);
}

uint64_t unpack_u64(struct unpacker *reader)
{
    const uint64_t high = unpack_u32(reader);
    return high << 32 | unpack_u32(reader);
}

uint32_t unpack_below(struct unpacker *reader, size_t bound)
{
    const uint32_t number = unpack_u32(reader);
    reader->failed |= number >= bound;
    return reader->failed ? 0 : number;
}

size_t unpack_count(struct unpacker *reader)
{
    const uint32_t count = unpack_u32(reader);
    reader->failed |= count > reader->rest.length / sizeof(uint32_t);
    return reader->failed ? 0 : count;
}

struct bytes unpack_bytes(struct unpacker *reader)
{
    return take(reader, unpack_u32(reader));
}

static const char *unpack_text_or_null(struct unpacker *reader)
{
    const struct bytes bytes = unpack_bytes(reader);
    reader->failed |= bytes.data && bytes.data[bytes.length - 1] != '\0';
    return reader->failed ? NULL : bytes.data;
}

const char *unpack_text(struct unpacker *reader)
{
    const char *text = unpack_text_or_null(reader);
    return text ? text : "";
}

char *unpack_copy(struct unpacker *reader)
{
    const char *text = unpack_text_or_null(reader);
    return text ? xstrdup(text) : NULL;
}

void unpack_strings(struct unpacker *reader, struct strings *strings)
{
    for (size_t left = unpack_count(reader); left > 0 && !reader->failed; left--)
        strings_add(strings, unpack_text(reader));
}

void unpack_bitmap(struct unpacker *reader, hwloc_bitmap_t bitmap)
{
    hwloc_bitmap_zero(bitmap);
    for (uint32_t length; (length = unpack_below(reader, MAX_CPUS + 1)) > 0;) {
        const uint32_t first = unpack_below(reader, MAX_CPUS - length + 1);
        hwloc_bitmap_set_range(bitmap, first, (int)(first + length - 1));
    }
}
