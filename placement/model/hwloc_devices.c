#include "placement/model/hwloc_devices.h"

#include "common/limits.h"
#include "common/memory.h"
#include "common/strings.h"

#include <stdio.h>
#include <string.h>

enum pci_class {
    CLASS_INFINIBAND = 0x0207,
    CLASS_FABRIC = 0x0208,
    CLASS_VGA = 0x0300,
    CLASS_3D = 0x0302,
    CLASS_OTHER_DISPLAY = 0x0380,
    CLASS_INFINIBAND_BUS = 0x0c06,
    CLASS_ACCELERATOR = 0x1200,
};

enum pci_vendor {
    PCI_AMD = 0x1002,
    PCI_NVIDIA = 0x10de,
    PCI_HPE = 0x1590,
    PCI_CRAY = 0x17db,
    PCI_INTEL = 0x8086,
};

/* Servers had ATI chips of these numbers, such as the ES1000, for their consoles. None computes. */
static bool is_ati_console(const struct hwloc_pcidev_attr_s *pci)
{
    return pci->class_id == CLASS_VGA && pci->device_id >= 0x3000 && pci->device_id < 0x6000;
}

/* GPU_UNKNOWN for what is no GPU. Other makers' display chips are for consoles. */
static enum gpu_vendor gpu_vendor_of(const struct hwloc_pcidev_attr_s *pci)
{
    if (pci->class_id != CLASS_VGA && pci->class_id != CLASS_3D &&
        pci->class_id != CLASS_OTHER_DISPLAY && pci->class_id != CLASS_ACCELERATOR)
        return GPU_UNKNOWN;
    switch (pci->vendor_id) {
    case PCI_NVIDIA:
        return GPU_NVIDIA;
    case PCI_AMD:
        return is_ati_console(pci) ? GPU_UNKNOWN : GPU_AMD;
    case PCI_INTEL:
        return GPU_INTEL;
    default:
        return GPU_UNKNOWN;
    }
}

/* Intel's is always at 00:02.0. That of AMD's desktop and laptop processors is numbered from
 * 0x1100 to 0x19ff, and its cards from 0x6600. */
static bool is_integrated(const struct hwloc_pcidev_attr_s *pci)
{
    if (pci->vendor_id == PCI_INTEL)
        return pci->domain == 0 && pci->bus == 0 && pci->dev == 2;
    return pci->vendor_id == PCI_AMD && pci->device_id >= 0x1100 && pci->device_id < 0x1a00;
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

static void find_near_cpus(const struct machine *machine, hwloc_topology_t topology,
                           hwloc_obj_t device, hwloc_bitmap_t near)
{
    hwloc_const_bitmap_t local = hwloc_get_non_io_ancestor_obj(topology, device)->cpuset;
    machine_list_cpus(machine, near);
    if (hwloc_bitmap_intersects(near, local))
        hwloc_bitmap_and(near, near, local);
}

/* A partitioned card has an OS device for each partition, from each library that hwloc asked.
 * OpenCL's do not count: it shows a card once for each platform. */
static size_t partition_count(hwloc_obj_t device)
{
    static const char *const libraries[] = {"rsmi", "cuda", "nvml"};
    for (size_t i = 0; i < LENGTH_OF(libraries); i++) {
        size_t count = 0;
        for (hwloc_obj_t child = device->io_first_child; child; child = child->next_sibling)
            if (child->name && starts_with(child->name, libraries[i]))
                count++;

        if (count > 0)
            return count;
    }
    return 1;
}

static bool add_gpus(struct machine *machine, hwloc_topology_t topology,
                     const hwloc_obj_t devices[], size_t count, struct error *error)
{
    bool has_discrete = false;
    for (size_t i = 0; i < count; i++) {
        const struct hwloc_pcidev_attr_s *pci = &devices[i]->attr->pcidev;
        has_discrete |= gpu_vendor_of(pci) != GPU_UNKNOWN && !is_integrated(pci);
    }
    for (size_t i = 0; i < count; i++) {
        const struct hwloc_pcidev_attr_s *pci = &devices[i]->attr->pcidev;
        if (gpu_vendor_of(pci) == GPU_UNKNOWN || (has_discrete && is_integrated(pci)))
            continue;
        for (size_t partitions = partition_count(devices[i]); partitions > 0; partitions--) {
            if (machine->gpu_count == MAX_GPUS)
                return fail(error, "the topology has more than %d GPUs, the limit", MAX_GPUS);
            struct machine_gpu *gpu = machine_add_gpu(machine, gpu_vendor_of(pci));
            snprintf(gpu->bus_id, sizeof gpu->bus_id, "%04x:%02x:%02x.%x", pci->domain, pci->bus,
                     pci->dev, pci->func);
            find_near_cpus(machine, topology, devices[i], gpu->near);
        }
    }
    return true;
}

static const char *os_device_name(hwloc_obj_t device, hwloc_obj_osdev_type_t type)
{
    for (hwloc_obj_t child = device->io_first_child; child; child = child->next_sibling)
        if (child->type == HWLOC_OBJ_OS_DEVICE && child->attr->osdev.type == type && child->name &&
            is_nic_name(child->name))
            return child->name;
    return NULL;
}

/* Returns NULL if the device is no NIC of a fast network. */
static struct machine_nic *add_nic(struct machine *machine, hwloc_obj_t device)
{
    const struct hwloc_pcidev_attr_s *pci = &device->attr->pcidev;
    const char *verbs = os_device_name(device, HWLOC_OBJ_OSDEV_OPENFABRICS);
    const char *interface = os_device_name(device, HWLOC_OBJ_OSDEV_NETWORK);
    const bool is_cray = pci->vendor_id == PCI_CRAY || pci->vendor_id == PCI_HPE;
    char name[MAX_NIC_NAME + 1];
    if (verbs)
        return machine_add_nic(machine, NIC_OPENFABRICS, verbs, interface);
    if (is_cray && interface && starts_with(interface, "hsi")) {
        snprintf(name, sizeof name, "cxi%s", interface + strlen("hsi"));
        return machine_add_nic(machine, NIC_SLINGSHOT, name, interface);
    }
    if (pci->class_id != CLASS_INFINIBAND && pci->class_id != CLASS_FABRIC &&
        pci->class_id != CLASS_INFINIBAND_BUS)
        return NULL;
    snprintf(name, sizeof name, "%02x:%02x.%x", pci->bus, pci->dev, pci->func);
    return machine_add_nic(machine, NIC_UNNAMED, name, interface);
}

static void add_nics(struct machine *machine, hwloc_topology_t topology,
                     const hwloc_obj_t devices[], size_t count)
{
    for (size_t i = 0; i < count && machine->nic_count < MAX_NICS; i++) {
        struct machine_nic *nic = add_nic(machine, devices[i]);
        if (nic)
            find_near_cpus(machine, topology, devices[i], nic->near);
    }
}

bool machine_add_devices(struct machine *machine, hwloc_topology_t topology, struct error *error)
{
    const size_t count = (size_t)hwloc_get_nbobjs_by_type(topology, HWLOC_OBJ_PCI_DEVICE);
    hwloc_obj_t *devices = xcalloc(count, sizeof(hwloc_obj_t));
    for (unsigned i = 0; i < count; i++)
        devices[i] = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PCI_DEVICE, i);
    qsort(devices, count, sizeof(hwloc_obj_t), compare_bus_addresses);
    add_nics(machine, topology, devices, count);
    const bool added = add_gpus(machine, topology, devices, count, error);
    free(devices);
    return added;
}
