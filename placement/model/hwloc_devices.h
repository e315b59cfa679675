/* Which of a topology's PCI devices are GPUs that compute, and which are NICs of a fast network. */
#ifndef PLACEMENT_HWLOC_DEVICES_H
#define PLACEMENT_HWLOC_DEVICES_H

#include "placement/model/machine.h"

/* Infos of PCI devices that an agent adds to hwloc's own. It also gives each port of a verbs device
 * a "PortNRate", in Gb/s, beside hwloc's "PortNState" and "PortNLID". */
#define INFO_CXI_DEVICE "CxiDevice" /* "cxi0" */
#define INFO_KFD_NODE "KfdNode"     /* by which AMD's runtime orders its GPUs */
#define INFO_TILE_COUNT "TileCount" /* of an Intel GPU */

/* GPU_UNKNOWN for what is no GPU. */
enum gpu_vendor gpu_vendor_of(const struct hwloc_pcidev_attr_s *pci);
bool is_slingshot_nic(const struct hwloc_pcidev_attr_s *pci);

/* Adds both to a machine that has its CPUs. */
bool machine_add_devices(struct machine *machine, hwloc_topology_t topology, struct error *error);

#endif
