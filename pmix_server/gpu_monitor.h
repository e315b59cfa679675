/* The load and memory of the job's GPUs on this node. A vendor's library may hang or crash, so a
 * process of its own reads them, pxrund-gpus, and leaves the figures in the node's shared memory.
 */
#ifndef PMIX_SERVER_GPU_MONITOR_H
#define PMIX_SERVER_GPU_MONITOR_H

#include "pmix_server/host.h"

struct gpu_reading {
    uint64_t count, percent_sum; /* of all readings so far */
    bool is_fresh;               /* if not, the two below mean nothing now */
    uint32_t percent;            /* of the time in which some kernel ran */
    uint64_t used_kib;
};

/* For step servers. The GPUs are read for a minute or two after each wish. Some sites
 * have the driver's library only on the step's LD_LIBRARY_PATH, which may be NULL. */
void gpu_monitor_want(const struct host *host, const char *library_path);
struct gpu_reading gpu_monitor_read(const struct host *host, unsigned gpu);

/* For the agent. Forks the process if a server has wished for it, but only once: its pid is then
 * in *pid, which starts as 0. */
void gpu_monitor_start(const struct host *host, pid_t *pid);

#endif
