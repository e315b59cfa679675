#include "wire/proto/spans.h"

#include "common/limits.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

static bool spans_are_valid(const void *decoded)
{
    const struct spans *set = decoded;
    for (size_t i = 0; i < set->count; i++) {
        const bool touches_previous = i > 0 && set->items[i].first <= set->items[i - 1].last + 1;
        if (touches_previous || set->items[i].first > set->items[i].last)
            return false;
    }
    return true;
}

static const struct field span_fields[] = {
    {FIELD(span, first)},
    {FIELD(span, last), .bound = MAX_TASKS},
};
static const struct schema span_schema = {SCHEMA(span)};

static const struct field spans_fields[] = {
    {STRUCT_LIST(spans, items, count, span_schema)},
};
const struct schema spans_schema = {SCHEMA(spans), .is_valid = spans_are_valid};

/* The index of the first range that does not end before `number`. */
static size_t find_from(const struct spans *set, uint32_t number)
{
    size_t low = 0, high = set->count;
    while (low < high) {
        const size_t middle = (low + high) / 2;
        if (set->items[middle].last < number)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* Puts `count` ranges in the place of those from `start` up to `end`. */
static void replace(struct spans *set, size_t start, size_t end, const struct span ranges[],
                    size_t count)
{
    const size_t behind = set->count - end;
    if (count > end - start)
        set->items = xreallocarray(set->items, start + count + behind, sizeof *set->items);
    memmove(set->items + start + count, set->items + end, behind * sizeof *set->items);
    memcpy(set->items + start, ranges, count * sizeof *set->items);
    set->count = start + count + behind;
}

void spans_add(struct spans *set, uint32_t first, uint32_t last)
{
    assert(first <= last && last < UINT32_MAX);
    const size_t start = find_from(set, first > 0 ? first - 1 : 0);
    struct span joined = {first, last};
    size_t end = start;
    for (; end < set->count && set->items[end].first <= last + 1; end++) {
        joined.first = MIN(joined.first, set->items[end].first);
        joined.last = MAX(joined.last, set->items[end].last);
    }
    replace(set, start, end, &joined, 1);
}

void spans_add_all(struct spans *set, const struct spans *more)
{
    for (size_t i = 0; i < more->count; i++)
        spans_add(set, more->items[i].first, more->items[i].last);
}

void spans_remove(struct spans *set, uint32_t first, uint32_t last)
{
    const size_t start = find_from(set, first);
    size_t end = start;
    while (end < set->count && set->items[end].first <= last)
        end++;
    if (end == start)
        return;

    struct span kept[2];
    size_t kept_count = 0;
    if (set->items[start].first < first)
        kept[kept_count++] = (struct span){set->items[start].first, first - 1};
    if (set->items[end - 1].last > last)
        kept[kept_count++] = (struct span){last + 1, set->items[end - 1].last};
    replace(set, start, end, kept, kept_count);
}

void spans_free(struct spans *set)
{
    free(set->items);
    *set = (struct spans){0};
}

bool spans_overlap(const struct spans *a, const struct spans *b)
{
    for (size_t i = 0; i < b->count; i++) {
        const size_t found = find_from(a, b->items[i].first);
        if (found < a->count && a->items[found].first <= b->items[i].last)
            return true;
    }
    return false;
}
