/* A machine from an hwloc XML file. */
#ifndef PREVIEW_TOPOLOGY_FILE_H
#define PREVIEW_TOPOLOGY_FILE_H

#include "placement/model/machine.h"

/* Sets `allowed` to the CPUs that the file does not mark as disallowed. */
struct machine *load_topology(const char *path, hwloc_bitmap_t allowed, struct error *error);

#endif
