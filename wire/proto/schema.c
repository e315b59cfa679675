#include "wire/proto/schema.h"

#include "wire/proto/pack.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static size_t element_size(const struct field *field)
{
    static const size_t sizes[] = {
        [FIELD_BOOL] = sizeof(bool),
        [FIELD_INT] = sizeof(int),
        [FIELD_U32] = sizeof(uint32_t),
        [FIELD_U64] = sizeof(uint64_t),
        [FIELD_TEXT] = sizeof(char *),
        [FIELD_STRINGS] = sizeof(struct strings),
        [FIELD_BITMAP] = sizeof(hwloc_bitmap_t),
        [FIELD_BORROWED_TEXT] = sizeof(const char *),
        [FIELD_BYTES] = sizeof(struct bytes),
    };
    return field->kind == FIELD_STRUCT ? field->schema->size : sizes[field->kind];
}

/* What one field of a value holds: a single element, an array, or a list. */
struct elements {
    char *first;
    size_t count;
};

static struct elements elements_of(const struct field *field, const void *value)
{
    char *member = (char *)value + field->offset;
    if (!field->is_list)
        return (struct elements){member, MAX(field->array_length, 1)};
    struct elements list;
    memcpy(&list.first, member, sizeof list.first);
    memcpy(&list.count, (const char *)value + field->count_offset, sizeof list.count);
    return list;
}

static void set_list(const struct field *field, void *value, struct elements list)
{
    memcpy((char *)value + field->offset, &list.first, sizeof list.first);
    memcpy((char *)value + field->count_offset, &list.count, sizeof list.count);
}

static void encode_element(const struct field *field, const void *element, struct buffer *payload)
{
    switch (field->kind) {
    case FIELD_BOOL:
        pack_u32(payload, *(const bool *)element);
        break;
    case FIELD_INT:
    case FIELD_U32:
        pack_u32(payload, *(const uint32_t *)element);
        break;
    case FIELD_U64:
        pack_u64(payload, *(const uint64_t *)element);
        break;
    case FIELD_TEXT:
    case FIELD_BORROWED_TEXT:
        pack_text(payload, *(const char *const *)element);
        break;
    case FIELD_STRINGS:
        pack_strings(payload, element);
        break;
    case FIELD_BITMAP:
        pack_bitmap(payload, *(const hwloc_bitmap_t *)element);
        break;
    case FIELD_BYTES:
        pack_bytes(payload, *(const struct bytes *)element);
        break;
    case FIELD_STRUCT:
        schema_encode(field->schema, element, payload);
        break;
    }
}

void schema_encode(const struct schema *schema, const void *value, struct buffer *payload)
{
    for (size_t i = 0; i < schema->field_count; i++) {
        const struct field *field = &schema->fields[i];
        const struct elements elements = elements_of(field, value);
        if (field->is_list) {
            assert(elements.count <= UINT32_MAX);
            pack_u32(payload, (uint32_t)elements.count);
        }
        for (size_t k = 0; k < elements.count; k++)
            encode_element(field, elements.first + k * element_size(field), payload);
    }
}

static uint64_t within_bound(const struct field *field, uint64_t number, struct unpacker *reader)
{
    if (field->bound == 0 || number < field->bound)
        return number;
    reader->failed = true;
    return 0;
}

static void decode_struct(const struct schema *schema, struct unpacker *reader, void *value);

static void decode_element(const struct field *field, struct unpacker *reader, void *element)
{
    switch (field->kind) {
    case FIELD_BOOL:
        *(bool *)element = unpack_below(reader, 2);
        break;
    case FIELD_INT:
    case FIELD_U32:
        *(uint32_t *)element = (uint32_t)within_bound(field, unpack_u32(reader), reader);
        break;
    case FIELD_U64:
        *(uint64_t *)element = within_bound(field, unpack_u64(reader), reader);
        break;
    case FIELD_TEXT:
        *(char **)element = unpack_copy(reader);
        reader->failed |= field->required && !*(char **)element;
        break;
    case FIELD_STRINGS:
        unpack_strings(reader, element);
        reader->failed |= field->required && ((struct strings *)element)->count == 0;
        break;
    case FIELD_BITMAP:
        *(hwloc_bitmap_t *)element = must(hwloc_bitmap_alloc());
        unpack_bitmap(reader, *(hwloc_bitmap_t *)element);
        break;
    case FIELD_BORROWED_TEXT:
        *(const char **)element = unpack_text(reader);
        break;
    case FIELD_BYTES:
        *(struct bytes *)element = unpack_bytes(reader);
        break;
    case FIELD_STRUCT:
        decode_struct(field->schema, reader, element);
        break;
    }
}

static void decode_struct(const struct schema *schema, struct unpacker *reader, void *value)
{
    for (size_t i = 0; i < schema->field_count && !reader->failed; i++) {
        const struct field *field = &schema->fields[i];
        if (field->is_list) {
            const size_t count = unpack_count(reader);
            reader->failed |= field->required && count == 0;
            if (count > 0)
                set_list(field, value,
                         (struct elements){xcalloc(count, element_size(field)), count});
        }
        const struct elements elements = elements_of(field, value);
        for (size_t k = 0; k < elements.count && !reader->failed; k++)
            decode_element(field, reader, elements.first + k * element_size(field));
    }
    if (!reader->failed && schema->is_valid && !schema->is_valid(value))
        reader->failed = true;
}

bool schema_decode(const struct schema *schema, struct bytes payload, void *value)
{
    struct unpacker reader = {.rest = payload};
    decode_struct(schema, &reader, value);
    return !reader.failed && reader.rest.length == 0;
}

void schema_copy(const struct schema *schema, void *copy, const void *value)
{
    struct buffer payload = {0};
    schema_encode(schema, value, &payload);
    schema_decode(schema, bytes_of(&payload), copy);
    buffer_free(&payload);
}

static void free_element(const struct field *field, void *element)
{
    if (field->kind == FIELD_STRUCT) {
        schema_free(field->schema, element);
        return;
    }
    if (field->kind == FIELD_TEXT)
        free(*(char **)element);
    else if (field->kind == FIELD_STRINGS)
        strings_free(element);
    else if (field->kind == FIELD_BITMAP)
        hwloc_bitmap_free(*(hwloc_bitmap_t *)element);
    memset(element, 0, element_size(field));
}

void schema_free(const struct schema *schema, void *value)
{
    for (size_t i = 0; i < schema->field_count; i++) {
        const struct field *field = &schema->fields[i];
        const struct elements elements = elements_of(field, value);
        for (size_t k = 0; k < elements.count; k++)
            free_element(field, elements.first + k * element_size(field));
        if (field->is_list) {
            free(elements.first);
            set_list(field, value, (struct elements){0});
        }
    }
}

void schema_summarize(const struct schema *schema, const void *value, struct buffer *text)
{
    for (size_t i = 0; i < schema->field_count; i++) {
        const struct field *field = &schema->fields[i];
        const struct elements elements = elements_of(field, value);
        const void *element = elements.first;
        if (field->is_list)
            buffer_printf(text, " %s[%zu]", field->name, elements.count);
        else if (field->array_length > 0)
            continue;
        else if (field->kind == FIELD_BOOL && *(const bool *)element)
            buffer_printf(text, " %s", field->name);
        else if (field->kind == FIELD_INT)
            buffer_printf(text, " %s=%d", field->name, *(const int *)element);
        else if (field->kind == FIELD_U32)
            buffer_printf(text, " %s=%" PRIu32, field->name, *(const uint32_t *)element);
        else if (field->kind == FIELD_U64)
            buffer_printf(text, " %s=%" PRIu64, field->name, *(const uint64_t *)element);
        else if (field->kind == FIELD_BYTES)
            buffer_printf(text, " %s[%zu]", field->name, ((const struct bytes *)element)->length);
    }
}
