/* What the kernel knows of GPUs and NICs, and hwloc leaves out. */
#ifndef PMIX_SERVER_DEVICE_DETAILS_H
#define PMIX_SERVER_DEVICE_DETAILS_H

#include <hwloc.h>

/* Gives the topology's devices the infos that placement/model/hwloc_devices.h names. `sysfs` is
 * where that is mounted. */
void topology_add_device_details(hwloc_topology_t topology, const char *sysfs);

#endif
