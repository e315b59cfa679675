/* Reduces an hwloc topology to the few facts that placement uses. */
#include "placement/model/machine.h"

#include "common/limits.h"
#include "common/memory.h"
#include "common/number.h"
#include "placement/model/bitmap.h"
#include "placement/model/hwloc_devices.h"

#include <string.h>

void machine_prepare_topology(hwloc_topology_t topology, bool with_devices)
{
    hwloc_topology_set_flags(topology, hwloc_topology_get_flags(topology) |
                                           HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    /* Older versions do not count accelerators, PCI class 1200, among the important devices. */
    if (with_devices) {
        hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
        hwloc_topology_set_type_filter(topology, HWLOC_OBJ_OS_DEVICE,
                                       HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
        /* Ranks get the same topology, and Open MPI looks there for the NIC on a GPU's switch. */
        hwloc_topology_set_type_filter(topology, HWLOC_OBJ_BRIDGE,
                                       HWLOC_TYPE_FILTER_KEEP_IMPORTANT);
    }
}

/* Numbers the objects of one level as a walk over the CPUs meets them. */
struct object_numbering {
    hwloc_obj_t current;
    unsigned count;
};

static unsigned number_of(struct object_numbering *numbering, hwloc_obj_t object)
{
    if (object != numbering->current)
        numbering->count++;
    numbering->current = object;
    return numbering->count - 1;
}

/* Virtual and older machines lack whole levels. */
static hwloc_obj_t ancestor_or(hwloc_topology_t topology, hwloc_obj_t cpu, hwloc_obj_type_t type,
                               hwloc_obj_t substitute)
{
    hwloc_obj_t ancestor = hwloc_get_ancestor_obj_by_type(topology, type, cpu);
    return ancestor ? ancestor : substitute;
}

/* Where there are several, as with high-bandwidth memory, hwloc lists the ordinary one first. */
static unsigned domain_of(hwloc_obj_t cpu)
{
    hwloc_obj_t object = cpu;
    while (object && !object->memory_first_child)
        object = object->parent;
    while (object && object->type != HWLOC_OBJ_NUMANODE)
        object = object->memory_first_child;
    if (object)
        return object->os_index;
    /* A topology that was made inside a cpuset may know no more of the domain than its number. */
    return (unsigned)MAX(hwloc_bitmap_first(cpu->complete_nodeset), 0);
}

static hwloc_obj_t next_domain(hwloc_topology_t topology, hwloc_obj_t previous)
{
    return hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, previous);
}

/* Those that may be used and are not empty. A model of a machine may give no sizes at all. */
static void list_memory_nodes(hwloc_topology_t topology, hwloc_bitmap_t nodes)
{
    const bool has_sizes = hwloc_get_root_obj(topology)->total_memory > 0;
    for (hwloc_obj_t node = next_domain(topology, NULL); node; node = next_domain(topology, node))
        if (node->os_index < MAX_CPUS && (!has_sizes || node->attr->numanode.local_memory > 0))
            hwloc_bitmap_set(nodes, node->os_index);
    if (hwloc_bitmap_intersects(nodes, hwloc_topology_get_allowed_nodeset(topology)))
        hwloc_bitmap_and(nodes, nodes, hwloc_topology_get_allowed_nodeset(topology));
}

/* The firmware's figure, or 0 where there is none. */
static uint64_t latency_between(hwloc_topology_t topology, unsigned from, unsigned to)
{
    hwloc_obj_t one = hwloc_get_numanode_obj_by_os_index(topology, from);
    hwloc_obj_t other = hwloc_get_numanode_obj_by_os_index(topology, to);
    struct hwloc_distances_s *matrix;
    unsigned count = 1;
    if (!one || !other ||
        hwloc_distances_get_by_type(topology, HWLOC_OBJ_NUMANODE, &count, &matrix,
                                    HWLOC_DISTANCES_KIND_MEANS_LATENCY, 0) < 0 ||
        count == 0)
        return 0;
    hwloc_uint64_t there = 0, back = 0;
    hwloc_distances_obj_pair_values(matrix, one, other, &there, &back);
    hwloc_distances_release(topology, matrix);
    return there;
}

/* By latency; between equals by how far up the tree the two meet, and then by their numbers. */
static unsigned nearest_memory(hwloc_topology_t topology, hwloc_obj_t cpu, unsigned domain,
                               hwloc_const_bitmap_t nodes)
{
    unsigned nearest = 0;
    uint64_t lowest = UINT64_MAX;
    for (EACH_MEMBER(node, nodes)) {
        uint64_t levels = 0;
        for (hwloc_obj_t above = cpu; above && !hwloc_bitmap_isset(above->nodeset, (unsigned)node);
             above = above->parent)
            levels++;
        const uint64_t latency = latency_between(topology, domain, (unsigned)node);
        const uint64_t cost = latency << 32 | levels << 16 | (uint64_t)abs(node - (int)domain);
        if (cost < lowest) {
            lowest = cost;
            nearest = (unsigned)node;
        }
    }
    return nearest;
}

static void describe_memory(struct machine *machine, hwloc_topology_t topology)
{
    list_memory_nodes(topology, machine->memory_nodes);
    if (hwloc_bitmap_iszero(machine->memory_nodes))
        hwloc_bitmap_set(machine->memory_nodes, machine->cpus[0].numa);
    for (unsigned i = 0; i < machine->cpu_count; i++) {
        struct machine_cpu *cpu = &machine->cpus[i];
        if (hwloc_bitmap_isset(machine->memory_nodes, cpu->numa))
            continue;
        if (i > 0 && cpu[-1].numa == cpu->numa)
            cpu->other_memory = cpu[-1].other_memory;
        else
            cpu->other_memory =
                nearest_memory(topology, hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, i),
                               cpu->numa, machine->memory_nodes);
    }
}

#if HWLOC_API_VERSION >= 0x20400 /* which brought kinds of CPU */
/* A property of one of hwloc's kinds of CPU, or "". */
static const char *kind_info(hwloc_topology_t topology, int kind, const char *name)
{
    unsigned count = 0;
    struct hwloc_info_s *infos = NULL;
    hwloc_cpukinds_get_info(topology, (unsigned)kind, NULL, NULL, &count, &infos, 0);
    for (unsigned i = 0; i < count; i++)
        if (strcmp(infos[i].name, name) == 0)
            return infos[i].value;
    return "";
}

static uint64_t top_frequency(hwloc_topology_t topology, int kind)
{
    uint64_t megahertz = 0;
    number_parse(kind_info(topology, kind, "FrequencyMaxMHz"), UINT32_MAX, &megahertz);
    return megahertz;
}

/* hwloc also makes a kind of the few cores that boost a little higher, which is not what is meant.
 */
static void mark_slow_cpus(struct machine *machine, hwloc_topology_t topology)
{
    enum { SLOW_PERCENT = 80 };
    const int kind_count = hwloc_cpukinds_get_nr(topology, 0);
    if (kind_count < 2)
        return;
    uint64_t fastest = 0;
    for (int kind = 0; kind < kind_count; kind++)
        fastest = MAX(fastest, top_frequency(topology, kind));
    hwloc_bitmap_t cpus = bitmap_create();
    for (int kind = 0; kind < kind_count; kind++) {
        const uint64_t frequency = top_frequency(topology, kind);
        const bool is_atom = strcmp(kind_info(topology, kind, "CoreType"), "IntelAtom") == 0;
        if (!is_atom && !(frequency && 100 * frequency < SLOW_PERCENT * fastest))
            continue;
        hwloc_cpukinds_get_info(topology, (unsigned)kind, cpus, NULL, NULL, NULL, 0);
        for (size_t i = 0; i < machine->cpu_count; i++)
            if (hwloc_bitmap_isset(cpus, machine->cpus[i].number))
                machine->cpus[i].is_slow = true;
    }
    hwloc_bitmap_free(cpus);
}
#endif

static bool describe_cpus(struct machine *machine, hwloc_topology_t topology, struct error *error)
{
    struct object_numbering cores = {0}, caches = {0}, packages = {0};
    hwloc_obj_t root = hwloc_get_root_obj(topology);
    for (unsigned i = 0; i < machine->cpu_count; i++) {
        hwloc_obj_t cpu = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, i);
        hwloc_obj_t package = ancestor_or(topology, cpu, HWLOC_OBJ_PACKAGE, root);
        machine->cpus[i] = (struct machine_cpu){
            .number = cpu->os_index,
            .core = number_of(&cores, ancestor_or(topology, cpu, HWLOC_OBJ_CORE, cpu)),
            .l3 = number_of(&caches, ancestor_or(topology, cpu, HWLOC_OBJ_L3CACHE, package)),
            .package = number_of(&packages, package),
            .numa = domain_of(cpu),
        };
        if (cpu->os_index >= MAX_CPUS || machine->cpus[i].numa >= MAX_CPUS)
            return fail(error, "the topology numbers a CPU or NUMA node past the limit of %d",
                        MAX_CPUS - 1);
    }
    describe_memory(machine, topology);
#if HWLOC_API_VERSION >= 0x20400
    mark_slow_cpus(machine, topology);
#endif
    machine_index_cpus(machine);
    return true;
}

struct machine *machine_from_topology(hwloc_topology_t topology, struct error *error)
{
    const int cpu_count = hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PU);
    if (cpu_count < 1 || cpu_count > MAX_CPUS) {
        fail(error, "the topology has %d CPUs, and pxrun needs 1 to %d", cpu_count, MAX_CPUS);
        return NULL;
    }
    struct machine *machine = machine_create((size_t)cpu_count);
    if (describe_cpus(machine, topology, error) && machine_add_devices(machine, topology, error)) {
        machine_index_gpus(machine);
        return machine;
    }
    machine_destroy(machine);
    return NULL;
}
