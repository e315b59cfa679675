#include "placement/tasks/nearest_cpus.h"

#include "common/memory.h"
#include "placement/model/bitmap.h"

_Static_assert(MAX_CPUS <= UINT16_MAX + 1, "an index of a CPU has 16 bits");

/* Adds the members of `cpus`: those from `start` on, then those before it backwards, so that a
 * task's CPUs stay in one run. */
static void add_outwards(struct nearest_cpus *nearest, const struct machine *machine, size_t start,
                         hwloc_const_bitmap_t cpus)
{
    if (hwloc_bitmap_iszero(cpus))
        return;
    for (size_t step = 0; step < machine->cpu_count; step++) {
        size_t index = start + step;
        if (index >= machine->cpu_count)
            index = machine->cpu_count - 1 - step;
        if (hwloc_bitmap_isset(cpus, machine->cpus[index].number))
            nearest->indexes[nearest->count++] = (uint16_t)index;
    }
}

static struct nearest_cpus *rank_cpus(const struct machine *machine, hwloc_const_bitmap_t region,
                                      hwloc_const_bitmap_t forbidden, hwloc_const_bitmap_t spared)
{
    struct nearest_cpus *nearest =
        xcalloc(1, sizeof *nearest + machine->cpu_count * sizeof *nearest->indexes);
    size_t start = 0;
    while (start < machine->cpu_count && !hwloc_bitmap_isset(region, machine->cpus[start].number))
        start++;
    hwloc_bitmap_t *within = bitmaps_create(DISTANCE_COUNT);
    machine_find_surroundings(machine, region, within);
    hwloc_bitmap_t done = bitmap_copy(forbidden), next = bitmap_create();
    for (enum cpu_distance distance = INSIDE; distance < DISTANCE_COUNT; distance++) {
        hwloc_bitmap_andnot(within[distance], within[distance], done);
        hwloc_bitmap_or(done, done, within[distance]);
        hwloc_bitmap_andnot(next, within[distance], spared);
        add_outwards(nearest, machine, start, next);
        hwloc_bitmap_and(next, within[distance], spared);
        add_outwards(nearest, machine, start, next);
    }
    hwloc_bitmap_free(done);
    hwloc_bitmap_free(next);
    bitmaps_destroy(within, DISTANCE_COUNT);
    return nearest;
}

const struct nearest_cpus *nearest_cpus_find(struct result_cache *cache,
                                             const struct machine *machine,
                                             hwloc_const_bitmap_t region,
                                             hwloc_const_bitmap_t forbidden,
                                             hwloc_const_bitmap_t spared)
{
    cache_key_add_pointer(cache, machine);
    cache_key_add_bitmap(cache, region);
    cache_key_add_bitmap(cache, forbidden);
    cache_key_add_bitmap(cache, spared);
    void **nearest = cache_lookup(cache);
    if (!*nearest)
        *nearest = rank_cpus(machine, region, forbidden, spared);
    return *nearest;
}
