#include "placement/model/hwloc_devices.h"

#include "common/limits.h"
#include "common/memory.h"
#include "common/number.h"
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

enum { DEVICE_CASSINI_1 = 0x0501, DEVICE_CASSINI_2 = 0x0371 };

/* Servers had ATI chips of these numbers, such as the ES1000, for their consoles. None computes. */
static bool is_ati_console(const struct hwloc_pcidev_attr_s *pci)
{
    return pci->class_id == CLASS_VGA && pci->device_id >= 0x3000 && pci->device_id < 0x6000;
}

/* Other makers' display chips are for consoles. */
enum gpu_vendor gpu_vendor_of(const struct hwloc_pcidev_attr_s *pci)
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

/* 0 if the object has no such info. */
static unsigned info_number(hwloc_obj_t object, const char *name)
{
    uint64_t number = 0;
    number_parse(hwloc_obj_get_info_by_name(object, name), UINT16_MAX, &number);
    return (unsigned)number;
}

/* AMD's runtime counts GPUs in the order of KFD's nodes, which need not be that of the bus. They
 * change places only with each other. */
static void sort_by_kfd_node(hwloc_obj_t devices[], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (!hwloc_obj_get_info_by_name(devices[i], INFO_KFD_NODE))
            continue;
        for (size_t k = i + 1; k < count; k++) {
            hwloc_obj_t later = devices[k];
            if (hwloc_obj_get_info_by_name(later, INFO_KFD_NODE) &&
                info_number(later, INFO_KFD_NODE) < info_number(devices[i], INFO_KFD_NODE)) {
                devices[k] = devices[i];
                devices[i] = later;
            }
        }
    }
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
            gpu->tile_count = MAX(info_number(devices[i], INFO_TILE_COUNT), 1);
            find_near_cpus(machine, topology, devices[i], gpu->near);
        }
    }
    return true;
}

static hwloc_obj_t find_os_device(hwloc_obj_t device, hwloc_obj_osdev_type_t type)
{
    for (hwloc_obj_t child = device->io_first_child; child; child = child->next_sibling)
        if (child->type == HWLOC_OBJ_OS_DEVICE && child->attr->osdev.type == type && child->name &&
            is_nic_name(child->name))
            return child;
    return NULL;
}

enum link_layer { LINK_NONE, LINK_INFINIBAND, LINK_ETHERNET, LINK_LAYER_COUNT };

static const char *port_info(hwloc_obj_t verbs, unsigned port, const char *property)
{
    char name[32];
    snprintf(name, sizeof name, "Port%u%s", port, property);
    return hwloc_obj_get_info_by_name(verbs, name);
}

/* LINK_NONE unless the port is active. Only a subnet manager gives out LIDs, and Ethernet has none.
 * A model of a machine may say nothing of ports, and then there is one. */
static enum link_layer link_layer_of(hwloc_obj_t verbs, unsigned port)
{
    static const char active[] = "4";
    const char *state = port_info(verbs, port, "State"), *lid = port_info(verbs, port, "LID");
    if (state ? strcmp(state, active) != 0 : port > 1)
        return LINK_NONE;
    return lid && strcmp(lid, "0x0") == 0 ? LINK_ETHERNET : LINK_INFINIBAND;
}

/* Ranks must be on one network to reach each other. It is InfiniBand, unless Ethernet is known to
 * be faster. */
static enum link_layer fastest_link_layer(const hwloc_obj_t devices[], size_t count)
{
    uint64_t fastest[LINK_LAYER_COUNT] = {0};
    for (size_t i = 0; i < count; i++) {
        hwloc_obj_t verbs = find_os_device(devices[i], HWLOC_OBJ_OSDEV_OPENFABRICS);
        for (unsigned port = 1; verbs && port <= MAX_NIC_PORTS; port++) {
            const enum link_layer layer = link_layer_of(verbs, port);
            uint64_t rate = 1;
            number_parse(port_info(verbs, port, "Rate"), UINT32_MAX, &rate);
            fastest[layer] = MAX(fastest[layer], rate);
        }
    }
    return fastest[LINK_ETHERNET] > fastest[LINK_INFINIBAND] ? LINK_ETHERNET : LINK_INFINIBAND;
}

static struct machine_nic *add_verbs_nic(struct machine *machine, hwloc_obj_t verbs,
                                         const char *interface, enum link_layer layer)
{
    unsigned ports = 0;
    for (unsigned port = 1; port <= MAX_NIC_PORTS; port++)
        if (link_layer_of(verbs, port) == layer)
            ports |= 1U << port;
    if (!ports)
        return NULL;
    struct machine_nic *nic = machine_add_nic(machine, NIC_OPENFABRICS, verbs->name, interface);
    nic->ports = ports;
    return nic;
}

bool is_slingshot_nic(const struct hwloc_pcidev_attr_s *pci)
{
    return (pci->vendor_id == PCI_CRAY && pci->device_id == DEVICE_CASSINI_1) ||
           (pci->vendor_id == PCI_HPE && pci->device_id == DEVICE_CASSINI_2);
}

/* A topology file lacks the kernel's name, but sites number the interfaces alike. */
static struct machine_nic *add_slingshot_nic(struct machine *machine, hwloc_obj_t device,
                                             const char *interface)
{
    const char *known = hwloc_obj_get_info_by_name(device, INFO_CXI_DEVICE);
    if (known && is_nic_name(known))
        return machine_add_nic(machine, NIC_SLINGSHOT, known, interface);
    if (!interface || !(starts_with(interface, "hsn") || starts_with(interface, "hsi")))
        return NULL;
    char name[MAX_NIC_NAME + 1];
    snprintf(name, sizeof name, "cxi%s", interface + strlen("hsn"));
    return machine_add_nic(machine, NIC_SLINGSHOT, name, interface);
}

/* Returns NULL if the device is no NIC of a fast network, or is not connected to it. */
static struct machine_nic *add_nic(struct machine *machine, hwloc_obj_t device,
                                   enum link_layer layer)
{
    const struct hwloc_pcidev_attr_s *pci = &device->attr->pcidev;
    hwloc_obj_t verbs = find_os_device(device, HWLOC_OBJ_OSDEV_OPENFABRICS);
    hwloc_obj_t network = find_os_device(device, HWLOC_OBJ_OSDEV_NETWORK);
    const char *interface = network ? network->name : NULL;
    if (is_slingshot_nic(pci)) {
        struct machine_nic *nic = add_slingshot_nic(machine, device, interface);
        if (nic)
            return nic;
    } else if (verbs) {
        return add_verbs_nic(machine, verbs, interface, layer);
    } else if (pci->class_id != CLASS_INFINIBAND && pci->class_id != CLASS_FABRIC &&
               pci->class_id != CLASS_INFINIBAND_BUS) {
        return NULL;
    }
    char name[MAX_NIC_NAME + 1];
    const int length = pci->domain ? snprintf(name, sizeof name, "%04x:", pci->domain) : 0;
    snprintf(name + length, sizeof name - (size_t)length, "%02x:%02x.%x", pci->bus, pci->dev,
             pci->func);
    return machine_add_nic(machine, NIC_UNNAMED, name, interface);
}

static void add_nics(struct machine *machine, hwloc_topology_t topology,
                     const hwloc_obj_t devices[], size_t count)
{
    const enum link_layer layer = fastest_link_layer(devices, count);
    for (size_t i = 0; i < count && machine->nic_count < MAX_NICS; i++) {
        struct machine_nic *nic = add_nic(machine, devices[i], layer);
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
    sort_by_kfd_node(devices, count);
    const bool added = add_gpus(machine, topology, devices, count, error);
    free(devices);
    return added;
}
