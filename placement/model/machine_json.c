/* The JSON may come from a file that somebody edited, so reading checks everything that placement
 * relies on. */
#include "placement/model/allocation_json.h"

#include "common/limits.h"
#include "common/memory.h"
#include "placement/model/bitmap.h"
#include "placement/model/json_values.h"

#include <string.h>

static const char *const vendor_names[] = {
    [GPU_UNKNOWN] = "unknown", [GPU_NVIDIA] = "nvidia", [GPU_AMD] = "amd", [GPU_INTEL] = "intel"};
static const char *const nic_kind_names[] = {
    [NIC_UNNAMED] = "unnamed", [NIC_OPENFABRICS] = "openfabrics", [NIC_SLINGSHOT] = "slingshot"};

/* [CPU, core, L3, NUMA node, package], and then the nearest memory if that node has none. */
static json_t *cpu_to_json(const struct machine *machine, const struct machine_cpu *cpu)
{
    json_t *json =
        must(json_pack("[iiiii]", cpu->number, cpu->core, cpu->l3, cpu->numa, cpu->package));
    if (!hwloc_bitmap_isset(machine->memory_nodes, cpu->numa))
        json_array_append_new(json, json_integer(cpu->other_memory));
    return json;
}

static json_t *gpu_to_json(const struct machine_gpu *gpu)
{
    json_t *json = must(json_pack("{ss so* so}", "vendor", vendor_names[gpu->vendor], "type",
                                  json_string(gpu->type), "near", bitmap_to_json(gpu->near)));
    if (gpu->near_is_unknown)
        json_object_set_new(json, "near_is_unknown", json_true());
    return json;
}

static json_t *nic_to_json(const struct machine_nic *nic)
{
    return must(json_pack("{ss ss ss* so}", "kind", nic_kind_names[nic->kind], "name", nic->name,
                          "interface", nic->interface, "near", bitmap_to_json(nic->near)));
}

json_t *machine_to_json(const struct machine *machine)
{
    json_t *cpus = must(json_array()), *gpus = must(json_array()), *nics = must(json_array());
    hwloc_bitmap_t slow = bitmap_create();
    machine_list_slow_cpus(machine, slow);
    for (size_t i = 0; i < machine->cpu_count; i++)
        json_array_append_new(cpus, cpu_to_json(machine, &machine->cpus[i]));
    for (size_t i = 0; i < machine->gpu_count; i++)
        json_array_append_new(gpus, gpu_to_json(&machine->gpus[i]));
    for (size_t i = 0; i < machine->nic_count; i++)
        json_array_append_new(nics, nic_to_json(&machine->nics[i]));
    json_t *json = must(json_pack(
        "{so so so so so}", "cpus", cpus, "slow_cpus", bitmap_to_json(slow), "memory_nodes",
        bitmap_to_json(machine->memory_nodes), "gpus", gpus, "nics", nics));
    hwloc_bitmap_free(slow);
    return json;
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

static bool read_local_memory(struct machine *machine, struct machine_cpu *cpu, const json_t *other)
{
    if (!other) {
        hwloc_bitmap_set(machine->memory_nodes, cpu->numa);
        return true;
    }
    if (!json_is_integer(other) || !is_below(json_integer_value(other), MAX_CPUS))
        return false;
    cpu->other_memory = (unsigned)json_integer_value(other);
    return hwloc_bitmap_isset(machine->memory_nodes, cpu->other_memory);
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
        if (!read_local_memory(machine, cpu, json_array_get(json_array_get(json, i), 5)))
            return fail(error, "the nearest memory of CPU %u is not among \"memory_nodes\"",
                        cpu->number);
    }
    return true;
}

static bool read_slow_cpus(struct machine *machine, const json_t *json)
{
    if (!json)
        return true;
    hwloc_bitmap_t slow = bitmap_create();
    const bool valid = bitmap_from_json(json, MAX_CPUS, slow);
    for (size_t i = 0; i < machine->cpu_count; i++)
        machine->cpus[i].is_slow = hwloc_bitmap_isset(slow, machine->cpus[i].number);
    hwloc_bitmap_free(slow);
    return valid;
}

/* The index of a member's text among `names`, or 0. */
static unsigned read_name(const json_t *json, const char *key, const char *const names[],
                          size_t count)
{
    const char *name = json_string_value(json_object_get(json, key));
    for (unsigned i = 0; name && i < count; i++)
        if (strcmp(name, names[i]) == 0)
            return i;
    return 0;
}

static bool read_near(const json_t *device, hwloc_const_bitmap_t cpus, hwloc_bitmap_t near)
{
    return bitmap_from_json(json_object_get(device, "near"), MAX_CPUS, near) &&
           !hwloc_bitmap_iszero(near) && hwloc_bitmap_isincluded(near, cpus);
}

static bool read_gpu(struct machine *machine, const json_t *json, hwloc_const_bitmap_t cpus)
{
    const enum gpu_vendor vendor = read_name(json, "vendor", vendor_names, LENGTH_OF(vendor_names));
    struct machine_gpu *gpu = machine_add_gpu(machine, vendor);
    const char *type = json_string_value(json_object_get(json, "type"));
    if (type)
        gpu->type = xstrdup(type);
    gpu->near_is_unknown = json_is_true(json_object_get(json, "near_is_unknown"));
    return read_near(json, cpus, gpu->near);
}

static bool read_nic(struct machine *machine, const json_t *json, hwloc_const_bitmap_t cpus)
{
    const char *name = json_string_value(json_object_get(json, "name"));
    const char *interface = json_string_value(json_object_get(json, "interface"));
    if (!name || !is_nic_name(name) || (interface && !is_nic_name(interface)))
        return false;
    const enum nic_kind kind = read_name(json, "kind", nic_kind_names, LENGTH_OF(nic_kind_names));
    return read_near(json, cpus, machine_add_nic(machine, kind, name, interface)->near);
}

static bool read_machine(struct machine *machine, const json_t *json, hwloc_bitmap_t cpus,
                         struct error *error)
{
    if (!bitmap_from_json(json_object_get(json, "memory_nodes"), MAX_CPUS, machine->memory_nodes))
        return fail(error, "\"memory_nodes\" must be ranges such as \"0-3\"");
    if (!read_cpus(machine, json_object_get(json, "cpus"), cpus, error))
        return false;
    const json_t *gpus = json_object_get(json, "gpus");
    if (!json_is_array(gpus) || json_array_size(gpus) > MAX_GPUS)
        return fail(error, "\"gpus\" must list at most %d GPUs", MAX_GPUS);
    for (size_t i = 0; i < json_array_size(gpus); i++)
        if (!read_gpu(machine, json_array_get(gpus, i), cpus))
            return fail(error, "\"near\" of GPU %zu must be ranges of the machine's CPUs", i);
    if (!read_slow_cpus(machine, json_object_get(json, "slow_cpus")))
        return fail(error, "\"slow_cpus\" must be ranges such as \"16-31\"");
    const json_t *nics = json_object_get(json, "nics");
    if (json_array_size(nics) > MAX_NICS)
        return fail(error, "\"nics\" must list at most %d NICs", MAX_NICS);
    for (size_t i = 0; i < json_array_size(nics); i++)
        if (!read_nic(machine, json_array_get(nics, i), cpus))
            return fail(
                error,
                "NIC %zu needs a plain \"name\", and ranges of the machine's CPUs as \"near\"", i);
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
    } else {
        machine_index_cpus(machine);
        machine_index_gpus(machine);
    }
    hwloc_bitmap_free(cpus);
    return machine;
}
