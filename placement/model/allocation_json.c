/* The JSON may come from a file that somebody edited, so reading checks everything that
 * placement relies on. */
#include "placement/model/allocation_json.h"

#include "common/limits.h"
#include "common/memory.h"
#include "placement/model/bitmap.h"

#include <string.h>

enum { FORMAT_VERSION = 1 };

static const char *const vendor_names[] = {
    [GPU_UNKNOWN] = "unknown", [GPU_NVIDIA] = "nvidia", [GPU_AMD] = "amd", [GPU_INTEL] = "intel"};

static json_t *set_to_json(hwloc_const_bitmap_t set)
{
    char *text = bitmap_format(set);
    json_t *json = must(json_string(text));
    free(text);
    return json;
}

static bool is_below(json_int_t number, size_t limit)
{
    return number >= 0 && (uint64_t)number < limit;
}

/* Replaces `set` by ranges in a string, or by an array of numbers. */
static bool set_from_json(const json_t *json, unsigned limit, hwloc_bitmap_t set)
{
    hwloc_bitmap_zero(set);
    if (json_is_string(json))
        return bitmap_parse(json_string_value(json), limit, set);
    for (size_t i = 0; i < json_array_size(json); i++) {
        const json_t *member = json_array_get(json, i);
        if (!json_is_integer(member) || !is_below(json_integer_value(member), limit))
            return false;
        hwloc_bitmap_set(set, (unsigned)json_integer_value(member));
    }
    return json_is_array(json);
}

json_t *machine_to_json(const struct machine *machine)
{
    json_t *cpus = must(json_array());
    for (size_t i = 0; i < machine->cpu_count; i++) {
        const struct machine_cpu *cpu = &machine->cpus[i];
        json_array_append_new(cpus, must(json_pack("[iiiii]", cpu->number, cpu->core, cpu->l3,
                                                   cpu->numa, cpu->package)));
    }
    json_t *gpus = must(json_array());
    for (size_t i = 0; i < machine->gpu_count; i++) {
        const struct machine_gpu *gpu = &machine->gpus[i];
        json_array_append_new(
            gpus, must(json_pack("{ss so* so}", "vendor", vendor_names[gpu->vendor], "type",
                                 json_string(gpu->type), "near", set_to_json(gpu->near))));
    }
    return must(json_pack("{so so so}", "cpus", cpus, "memory_nodes",
                          set_to_json(machine->memory_nodes), "gpus", gpus));
}

static bool cpu_from_json(struct machine_cpu *cpu, const json_t *json)
{
    unsigned *const fields[] = {&cpu->number, &cpu->core, &cpu->l3, &cpu->numa, &cpu->package};
    for (size_t i = 0; i < LENGTH_OF(fields); i++) {
        const json_t *field = json_array_get(json, i);
        if (!json_is_integer(field) || !is_below(json_integer_value(field), MAX_CPUS))
            return false;
        *fields[i] = (unsigned)json_integer_value(field);
    }
    return true;
}

/* Whether `cpu` may come after `before`, which is NULL for the first, in logical order. */
static bool may_follow(const struct machine_cpu *cpu, const struct machine_cpu *before)
{
    if (!before)
        return cpu->core == 0 && cpu->l3 == 0 && cpu->package == 0;
    if (cpu->core == before->core)
        return cpu->l3 == before->l3 && cpu->package == before->package;
    return cpu->core == before->core + 1 && cpu->l3 - before->l3 <= 1 &&
           cpu->package - before->package <= 1;
}

static bool read_cpus(struct machine *machine, const json_t *json, hwloc_bitmap_t all,
                      struct error *error)
{
    for (size_t i = 0; i < machine->cpu_count; i++) {
        struct machine_cpu *cpu = &machine->cpus[i];
        if (!cpu_from_json(cpu, json_array_get(json, i)))
            return fail(error, "entry %zu of \"cpus\" is not [CPU, core, L3, NUMA node, package]",
                        i);
        if (hwloc_bitmap_isset(all, cpu->number) || !may_follow(cpu, i ? cpu - 1 : NULL))
            return fail(error, "CPU %u is repeated or out of order", cpu->number);
        hwloc_bitmap_set(all, cpu->number);
        hwloc_bitmap_set(machine->memory_nodes, cpu->numa);
    }
    return true;
}

static bool read_gpu(struct machine *machine, const json_t *json, hwloc_const_bitmap_t cpus)
{
    const char *name = json_string_value(json_object_get(json, "vendor"));
    enum gpu_vendor vendor = GPU_UNKNOWN;
    for (size_t i = 0; name && i < LENGTH_OF(vendor_names); i++)
        if (strcmp(name, vendor_names[i]) == 0)
            vendor = (enum gpu_vendor)i;
    struct machine_gpu *gpu = machine_add_gpu(machine, vendor);
    const char *type = json_string_value(json_object_get(json, "type"));
    gpu->type = type ? xstrdup(type) : NULL;
    return set_from_json(json_object_get(json, "near"), MAX_CPUS, gpu->near) &&
           !hwloc_bitmap_iszero(gpu->near) && hwloc_bitmap_isincluded(gpu->near, cpus);
}

static bool read_machine(struct machine *machine, const json_t *json, hwloc_bitmap_t cpus,
                         struct error *error)
{
    if (!set_from_json(json_object_get(json, "memory_nodes"), MAX_CPUS, machine->memory_nodes))
        return fail(error, "\"memory_nodes\" must be ranges such as \"0-3\"");
    if (!read_cpus(machine, json_object_get(json, "cpus"), cpus, error))
        return false;
    const json_t *gpus = json_object_get(json, "gpus");
    if (!json_is_array(gpus) || json_array_size(gpus) > MAX_GPUS)
        return fail(error, "\"gpus\" must list at most %d GPUs", MAX_GPUS);
    for (size_t i = 0; i < json_array_size(gpus); i++)
        if (!read_gpu(machine, json_array_get(gpus, i), cpus))
            return fail(error, "\"near\" of GPU %zu must be ranges of the machine's CPUs", i);
    return true;
}

struct machine *machine_from_json(const json_t *json, struct error *error)
{
    const size_t cpu_count = json_array_size(json_object_get(json, "cpus"));
    if (cpu_count < 1 || cpu_count > MAX_CPUS) {
        fail(error, "\"cpus\" must list 1 to %d CPUs", MAX_CPUS);
        return NULL;
    }
    struct machine *machine = machine_create(cpu_count);
    hwloc_bitmap_t cpus = bitmap_create();
    if (!read_machine(machine, json, cpus, error)) {
        machine_destroy(machine);
        machine = NULL;
    }
    hwloc_bitmap_free(cpus);
    return machine;
}

static json_t *node_to_json(const struct allocation *allocation, const struct node *node)
{
    size_t machine = 0;
    while (allocation->machines[machine] != node->machine)
        machine++;
    json_t *gpus = must(json_array());
    for (EACH_MEMBER(gpu, node->held.gpus))
        json_array_append_new(gpus, json_integer(gpu));
    return must(json_pack("{so sI so so sI so*}", "name", json_string_nocheck(node->name),
                          "machine", (json_int_t)machine, "cpus", set_to_json(node->held.cpus),
                          "gpus", gpus, "memory_mib", (json_int_t)node->held.memory_mib, "lost",
                          node->lost ? json_true() : NULL));
}

json_t *allocation_to_json(const struct allocation *allocation)
{
    json_t *machines = must(json_array());
    for (size_t i = 0; i < allocation->machine_count; i++)
        json_array_append_new(machines, machine_to_json(allocation->machines[i]));
    json_t *nodes = must(json_array());
    for (size_t i = 0; i < allocation->node_count; i++)
        json_array_append_new(nodes, node_to_json(allocation, &allocation->nodes[i]));
    return must(json_pack("{si sb so so}", "version", FORMAT_VERSION, "unscheduled",
                          allocation->unscheduled, "nodes", nodes, "machines", machines));
}

/* Narrows `held`, which is all there is, to what `json` lists. Without `json` it stays whole. */
static bool narrow(hwloc_bitmap_t held, const json_t *json)
{
    if (!json)
        return true;
    hwloc_bitmap_t all = bitmap_copy(held);
    const bool valid = set_from_json(json, MAX_CPUS, held) && hwloc_bitmap_isincluded(held, all);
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
    int lost = false;
    json_error_t problem;
    /* Strictly: a misspelt "cpus" would otherwise mean the whole node. */
    if (json_unpack_ex(json, &problem, JSON_STRICT, "{ss sI s?o s?o s?o s?b}", "name", &name,
                       "machine", &machine, "cpus", &cpus, "gpus", &gpus, "memory_mib", &memory,
                       "lost", &lost) < 0)
        return fail(error, "%s", problem.text);
    if (!*name || strlen(name) > MAX_HOST_NAME)
        return fail(error, "\"name\" must have 1 to %d characters", MAX_HOST_NAME);
    if (!is_below(machine, allocation->machine_count))
        return fail(error, "\"machine\" is no index into \"machines\"");
    if (memory && !(json_is_integer(memory) && json_integer_value(memory) >= 0))
        return fail(error, "\"memory_mib\" must be a whole number, without quotes or a point");

    struct node *node = allocation_add_node(allocation, name, allocation->machines[machine]);
    node_hold_all(node);
    node->held.memory_mib = (uint64_t)json_integer_value(memory);
    node->lost = lost;
    if (!narrow(node->held.cpus, cpus))
        return fail_among(error, "cpus", node->held.cpus);
    return narrow(node->held.gpus, gpus) || fail_among(error, "gpus", node->held.gpus);
}

static bool read_allocation(struct allocation *allocation, const json_t *json, struct error *error)
{
    const json_t *version = json_object_get(json, "version");
    if (version && json_integer_value(version) != FORMAT_VERSION)
        return fail(error, "its \"version\" is not %d, the one that this pxrun reads",
                    FORMAT_VERSION);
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
