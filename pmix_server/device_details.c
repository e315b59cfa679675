#include "pmix_server/device_details.h"

#include "common/memory.h"
#include "placement/model/hwloc_devices.h"
#include "pmix_server/proctree.h"

#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static glob_t find_files(const char *folder, const char *name, const char *pattern)
{
    char *whole = xasprintf("%s/%s/%s", folder, name, pattern);
    glob_t found = {0};
    glob(whole, 0, NULL, &found);
    free(whole);
    return found;
}

static void add_number(hwloc_obj_t device, const char *name, unsigned long number)
{
    char text[sizeof "18446744073709551615"];
    snprintf(text, sizeof text, "%lu", number);
    hwloc_obj_add_info(device, name, text);
}

/* The number in a line "NAME NUMBER" other than the first, or 0. */
static unsigned long kfd_property(const char *properties, const char *name)
{
    char *start = xasprintf("\n%s ", name);
    const char *line = strstr(properties, start);
    const unsigned long number = line ? strtoul(line + strlen(start), NULL, 10) : 0;
    free(start);
    return number;
}

/* A partitioned card has several nodes, which differ in the function of their address. Those of a
 * GPU that a cgroup withholds cannot be read. */
static void add_kfd_nodes(hwloc_topology_t topology, const char *sysfs)
{
    glob_t nodes = find_files(sysfs, "class/kfd/kfd/topology/nodes", "*");
    for (size_t node = 0; node < nodes.gl_pathc; node++) {
        char properties[4096];
        read_kernel_file(properties, sizeof properties,
                         "%s/class/kfd/kfd/topology/nodes/%zu/properties", sysfs, node);
        const unsigned location = (unsigned)kfd_property(properties, "location_id");
        hwloc_obj_t device =
            hwloc_get_pcidev_by_busid(topology, (unsigned)kfd_property(properties, "domain"),
                                      location >> 8, (location & 0xff) >> 3, 0);
        if (device && kfd_property(properties, "simd_count") > 0 &&
            !hwloc_obj_get_info_by_name(device, INFO_KFD_NODE))
            add_number(device, INFO_KFD_NODE, node);
    }
    globfree(&nodes);
}

static void describe_pci_device(hwloc_obj_t device, const char *sysfs)
{
    const struct hwloc_pcidev_attr_s *pci = &device->attr->pcidev;
    char *folder = xasprintf("%s/bus/pci/devices/%04x:%02x:%02x.%x", sysfs, pci->domain, pci->bus,
                             pci->dev, pci->func);
    glob_t found = {0};
    if (is_slingshot_nic(pci)) {
        found = find_files(folder, "cxi", "cxi*");
        if (found.gl_pathc > 0)
            hwloc_obj_add_info(device, INFO_CXI_DEVICE, basename(found.gl_pathv[0]));
    } else if (gpu_vendor_of(pci) == GPU_INTEL) {
        found = find_files(folder, ".", "tile[0-9]*"); /* as the driver xe has them */
        if (found.gl_pathc == 0)
            found = find_files(folder, "drm", "card*/gt/gt[0-9]*"); /* and i915 */
        add_number(device, INFO_TILE_COUNT, found.gl_pathc);
    }
    globfree(&found);
    free(folder);
}

/* The file says "200 Gb/sec (4X HDR)". */
static void add_port_rates(hwloc_obj_t device, const char *sysfs)
{
    for (unsigned port = 1; port <= MAX_NIC_PORTS; port++) {
        char rate[64], name[sizeof "Port4294967295Rate"];
        if (!read_kernel_file(rate, sizeof rate, "%s/class/infiniband/%s/ports/%u/rate", sysfs,
                              device->name, port))
            return;
        snprintf(name, sizeof name, "Port%uRate", port);
        add_number(device, name, strtoul(rate, NULL, 10));
    }
}

void topology_add_device_details(hwloc_topology_t topology, const char *sysfs)
{
    add_kfd_nodes(topology, sysfs);
    for (hwloc_obj_t device = NULL; (device = hwloc_get_next_pcidev(topology, device));)
        describe_pci_device(device, sysfs);
    for (hwloc_obj_t device = NULL; (device = hwloc_get_next_osdev(topology, device));)
        if (device->attr->osdev.type == HWLOC_OBJ_OSDEV_OPENFABRICS)
            add_port_rates(device, sysfs);
}
