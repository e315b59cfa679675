/* The JSON may come from a file that somebody edited, so reading checks everything that
 * placement relies on. */
#include "placement/model/allocation_json.h"

#include "common/limits.h"
#include "common/memory.h"
#include "placement/model/bitmap.h"
#include "placement/model/json_values.h"

#include <stdio.h>
#include <string.h>

/* 2 added the site, NICs, kinds of core, and what a node has beyond its resources. */
enum { FORMAT_VERSION = 2 };

/* What is false or 0 is left out. */
static json_t *flag_to_json(bool flag)
{
    return flag ? json_true() : NULL;
}

static json_t *count_to_json(size_t count)
{
    return count ? json_integer((json_int_t)count) : NULL;
}

static json_t *node_to_json(const struct allocation *allocation, const struct node *node)
{
    size_t machine = 0;
    while (allocation->machines[machine] != node->machine)
        machine++;
    json_t *gpus = must(json_array());
    for (EACH_MEMBER(gpu, node->held.gpus))
        json_array_append_new(gpus, json_integer(gpu));
    json_t *json = must(json_object());
    json_object_set_new(json, "name", json_string_nocheck(node->name));
    json_object_set_new(json, "machine", json_integer((json_int_t)machine));
    json_object_set_new(json, "cpus", bitmap_to_json(node->held.cpus));
    json_object_set_new(json, "gpus", gpus);
    json_object_set_new(json, "memory_mib", json_integer((json_int_t)node->held.memory_mib));
    json_object_set_new(json, "lost", flag_to_json(node->lost));
    json_object_set_new(json, "cpus_are_cores", flag_to_json(node->cpus_are_cores));
    json_object_set_new(json, "topology_rank", count_to_json(node->topology_rank));
    json_object_set_new(json, "component", count_to_json(node->component));
    return json;
}

static json_t *site_to_json(const struct site_config *site)
{
    json_t *json = must(json_object());
    json_object_set_new(json, "slurm_version", count_to_json(site->slurm_version));
    json_object_set_new(json, "core_default_dist_block",
                        flag_to_json(site->core_default_dist_block));
    json_object_set_new(json, "pack_nodes", flag_to_json(site->pack_nodes));
    json_object_set_new(json, "one_task_per_core", flag_to_json(site->one_task_per_core));
    json_object_set_new(json, "exclusive_is_not_exact", flag_to_json(site->exclusive_is_not_exact));
    if (*site->socket)
        json_object_set_new(json, "socket", json_string(site->socket));
    if (*site->cpu_bind) {
        json_object_set_new(json, "cpu_bind", json_string(site->cpu_bind));
        json_object_set_new(json, "cpu_bind_parameter", json_string(site->cpu_bind_parameter));
    }
    return json;
}

json_t *allocation_to_json(const struct allocation *allocation)
{
    json_t *machines = must(json_array());
    for (size_t i = 0; i < allocation->machine_count; i++)
        json_array_append_new(machines, machine_to_json(allocation->machines[i]));
    json_t *nodes = must(json_array());
    for (size_t i = 0; i < allocation->node_count; i++)
        json_array_append_new(nodes, node_to_json(allocation, &allocation->nodes[i]));
    return must(json_pack("{si sb so so so}", "version", FORMAT_VERSION, "unscheduled",
                          allocation->unscheduled, "site", site_to_json(&allocation->site), "nodes",
                          nodes, "machines", machines));
}

/* Narrows `held`, which is all there is, to what `json` lists. Without `json` it stays whole. */
static bool narrow(hwloc_bitmap_t held, const json_t *json)
{
    if (!json)
        return true;
    hwloc_bitmap_t all = bitmap_copy(held);
    const bool valid = bitmap_from_json(json, MAX_CPUS, held) && hwloc_bitmap_isincluded(held, all);
    if (!valid)
        hwloc_bitmap_copy(held, all);
    hwloc_bitmap_free(all);
    return valid;
}

static bool fail_among(struct error *error, const char *key, hwloc_const_bitmap_t all)
{
    char *text = bitmap_format(all);
    fail(error, "\"%s\" must be ranges in a string, or an array, out of the node's own: %s", key,
         *text ? text : "it has none");
    free(text);
    return false;
}

static bool read_node(struct allocation *allocation, json_t *json, struct error *error)
{
    const char *name;
    json_int_t machine;
    json_t *cpus = NULL, *gpus = NULL, *memory = NULL;
    int lost = false, cpus_are_cores = false;
    json_int_t topology_rank = 0, component = 0;
    json_error_t problem;
    /* Strictly: a misspelt "cpus" would otherwise mean the whole node. */
    if (json_unpack_ex(json, &problem, JSON_STRICT, "{ss sI s?o s?o s?o s?b s?b s?I s?I}", "name",
                       &name, "machine", &machine, "cpus", &cpus, "gpus", &gpus, "memory_mib",
                       &memory, "lost", &lost, "cpus_are_cores", &cpus_are_cores, "topology_rank",
                       &topology_rank, "component", &component) < 0)
        return fail(error, "%s", problem.text);
    if (!*name || strlen(name) > MAX_HOST_NAME)
        return fail(error, "\"name\" must have 1 to %d characters", MAX_HOST_NAME);
    if (!is_below(machine, allocation->machine_count))
        return fail(error, "\"machine\" is no index into \"machines\"");
    if (memory && !(json_is_integer(memory) && json_integer_value(memory) >= 0))
        return fail(error, "\"memory_mib\" must be a whole number, without quotes or a point");
    if (!is_below(topology_rank, UINT32_MAX) || !is_below(component, MAX_NODES))
        return fail(error, "\"topology_rank\" or \"component\" is negative or too large");

    struct node *node = allocation_add_node(allocation, name, allocation->machines[machine]);
    node_hold_all(node);
    node->held.memory_mib = (uint64_t)json_integer_value(memory);
    node->lost = lost;
    node->cpus_are_cores = cpus_are_cores;
    node->topology_rank = (unsigned)topology_rank;
    node->component = (unsigned)component;
    allocation->component_count = MAX(allocation->component_count, (size_t)component + 1);
    if (!narrow(node->held.cpus, cpus))
        return fail_among(error, "cpus", node->held.cpus);
    return narrow(node->held.gpus, gpus) || fail_among(error, "gpus", node->held.gpus);
}

static bool read_site(struct site_config *site, json_t *json, struct error *error)
{
    json_int_t version = 0;
    int dist_block = false, pack_nodes = false, one_task_per_core = false, not_exact = false;
    const char *cpu_bind = "", *parameter = "TaskPluginParam", *socket = "";
    json_error_t problem;
    if (json_unpack_ex(json, &problem, JSON_STRICT, "{s?I s?b s?b s?b s?s s?s s?s s?b}",
                       "slurm_version", &version, "core_default_dist_block", &dist_block,
                       "pack_nodes", &pack_nodes, "one_task_per_core", &one_task_per_core,
                       "cpu_bind", &cpu_bind, "cpu_bind_parameter", &parameter, "socket", &socket,
                       "exclusive_is_not_exact", &not_exact) < 0)
        return fail(error, "%s", problem.text);
    if (!is_below(version, 10000))
        return fail(error, "\"slurm_version\" must be a number such as 2205, for 22.05");
    if (strlen(cpu_bind) >= sizeof site->cpu_bind ||
        strlen(parameter) >= sizeof site->cpu_bind_parameter)
        return fail(error, "\"cpu_bind\" or its parameter is too long");
    if (strlen(socket) >= sizeof site->socket)
        return fail(error, "\"socket\" must be \"l3\" or \"numa\"");
    snprintf(site->socket, sizeof site->socket, "%s", socket);
    site->exclusive_is_not_exact = not_exact;
    site->slurm_version = (unsigned)version;
    site->core_default_dist_block = dist_block;
    site->pack_nodes = pack_nodes;
    site->one_task_per_core = one_task_per_core;
    snprintf(site->cpu_bind, sizeof site->cpu_bind, "%s", cpu_bind);
    snprintf(site->cpu_bind_parameter, sizeof site->cpu_bind_parameter, "%s", parameter);
    return true;
}

static bool read_allocation(struct allocation *allocation, const json_t *json, struct error *error)
{
    const json_t *version = json_object_get(json, "version");
    if (version &&
        (json_integer_value(version) < 1 || json_integer_value(version) > FORMAT_VERSION))
        return fail(error, "its \"version\" is not from 1 to %d, those that this pxrun reads",
                    FORMAT_VERSION);
    json_t *site = json_object_get(json, "site");
    if (site && !read_site(&allocation->site, site, error))
        return fail(error, "site: %s", error->text);
    const json_t *nodes = json_object_get(json, "nodes");
    if (json_array_size(nodes) < 1 || json_array_size(nodes) > MAX_NODES)
        return fail(error, "\"nodes\" must list 1 to %d nodes", MAX_NODES);
    const json_t *machines = json_object_get(json, "machines");
    for (size_t i = 0; i < json_array_size(machines); i++) {
        struct machine *machine = machine_from_json(json_array_get(machines, i), error);
        if (!machine)
            return fail(error, "machines[%zu]: %s", i, error->text);
        allocation_add_machine(allocation, machine);
    }
    for (size_t i = 0; i < json_array_size(nodes); i++)
        if (!read_node(allocation, json_array_get(nodes, i), error))
            return fail(error, "nodes[%zu]: %s", i, error->text);
    allocation->unscheduled = json_is_true(json_object_get(json, "unscheduled"));
    return true;
}

struct allocation *allocation_from_json(const json_t *json, struct error *error)
{
    struct allocation *allocation = allocation_create();
    if (read_allocation(allocation, json, error))
        return allocation;
    allocation_destroy(allocation);
    return NULL;
}
