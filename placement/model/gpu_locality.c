#include "placement/model/gpu_locality.h"

#include "common/memory.h"
#include "placement/model/bitmap.h"
#include "placement/nodes/capacity.h"

/* Numbers the cores or caches of `cpus` from 0. Those numbered from `first` to before `end` are
 * added to `chosen`. Returns how many there are. */
static size_t choose_pieces(const struct machine *machine, hwloc_const_bitmap_t cpus, bool caches,
                            size_t first, size_t end, hwloc_bitmap_t chosen)
{
    size_t count = 0;
    const struct machine_cpu *last = NULL;
    for (size_t i = 0; i < machine->cpu_count; i++) {
        const struct machine_cpu *cpu = &machine->cpus[i];
        if (!hwloc_bitmap_isset(cpus, cpu->number))
            continue;
        count += !last || (caches ? cpu->l3 != last->l3 : cpu->core != last->core);
        last = cpu;
        if (count > first && count <= end)
            hwloc_bitmap_set(chosen, cpu->number);
    }
    return count;
}

static void find_home(const struct machine *machine, size_t gpu, hwloc_bitmap_t home)
{
    hwloc_const_bitmap_t near = machine->gpus[gpu].near;
    size_t turn = 0, peers = 1;
    for (size_t other = 0; other < machine->gpu_count; other++)
        if (other != gpu && hwloc_bitmap_isequal(near, machine->gpus[other].near)) {
            peers++;
            turn += other < gpu;
        }
    /* Whole caches, unless that gives one GPU twice as many as another. */
    const size_t caches = choose_pieces(machine, near, true, 0, 0, home);
    const bool by_cache = caches % peers == 0 || caches > 2 * peers;
    const size_t pieces = by_cache ? caches : machine_count_cores(machine, near);
    if (pieces < peers)
        choose_pieces(machine, near, by_cache, turn * pieces / peers, turn * pieces / peers + 1,
                      home);
    else
        choose_pieces(machine, near, by_cache, (turn * pieces + peers - 1) / peers,
                      ((turn + 1) * pieces + peers - 1) / peers, home);
}

void homes_init(struct homes *homes, const struct machine *machine)
{
    homes->count = machine->gpu_count;
    homes->cpus = bitmaps_create(homes->count);
    homes->start = xcalloc(homes->count, sizeof *homes->start);
    for (size_t gpu = 0; gpu < homes->count; gpu++) {
        find_home(machine, gpu, homes->cpus[gpu]);
        size_t *start = &homes->start[gpu];
        while (*start + 1 < machine->cpu_count &&
               !hwloc_bitmap_isset(homes->cpus[gpu], machine->cpus[*start].number))
            ++*start;
    }
}

void homes_free(struct homes *homes)
{
    bitmaps_destroy(homes->cpus, homes->count);
    free(homes->start);
}

unsigned *homes_sort(const struct homes *homes, hwloc_const_bitmap_t gpus)
{
    unsigned *sorted = xcalloc(bitmap_size(gpus), sizeof *sorted);
    size_t count = 0;
    for (EACH_MEMBER(gpu, gpus)) {
        size_t place = count++;
        for (; place > 0 && homes->start[sorted[place - 1]] > homes->start[gpu]; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = (unsigned)gpu;
    }
    return sorted;
}

void join_homes(const hwloc_bitmap_t *homes, hwloc_const_bitmap_t gpus, hwloc_bitmap_t cpus)
{
    for (EACH_MEMBER(gpu, gpus))
        hwloc_bitmap_or(cpus, cpus, homes[gpu]);
}

void widen_to(const struct machine *machine, enum level level, hwloc_bitmap_t cpus)
{
    hwloc_bitmap_t places = bitmap_create();
    for (size_t i = 0; i < machine->cpu_count; i++)
        if (hwloc_bitmap_isset(cpus, machine->cpus[i].number))
            hwloc_bitmap_set(places, cpu_place(&machine->cpus[i], level));
    for (size_t i = 0; i < machine->cpu_count; i++)
        if (hwloc_bitmap_isset(places, cpu_place(&machine->cpus[i], level)))
            hwloc_bitmap_set(cpus, machine->cpus[i].number);
    hwloc_bitmap_free(places);
}

void find_surroundings(const struct machine *machine, hwloc_const_bitmap_t cpus,
                       hwloc_bitmap_t within[DISTANCE_COUNT])
{
    for (enum distance distance = INSIDE; distance < DISTANCE_COUNT; distance++)
        hwloc_bitmap_copy(within[distance], cpus);
    widen_to(machine, LEVEL_L3, within[SAME_CACHE]);
    widen_to(machine, LEVEL_NUMA, within[SAME_DOMAIN]);
    widen_to(machine, LEVEL_PACKAGE, within[SAME_PACKAGE]);
    machine_list_cpus(machine, within[FAR_AWAY]);
    /* Where one cache spans several domains, the domain is what is near. */
    hwloc_bitmap_and(within[SAME_CACHE], within[SAME_CACHE], within[SAME_DOMAIN]);
    hwloc_bitmap_or(within[SAME_PACKAGE], within[SAME_PACKAGE], within[SAME_DOMAIN]);
}
