/* Which of a topology's PCI devices are GPUs that compute, and which are NICs of a fast network. */
#ifndef PLACEMENT_HWLOC_DEVICES_H
#define PLACEMENT_HWLOC_DEVICES_H

#include "placement/model/machine.h"

/* Adds both to a machine that has its CPUs. */
bool machine_add_devices(struct machine *machine, hwloc_topology_t topology, struct error *error);

#endif
