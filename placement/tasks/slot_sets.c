#include "placement/tasks/slot_sets.h"

#include "common/memory.h"
#include "placement/model/bitmap.h"
#include "placement/nodes/result_cache.h"

struct slot_sets {
    struct result_cache bitmaps, lists;
};

struct slot_sets *slot_sets_create(void)
{
    return xcalloc(1, sizeof(struct slot_sets));
}

static void destroy_bitmap(void *set)
{
    hwloc_bitmap_free(set);
}

void slot_sets_destroy(struct slot_sets *sets)
{
    if (!sets)
        return;
    cache_free(&sets->bitmaps, destroy_bitmap);
    cache_free(&sets->lists, free);
    free(sets);
}

hwloc_bitmap_t slot_sets_bitmap(struct slot_sets *sets, hwloc_const_bitmap_t set)
{
    cache_key_add_bitmap(&sets->bitmaps, set);
    void **kept = cache_lookup(&sets->bitmaps);
    if (!*kept)
        *kept = bitmap_copy(set);
    return *kept;
}

unsigned *slot_sets_list(struct slot_sets *sets, const unsigned *list, size_t count)
{
    cache_key_add_number(&sets->lists, count);
    for (size_t i = 0; i < count; i++)
        cache_key_add_number(&sets->lists, list[i]);
    void **kept = cache_lookup(&sets->lists);
    if (!*kept) {
        unsigned *copy = xcalloc(count, sizeof *copy);
        for (size_t i = 0; i < count; i++)
            copy[i] = list[i];
        *kept = copy;
    }
    return *kept;
}
