/* Reduces an hwloc topology to the few facts that placement uses. */
#include "placement/model/machine.h"

#include "common/limits.h"
#include "common/memory.h"
#include "placement/model/bitmap.h"

void machine_prepare_topology(hwloc_topology_t topology, bool with_devices)
{
    hwloc_topology_set_flags(topology, hwloc_topology_get_flags(topology) |
                                           HWLOC_TOPOLOGY_FLAG_INCLUDE_DISALLOWED);
    /* Older versions do not count accelerators, PCI class 1200, among the important devices. */
    if (with_devices)
        hwloc_topology_set_type_filter(topology, HWLOC_OBJ_PCI_DEVICE, HWLOC_TYPE_FILTER_KEEP_ALL);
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
static unsigned nearest_memory(hwloc_obj_t object)
{
    while (object && !object->memory_first_child)
        object = object->parent;
    while (object && object->type != HWLOC_OBJ_NUMANODE)
        object = object->memory_first_child;
    return object ? object->os_index : 0;
}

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
            .numa = nearest_memory(cpu),
        };
        if (cpu->os_index >= MAX_CPUS || machine->cpus[i].numa >= MAX_CPUS)
            return fail(error, "the topology numbers a CPU or NUMA node past the limit of %d",
                        MAX_CPUS - 1);
        hwloc_bitmap_set(machine->memory_nodes, machine->cpus[i].numa);
    }
    for (hwloc_obj_t node = NULL;
         (node = hwloc_get_next_obj_by_type(topology, HWLOC_OBJ_NUMANODE, node));)
        if (node->os_index < MAX_CPUS)
            hwloc_bitmap_set(machine->memory_nodes, node->os_index);
    return true;
}

/* GPU_UNKNOWN for what is no GPU. The vendor tells a GPU from a management chip's VGA. */
static enum gpu_vendor gpu_vendor_of(hwloc_obj_t device)
{
    enum { VGA = 0x0300, THREE_D = 0x0302, OTHER_DISPLAY = 0x0380, ACCELERATOR = 0x1200 };
    enum { NVIDIA = 0x10de, AMD = 0x1002, INTEL = 0x8086 };
    const unsigned class = device->attr->pcidev.class_id;
    if (class != VGA && class != THREE_D && class != OTHER_DISPLAY && class != ACCELERATOR)
        return GPU_UNKNOWN;
    switch (device->attr->pcidev.vendor_id) {
    case NVIDIA:
        return GPU_NVIDIA;
    case AMD:
        return GPU_AMD;
    case INTEL:
        return GPU_INTEL;
    default:
        return GPU_UNKNOWN;
    }
}

static uint64_t bus_address(hwloc_obj_t device)
{
    const struct hwloc_pcidev_attr_s *pci = &device->attr->pcidev;
    return (uint64_t)pci->domain << 24 | (uint64_t)pci->bus << 16 | (uint64_t)pci->dev << 8 |
           pci->func;
}

static int compare_bus_addresses(const void *left, const void *right)
{
    const uint64_t a = bus_address(*(const hwloc_obj_t *)left);
    const uint64_t b = bus_address(*(const hwloc_obj_t *)right);
    return (a > b) - (a < b);
}

static bool describe_gpus(struct machine *machine, hwloc_topology_t topology, struct error *error)
{
    hwloc_obj_t devices[MAX_GPUS];
    size_t count = 0;
    for (hwloc_obj_t device = NULL; (device = hwloc_get_next_pcidev(topology, device));) {
        if (gpu_vendor_of(device) == GPU_UNKNOWN)
            continue;
        if (count == MAX_GPUS)
            return fail(error, "the topology has more than %d GPUs, the limit", MAX_GPUS);
        devices[count++] = device;
    }
    qsort(devices, count, sizeof(hwloc_obj_t), compare_bus_addresses);

    hwloc_bitmap_t all = bitmap_create();
    machine_list_cpus(machine, all);
    for (size_t i = 0; i < count; i++) {
        struct machine_gpu *gpu = machine_add_gpu(machine, gpu_vendor_of(devices[i]));
        hwloc_bitmap_and(gpu->near, all,
                         hwloc_get_non_io_ancestor_obj(topology, devices[i])->cpuset);
        if (hwloc_bitmap_iszero(gpu->near))
            hwloc_bitmap_copy(gpu->near, all);
    }
    hwloc_bitmap_free(all);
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
    if (describe_cpus(machine, topology, error) && describe_gpus(machine, topology, error))
        return machine;
    machine_destroy(machine);
    return NULL;
}
