#include "pmix_server/host.h"

#include "common/environment.h"
#include "common/log.h"
#include "common/memory.h"
#include "pmix_server/device_details.h"
#include "pmix_server/gpus.h"

#include <glob.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

/* From the XML that `shared` has, if it is not NULL. */
static bool load_topology(struct host *host, bool with_devices, const struct node_shared *shared,
                          struct error *error)
{
    hwloc_topology_t topology;
    if (hwloc_topology_init(&topology) < 0)
        return fail_errno(error, "cannot start hwloc");
    machine_prepare_topology(topology, with_devices);
    if (shared) {
        hwloc_topology_set_xmlbuffer(topology, shared->topology_xml, shared->topology_xml_size);
        hwloc_topology_set_flags(topology, hwloc_topology_get_flags(topology) |
                                               HWLOC_TOPOLOGY_FLAG_IS_THISSYSTEM);
    }
    if (hwloc_topology_load(topology) < 0) {
        fail_errno(error, "hwloc cannot read this node's topology");
        hwloc_topology_destroy(topology);
        return false;
    }
    if (with_devices && hwloc_topology_is_thissystem(topology))
        topology_add_device_details(topology, "/sys");
    if (host->topology)
        hwloc_topology_destroy(host->topology);
    host->topology = topology;
    host->topology_has_devices = with_devices;
    return true;
}

static void share_topology(const struct host *host)
{
    struct node_shared *shared = host->shared;
    char *xml;
    int size;
    if (atomic_flag_test_and_set(&shared->topology_is_claimed) ||
        hwloc_topology_export_xmlbuffer(host->topology, &xml, &size, 0) < 0)
        return;
    if ((size_t)size <= sizeof shared->topology_xml) {
        memcpy(shared->topology_xml, xml, (size_t)size);
        shared->topology_xml_size = size;
    }
    hwloc_free_xmlbuffer(host->topology, xml);
}

bool host_find_devices(struct host *host, struct error *error)
{
    if (host->topology_has_devices)
        return true;
    const bool are_known = host->shared->topology_xml_size > 0;
    log_debug(are_known ? "devices are known" : "searching for devices");
    if (!load_topology(host, true, are_known ? host->shared : NULL, error))
        return false;
    share_topology(host);
    return true;
}

static bool has_match(const char *pattern)
{
    glob_t found;
    if (glob(pattern, GLOB_NOSORT, NULL, &found) != 0)
        return false;
    globfree(&found);
    return true;
}

/* Finding devices is slow, so it waits for the first MPI program unless placement needs them. */
static bool may_have_devices(const struct host *host)
{
    return !host->in_slurm_step || getenv("SLURM_STEP_GPUS") || getenv("HWLOC_XMLFILE") ||
           has_match("/sys/class/infiniband/*") || has_match("/sys/class/cxi/*");
}

bool host_survey(struct host *host, struct error *error)
{
    /* PCI devices tell all that is needed, and the plugins take longer than the whole launch. */
    setenv("HWLOC_PLUGINS_PATH", "/nonexistent", false);
    /* Older versions hide the NUMA nodes of Grace Hopper's GPUs, which --mem-bind may name. */
    setenv("HWLOC_KEEP_NVIDIA_GPU_NUMA_NODES", "1", false);
    host->in_slurm_step = getenv("SLURM_STEP_ID") != NULL;
    if (!load_topology(host, may_have_devices(host), NULL, error) ||
        !(host->machine = machine_from_topology(host->topology, error)))
        return false;

    for (int i = 0; i < RLIM_NLIMITS; i++)
        getrlimit(i, &host->own_limits[i]);
    host->shared =
        mmap(NULL, sizeof *host->shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (host->shared == MAP_FAILED)
        return fail_errno(error, "cannot map memory");
    host->cpus = must(hwloc_bitmap_alloc());
    if (hwloc_get_cpubind(host->topology, host->cpus, HWLOC_CPUBIND_THREAD) < 0)
        return fail_errno(error, "cannot read the agent's CPU mask");
    hwloc_bitmap_and(host->cpus, host->cpus, hwloc_topology_get_allowed_cpuset(host->topology));
    gpus_survey(host);
    return true;
}

/* The site's TaskProlog has run for the agent too, and will run for each task. Slurm sets
 * SLURM_SCRIPT_CONTEXT just before, so what the prolog added comes after that. */
void host_note_slurm_variables(struct host *host, const struct strings *given)
{
    static const char *const our_own[] = {"HWLOC_PLUGINS_PATH", "HWLOC_KEEP_NVIDIA_*", "_", NULL};
    for (char **entry = environ; *entry; entry++) {
        if (strcmp(*entry, "SLURM_SCRIPT_CONTEXT=prolog_task") == 0)
            break;
        const char *value = strchr(*entry, '=');
        if (!value || entry_matches(*entry, our_own))
            continue;
        const char *before = environment_get(given, *entry);
        if (!before || (starts_with(*entry, "SLURM") && strcmp(before, value + 1) != 0))
            strings_add(&host->slurm_variables, *entry);
    }
}

uint16_t host_claim_node_rank(const struct host *host)
{
    const pid_t self = getpid();
    pid_t known_alive = self;
    for (unsigned rank = 0; rank < LENGTH_OF(host->shared->node_ranks); rank++) {
        pid_t holder = host->shared->node_ranks[rank];
        if (holder == self || holder == known_alive)
            continue;
        if (holder != 0 && kill(holder, 0) == 0)
            known_alive = holder;
        else if (atomic_compare_exchange_strong(&host->shared->node_ranks[rank], &holder, self))
            return (uint16_t)rank;
    }
    return UINT16_MAX;
}

static void note_own_memory(struct node_shared *shared, uint64_t kib)
{
    static struct shared_step *own;
    for (size_t i = 0; !own && i < LENGTH_OF(shared->steps); i++)
        if (atomic_compare_exchange_strong(&shared->steps[i].server, &(pid_t){0}, getpid()))
            own = &shared->steps[i];
    if (own)
        own->memory_kib = kib;
    if (own && kib == 0) {
        own->server = 0;
        own = NULL;
    }
}

static uint64_t sum_memory(struct node_shared *shared, bool clears_dead)
{
    uint64_t sum = 0;
    for (size_t i = 0; i < LENGTH_OF(shared->steps); i++) {
        struct shared_step *step = &shared->steps[i];
        pid_t server = step->server;
        if (server != 0 && clears_dead && kill(server, 0) < 0)
            atomic_compare_exchange_strong(&step->server, &server, 0);
        else if (server != 0)
            sum += step->memory_kib;
    }
    return sum;
}

uint64_t host_add_up_memory(const struct host *host, uint64_t own_kib, uint64_t known_kib)
{
    note_own_memory(host->shared, own_kib);
    const uint64_t sum = sum_memory(host->shared, false);
    return sum > known_kib ? sum_memory(host->shared, true) : sum;
}
