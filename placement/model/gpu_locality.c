#include "placement/model/gpu_locality.h"

#include "common/memory.h"
#include "placement/model/bitmap.h"
#include "placement/model/divide.h"
#include "placement/model/machine.h"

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
        const bool same_piece = last && (caches ? cpu->l3 == last->l3 : cpu->core == last->core);
        if (!same_piece)
            count++;
        last = cpu;
        if (count > first && count <= end)
            hwloc_bitmap_set(chosen, cpu->number);
    }
    return count;
}

static void find_local_cpus(const struct machine *machine, size_t gpu, hwloc_bitmap_t local)
{
    hwloc_const_bitmap_t near = machine->gpus[gpu].near;
    size_t turn = 0, peers = 1;
    for (size_t other = 0; other < machine->gpu_count; other++)
        if (other != gpu && hwloc_bitmap_isequal(near, machine->gpus[other].near)) {
            peers++;
            if (other < gpu)
                turn++;
        }
    /* Whole caches, unless that gives one GPU twice as many as another. */
    const size_t caches = choose_pieces(machine, near, true, 0, 0, local);
    const bool by_cache = caches % peers == 0 || caches > 2 * peers;
    const size_t pieces = by_cache ? caches : machine_count_cores(machine, near);
    size_t first = divide_up(turn * pieces, peers);
    size_t end = divide_up((turn + 1) * pieces, peers);
    if (pieces < peers) { /* neighbouring GPUs share a core */
        first = turn * pieces / peers;
        end = first + 1;
    }
    choose_pieces(machine, near, by_cache, first, end, local);
}

void gpu_locality_init(struct gpu_locality *locality, const struct machine *machine)
{
    locality->count = machine->gpu_count;
    locality->cpus = bitmaps_create(locality->count);
    locality->start = xcalloc(locality->count, sizeof *locality->start);
    for (size_t gpu = 0; gpu < locality->count; gpu++) {
        find_local_cpus(machine, gpu, locality->cpus[gpu]);
        size_t *start = &locality->start[gpu];
        while (*start + 1 < machine->cpu_count &&
               !hwloc_bitmap_isset(locality->cpus[gpu], machine->cpus[*start].number))
            ++*start;
    }
}

void gpu_locality_free(struct gpu_locality *locality)
{
    bitmaps_destroy(locality->cpus, locality->count);
    free(locality->start);
}

unsigned *gpu_locality_sort(const struct gpu_locality *locality, hwloc_const_bitmap_t gpus)
{
    unsigned *sorted = xcalloc(bitmap_size(gpus), sizeof *sorted);
    size_t count = 0;
    for (EACH_MEMBER(gpu, gpus)) {
        size_t place = count++;
        for (; place > 0 && locality->start[sorted[place - 1]] > locality->start[gpu]; place--)
            sorted[place] = sorted[place - 1];
        sorted[place] = (unsigned)gpu;
    }
    return sorted;
}

void add_cpus_of_gpus(const hwloc_bitmap_t *cpus_of_gpu, hwloc_const_bitmap_t gpus,
                      hwloc_bitmap_t cpus)
{
    for (EACH_MEMBER(gpu, gpus))
        hwloc_bitmap_or(cpus, cpus, cpus_of_gpu[gpu]);
}
