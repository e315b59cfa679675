/* Open MPI picks a rank's NIC by the last two of these: among the nearest, the one whose turn it
 * is by the rank's number in its package. */
#include "pmix_server/step/plugins/pmix/hardware.h"

#include <pmix.h>
#include <pmix_server.h>
#include <stdlib.h>

static void add_locality(void *list, const pmix_cpuset_t *cpuset)
{
    char *text = NULL;
    if (PMIx_server_generate_locality_string(cpuset, &text) == PMIX_SUCCESS && text)
        PMIx_Info_list_add(list, PMIX_LOCALITY_STRING, text, PMIX_STRING);
    free(text);
    text = NULL;
    if (PMIx_server_generate_cpuset_string(cpuset, &text) == PMIX_SUCCESS && text)
        PMIx_Info_list_add(list, PMIX_CPUSET, text, PMIX_STRING);
    free(text);
}

/* libpmix has none for a rank that spans packages. */
static void add_distances(void *list, hwloc_topology_t hwloc, pmix_cpuset_t *cpuset)
{
    pmix_topology_t topology = {.source = "hwloc", .topology = hwloc};
    const pmix_device_type_t kinds =
        PMIX_DEVTYPE_OPENFABRICS | PMIX_DEVTYPE_NETWORK | PMIX_DEVTYPE_GPU;
    pmix_info_t wanted = {.key = PMIX_DEVICE_TYPE, .value = {PMIX_DEVTYPE, {.devtype = kinds}}};
    pmix_device_distance_t *distances = NULL;
    size_t count = 0;
    if (PMIx_Compute_distances(&topology, cpuset, &wanted, 1, &distances, &count) != PMIX_SUCCESS)
        return;
    const pmix_data_array_t array = {PMIX_DEVICE_DIST, count, distances};
    if (count > 0)
        PMIx_Info_list_add(list, PMIX_DEVICE_DISTANCES, &array, PMIX_DATA_ARRAY);
    PMIX_DEVICE_DIST_FREE(distances, count);
}

/* The CPUs of the package in which the task's first CPU lies; of the node, if there is none. */
static hwloc_const_cpuset_t package_cpus(hwloc_topology_t topology, const struct task *task)
{
    const struct hwloc_obj *package = hwloc_get_next_obj_covering_cpuset_by_type(
        topology, task->slot->cpus, HWLOC_OBJ_PACKAGE, NULL);
    return package ? package->cpuset : hwloc_topology_get_complete_cpuset(topology);
}

static void add_package_rank(void *list, const struct task *task)
{
    const struct server *server = task->server;
    hwloc_topology_t topology = server->host->topology;
    hwloc_const_cpuset_t package = package_cpus(topology, task);
    uint16_t package_rank = 0;
    for (size_t i = 0; i < task->local_rank; i++)
        if (package_cpus(topology, &server->tasks[i]) == package)
            package_rank++;
    PMIx_Info_list_add(list, PMIX_PACKAGE_RANK, &package_rank, PMIX_UINT16);
}

void hardware_describe(void *list, const struct task *task, bool with_distances)
{
    pmix_cpuset_t cpuset = {.source = "hwloc", .bitmap = task->slot->cpus};
    add_locality(list, &cpuset);
    if (with_distances)
        add_distances(list, task->server->host->topology, &cpuset);
    add_package_rank(list, task);
}

const char *hardware_binding(const struct server *server)
{
    hwloc_const_cpuset_t cpus = server->tasks[0].slot->cpus;
    const struct hwloc_obj *object =
        hwloc_get_first_largest_obj_inside_cpuset(server->host->topology, cpus);
    if (!object || object->type == HWLOC_OBJ_MACHINE)
        return "NONE";
    if (object->type == HWLOC_OBJ_PACKAGE)
        return "PACKAGE";
    return object->type == HWLOC_OBJ_PU ? "HWTHREAD" : "CORE";
}
