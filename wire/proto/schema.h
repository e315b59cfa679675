/* A schema lists the fields of a struct that travel. One encoder, one decoder and one destructor
 * serve them all, so no two sides can disagree about a layout.
 *
 * A field's C type chooses its encoding:
 *     bool, int, uint32_t, uint64_t, size_t, an enum   a big-endian number
 *     char *, struct strings, hwloc_bitmap_t           decoded into a copy; the text may be NULL
 *     const char *, struct bytes                       point into the payload; never NULL
 * A list is a pointer and a size_t that counts. A decoded list is allocated. */
#ifndef PROTO_SCHEMA_H
#define PROTO_SCHEMA_H

#include "common/buffer.h"
#include "common/memory.h"
#include "common/strings.h"

#include <hwloc.h>
#include <stddef.h>
#include <stdint.h>

enum field_kind {
    FIELD_BOOL,
    FIELD_INT,
    FIELD_U32,
    FIELD_U64,
    FIELD_TEXT,
    FIELD_STRINGS,
    FIELD_BITMAP,
    FIELD_BORROWED_TEXT,
    FIELD_BYTES,
    FIELD_STRUCT,
};

struct field {
    const char *name;
    size_t offset;
    enum field_kind kind;
    const struct schema *schema; /* of a FIELD_STRUCT */
    uint64_t bound;              /* if not 0, a number must be below it */
    bool required;               /* a text may not be NULL, nor a list empty */
    size_t array_length;         /* if not 0, the member is an array */
    bool is_list;
    size_t count_offset;
};

struct schema {
    size_t size;
    const struct field *fields;
    size_t field_count;
    bool (*is_valid)(const void *decoded); /* for what ties fields together; may be NULL */
};

// clang-format off
#define FIELD_KIND_OF(value) _Generic((value), \
    bool: FIELD_BOOL, int: FIELD_INT, uint32_t: FIELD_U32, uint64_t: FIELD_U64, \
    char *: FIELD_TEXT, struct strings: FIELD_STRINGS, hwloc_bitmap_t: FIELD_BITMAP, \
    const char *: FIELD_BORROWED_TEXT, struct bytes: FIELD_BYTES)
// clang-format on
// NOLINTBEGIN(bugprone-macro-parentheses): a member's name cannot have them
#define MEMBER_OF(tag, member) (((struct tag *)0)->member)
#define FIELD_AT(tag, member) .name = #member, .offset = offsetof(struct tag, member)
#define COUNTED_BY(tag, count)                                                                     \
    .is_list = true, .count_offset = _Generic(MEMBER_OF(tag, count), size_t                        \
                                              : offsetof(struct tag, count))

/* The start of a row, which may go on with .bound or .required. */
#define FIELD(tag, member) FIELD_AT(tag, member), .kind = FIELD_KIND_OF(MEMBER_OF(tag, member))
#define STRUCT(tag, member, inner) FIELD_AT(tag, member), .kind = FIELD_STRUCT, .schema = &inner
#define ARRAY(tag, member)                                                                         \
    FIELD_AT(tag, member), .kind = FIELD_KIND_OF(MEMBER_OF(tag, member)[0]),                       \
                           .array_length = LENGTH_OF(MEMBER_OF(tag, member))
#define STRUCT_ARRAY(tag, member, inner)                                                           \
    STRUCT(tag, member, inner), .array_length = LENGTH_OF(MEMBER_OF(tag, member))
#define LIST(tag, member, count)                                                                   \
    FIELD_AT(tag, member), .kind = FIELD_KIND_OF(MEMBER_OF(tag, member)[0]), COUNTED_BY(tag, count)
#define STRUCT_LIST(tag, member, count, inner) STRUCT(tag, member, inner), COUNTED_BY(tag, count)

/* The start of a schema whose rows are in the array TAG_fields. */
#define SCHEMA(tag)                                                                                \
    .size = sizeof(struct tag), .fields = tag##_fields, .field_count = LENGTH_OF(tag##_fields)
// NOLINTEND(bugprone-macro-parentheses)

void schema_encode(const struct schema *schema, const void *value, struct buffer *payload);
/* Fills a zeroed value from the whole payload. It must be freed even on failure. */
bool schema_decode(const struct schema *schema, struct bytes payload, void *value);
/* Fills a zeroed value. The schema must have no field that points into a payload. */
void schema_copy(const struct schema *schema, void *copy, const void *value);
/* Frees what the fields own, and zeroes them. */
void schema_free(const struct schema *schema, void *value);
/* Appends the numbers among the fields, for the log. Texts may be the environment's values. */
void schema_summarize(const struct schema *schema, const void *value, struct buffer *text);

#endif
