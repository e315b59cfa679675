#include "placement/model/machine.h"

#include "common/limits.h"
#include "common/memory.h"
#include "placement/model/bitmap.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

struct machine *machine_create(size_t cpu_count)
{
    struct machine *machine = xcalloc(1, sizeof *machine);
    machine->cpu_count = cpu_count;
    machine->cpus = xcalloc(cpu_count, sizeof *machine->cpus);
    machine->memory_nodes = bitmap_create();
    return machine;
}

static void index_places(struct machine *machine, enum topology_level level)
{
    struct machine_places *places = &machine->places[level];
    for (size_t i = 0; i < machine->cpu_count; i++)
        places->count = MAX(places->count, (size_t)cpu_place(&machine->cpus[i], level) + 1);
    places->cpus = xcalloc(places->count, sizeof(hwloc_bitmap_t));
    for (size_t i = 0; i < machine->cpu_count; i++) {
        hwloc_bitmap_t *place = &places->cpus[cpu_place(&machine->cpus[i], level)];
        if (!*place)
            *place = bitmap_create();
        hwloc_bitmap_set(*place, machine->cpus[i].number);
    }
}

void machine_index_cpus(struct machine *machine)
{
    for (size_t i = 0; i < machine->cpu_count; i++)
        machine->number_limit = MAX(machine->number_limit, (size_t)machine->cpus[i].number + 1);
    machine->by_number = xcalloc(machine->number_limit, sizeof(const struct machine_cpu *));
    for (size_t i = 0; i < machine->cpu_count; i++)
        machine->by_number[machine->cpus[i].number] = &machine->cpus[i];
    for (enum topology_level level = 0; level < LENGTH_OF(machine->places); level++)
        index_places(machine, level);
}

void machine_index_gpus(struct machine *machine)
{
    gpu_locality_free(&machine->gpu_locality);
    gpu_locality_init(&machine->gpu_locality, machine);
}

struct machine_gpu *machine_add_gpu(struct machine *machine, enum gpu_vendor vendor)
{
    machine->gpus = xreallocarray(machine->gpus, machine->gpu_count + 1, sizeof *machine->gpus);
    struct machine_gpu *gpu = &machine->gpus[machine->gpu_count++];
    *gpu = (struct machine_gpu){.vendor = vendor, .near = bitmap_create()};
    return gpu;
}

struct machine_nic *machine_add_nic(struct machine *machine, enum nic_kind kind, const char *name,
                                    const char *interface)
{
    machine->nics = xreallocarray(machine->nics, machine->nic_count + 1, sizeof *machine->nics);
    struct machine_nic *nic = &machine->nics[machine->nic_count++];
    *nic = (struct machine_nic){.kind = kind, .name = xstrdup(name), .near = bitmap_create()};
    if (interface)
        nic->interface = xstrdup(interface);
    return nic;
}

bool is_nic_name(const char *name)
{
    for (const char *c = name; *c; c++)
        if (!isalnum((unsigned char)*c) && !strchr("_-.:", *c))
            return false;
    return *name && strlen(name) <= MAX_NIC_NAME;
}

void machine_gpus_destroy(struct machine_gpu *gpus, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        free(gpus[i].type);
        hwloc_bitmap_free(gpus[i].near);
    }
    free(gpus);
}

void machine_destroy(struct machine *machine)
{
    if (!machine)
        return;
    machine_gpus_destroy(machine->gpus, machine->gpu_count);
    for (size_t i = 0; i < machine->nic_count; i++) {
        free(machine->nics[i].name);
        free(machine->nics[i].interface);
        hwloc_bitmap_free(machine->nics[i].near);
    }
    free(machine->nics);
    hwloc_bitmap_free(machine->memory_nodes);
    gpu_locality_free(&machine->gpu_locality);
    free(machine->by_number);
    for (size_t level = 0; level < LENGTH_OF(machine->places); level++)
        bitmaps_destroy(machine->places[level].cpus, machine->places[level].count);
    free(machine->cpus);
    free(machine);
}

void machine_list_cpus(const struct machine *machine, hwloc_bitmap_t cpus)
{
    const struct machine_places *packages = &machine->places[LEVEL_PACKAGE];
    for (size_t i = 0; i < packages->count; i++)
        if (packages->cpus[i])
            hwloc_bitmap_or(cpus, cpus, packages->cpus[i]);
}

void machine_list_slow_cpus(const struct machine *machine, hwloc_bitmap_t cpus)
{
    for (size_t i = 0; i < machine->cpu_count; i++)
        if (machine->cpus[i].is_slow)
            hwloc_bitmap_set(cpus, machine->cpus[i].number);
}

size_t machine_count_cores(const struct machine *machine, hwloc_const_bitmap_t cpus)
{
    struct flat_cpuset flat;
    flat_cpuset_fill(&flat, cpus, machine->number_limit);
    size_t count = 0;
    const struct machine_cpu *counted = NULL;
    for (size_t i = 0; i < machine->cpu_count; i++) {
        const struct machine_cpu *cpu = &machine->cpus[i];
        if ((!counted || counted->core != cpu->core) && flat_cpuset_has(&flat, cpu->number)) {
            counted = cpu;
            count++;
        }
    }
    return count;
}

void machine_add_siblings(const struct machine *machine, hwloc_bitmap_t cpus)
{
    const struct machine_cpu *end = machine->cpus + machine->cpu_count;
    for (EACH_MEMBER(number, cpus)) {
        const struct machine_cpu *cpu = machine_cpu_numbered(machine, number);
        if (!cpu)
            continue;
        const struct machine_cpu *sibling = cpu;
        while (sibling > machine->cpus && sibling[-1].core == cpu->core)
            sibling--;
        for (; sibling < end && sibling->core == cpu->core; sibling++)
            if (sibling != cpu)
                hwloc_bitmap_set(cpus, sibling->number);
    }
}

size_t machine_most_threads(const struct machine *machine, hwloc_const_bitmap_t cpus)
{
    struct flat_cpuset flat;
    flat_cpuset_fill(&flat, cpus, machine->number_limit);
    size_t most = 0, threads = 0;
    for (size_t i = 0; i < machine->cpu_count; i++) {
        const struct machine_cpu *cpu = &machine->cpus[i];
        if (i > 0 && cpu->core != cpu[-1].core)
            threads = 0;
        if (flat_cpuset_has(&flat, cpu->number))
            threads++;
        most = MAX(most, threads);
    }
    return most;
}

void machine_limit_threads(const struct machine *machine, size_t threads, hwloc_bitmap_t cpus)
{
    if (threads >= MAX_CPUS)
        return;
    size_t seen = 0;
    for (size_t i = 0; i < machine->cpu_count; i++) {
        const struct machine_cpu *cpu = &machine->cpus[i];
        if (i > 0 && cpu->core != cpu[-1].core)
            seen = 0;
        if (hwloc_bitmap_isset(cpus, cpu->number) && ++seen > threads)
            hwloc_bitmap_clr(cpus, cpu->number);
    }
}

void machine_widen_to(const struct machine *machine, enum topology_level level, hwloc_bitmap_t cpus)
{
    hwloc_bitmap_t left = bitmap_copy(cpus);
    for (EACH_MEMBER(number, left)) {
        const struct machine_cpu *cpu = machine_cpu_numbered(machine, number);
        if (!cpu)
            continue;
        hwloc_const_bitmap_t place = machine->places[level].cpus[cpu_place(cpu, level)];
        hwloc_bitmap_or(cpus, cpus, place);
        hwloc_bitmap_andnot(left, left, place);
    }
    hwloc_bitmap_free(left);
}

void machine_find_surroundings(const struct machine *machine, hwloc_const_bitmap_t cpus,
                               hwloc_bitmap_t within[DISTANCE_COUNT])
{
    for (enum cpu_distance distance = INSIDE; distance < DISTANCE_COUNT; distance++)
        hwloc_bitmap_copy(within[distance], cpus);
    machine_widen_to(machine, LEVEL_L3, within[SAME_CACHE]);
    machine_widen_to(machine, LEVEL_NUMA, within[SAME_DOMAIN]);
    machine_widen_to(machine, LEVEL_PACKAGE, within[SAME_PACKAGE]);
    machine_list_cpus(machine, within[FAR_AWAY]);
    /* Where one cache spans several domains, the domain is what is near. */
    hwloc_bitmap_and(within[SAME_CACHE], within[SAME_CACHE], within[SAME_DOMAIN]);
    hwloc_bitmap_or(within[SAME_PACKAGE], within[SAME_PACKAGE], within[SAME_DOMAIN]);
}

bool gpu_is_of_type(const struct machine_gpu *gpu, const char *type)
{
    return !type || !gpu->type || strcasecmp(gpu->type, type) == 0;
}

void machine_list_local_memory(const struct machine *machine, hwloc_const_bitmap_t cpus,
                               hwloc_bitmap_t nodes)
{
    for (EACH_MEMBER(number, cpus)) {
        const struct machine_cpu *cpu = machine_cpu_numbered(machine, number);
        if (!cpu)
            continue;
        const bool has_memory = hwloc_bitmap_isset(machine->memory_nodes, cpu->numa);
        hwloc_bitmap_set(nodes, has_memory ? cpu->numa : cpu->other_memory);
    }
}

static bool find_nics_near(const struct machine *machine, hwloc_const_bitmap_t cpus,
                           hwloc_bitmap_t nics)
{
    for (unsigned nic = 0; nic < machine->nic_count; nic++)
        if (hwloc_bitmap_intersects(machine->nics[nic].near, cpus))
            hwloc_bitmap_set(nics, nic);
    return !hwloc_bitmap_iszero(nics);
}

void machine_nearest_nics(const struct machine *machine, hwloc_const_bitmap_t cpus,
                          hwloc_bitmap_t nics)
{
    hwloc_bitmap_zero(nics);
    if (machine->nic_count == 0 || find_nics_near(machine, cpus, nics))
        return;
    hwloc_bitmap_t *within = bitmaps_create(DISTANCE_COUNT);
    machine_find_surroundings(machine, cpus, within);
    for (enum cpu_distance distance = SAME_CACHE; distance < DISTANCE_COUNT; distance++)
        if (find_nics_near(machine, within[distance], nics))
            break;
    bitmaps_destroy(within, DISTANCE_COUNT);
}
