#include "placement/model/bitmap.h"

#include "common/memory.h"
#include "common/number.h"
#include "placement/model/divide.h"

#include <assert.h>

hwloc_bitmap_t bitmap_create(void)
{
    return must(hwloc_bitmap_alloc());
}

hwloc_bitmap_t bitmap_copy(hwloc_const_bitmap_t set)
{
    return must(hwloc_bitmap_dup(set));
}

size_t bitmap_size(hwloc_const_bitmap_t set)
{
    return (size_t)hwloc_bitmap_weight(set);
}

unsigned bitmap_member(hwloc_const_bitmap_t set, size_t position)
{
    int member = hwloc_bitmap_first(set);
    while (position-- > 0)
        member = hwloc_bitmap_next(set, member);
    return (unsigned)member;
}

hwloc_bitmap_t *bitmaps_create(size_t count)
{
    hwloc_bitmap_t *sets = xcalloc(count, sizeof(hwloc_bitmap_t));
    for (size_t i = 0; i < count; i++)
        sets[i] = bitmap_create();
    return sets;
}

void bitmaps_destroy(hwloc_bitmap_t *sets, size_t count)
{
    for (size_t i = 0; sets && i < count; i++)
        hwloc_bitmap_free(sets[i]);
    free(sets);
}

void flat_cpuset_fill(struct flat_cpuset *flat, hwloc_const_bitmap_t cpus, size_t limit)
{
    assert(limit <= MAX_CPUS);
    hwloc_bitmap_to_ulongs(cpus, (unsigned)divide_up(limit, BITS_PER_WORD), flat->words);
}

/* hwloc's own parser takes "0-" and "0-4000000000", and allocates for them. */
bool bitmap_scan(const char **cursor, unsigned limit, hwloc_bitmap_t set)
{
    for (;; ++*cursor) {
        uint64_t first;
        if (!number_scan(cursor, limit - 1, &first))
            return false;
        uint64_t last = first;
        if (**cursor == '-') {
            ++*cursor;
            if (!number_scan(cursor, limit - 1, &last) || last < first)
                return false;
        }
        hwloc_bitmap_set_range(set, (unsigned)first, (int)last);
        if (**cursor != ',')
            return true;
    }
}

bool bitmap_parse(const char *text, unsigned limit, hwloc_bitmap_t set)
{
    return !*text || (bitmap_scan(&text, limit, set) && !*text);
}

char *bitmap_format(hwloc_const_bitmap_t set)
{
    char *text = NULL;
    hwloc_bitmap_list_asprintf(&text, set);
    return must(text);
}
