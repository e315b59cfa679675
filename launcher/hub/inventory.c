#include "launcher/hub/inventory.h"

#include "common/hostlist.h"
#include "common/limits.h"
#include "common/memory.h"
#include "common/number.h"
#include "placement/model/allocation_json.h"

#include <search.h>
#include <stdlib.h>
#include <string.h>

struct inventory {
    struct strings names;
    struct hsearch_data grant_by_name;
    struct grant *grants;
    struct allocation *allocation; /* a node's machine is NULL until it reports */
    struct strings machine_keys;   /* one for each of the allocation's machines */
    size_t report_count;
};

struct inventory *inventory_create(const char *hosts, struct error *error)
{
    struct strings listed = {0};
    if (!hostlist_expand(&listed, hosts, MAX_NODES, error))
        return NULL;
    struct inventory *inventory = xcalloc(1, sizeof *inventory);
    inventory->grants = xcalloc(listed.count, sizeof *inventory->grants);
    inventory->allocation = allocation_create();
    must(hcreate_r(2 * listed.count, &inventory->grant_by_name) ? inventory : NULL);
    for (size_t i = 0; i < listed.count; i++) {
        if (inventory_find_grant(inventory, listed.items[i]))
            continue;
        const size_t node = inventory->names.count;
        strings_add(&inventory->names, listed.items[i]);
        ENTRY *entered;
        hsearch_r((ENTRY){inventory->names.items[node], &inventory->grants[node]}, ENTER, &entered,
                  &inventory->grant_by_name);
        allocation_add_node(inventory->allocation, listed.items[i], NULL);
    }
    strings_free(&listed);
    return inventory;
}

const struct strings *inventory_names(const struct inventory *inventory)
{
    return &inventory->names;
}

struct grant *inventory_grants(struct inventory *inventory)
{
    return inventory->grants;
}

struct grant *inventory_find_grant(void *context, const char *name)
{
    struct inventory *inventory = context;
    ENTRY *found;
    return hsearch_r((ENTRY){.key = (char *)name}, FIND, &found, &inventory->grant_by_name)
               ? found->data
               : NULL;
}

size_t inventory_find(struct inventory *inventory, const char *name)
{
    const struct grant *grant = inventory_find_grant(inventory, name);
    return grant ? (size_t)(grant - inventory->grants) : inventory->names.count;
}

/* Nodes share a machine if their summaries are equal, and Slurm's names for their GPUs too. */
static const struct machine *machine_for(struct inventory *inventory, const char *summary,
                                         const char *gres, struct error *error)
{
    char *key = xasprintf("%s %s", gres ? gres : "", summary);
    for (size_t i = 0; i < inventory->machine_keys.count; i++) {
        if (strcmp(inventory->machine_keys.items[i], key) == 0) {
            free(key);
            return inventory->allocation->machines[i];
        }
    }
    json_t *json = json_loads(summary, 0, NULL);
    struct machine *machine = machine_from_json(json, error);
    json_decref(json);
    if (!machine) {
        free(key);
        return NULL;
    }
    slurm_parse_gpus(gres, machine);
    strings_adopt(&inventory->machine_keys, key);
    allocation_add_machine(inventory->allocation, machine);
    return machine;
}

/* Where the site confines nothing, the agent's mask is the whole node, whatever the job holds.
 * Slurm's own numbers then keep two jobs on one node apart; failing those, the count serves. */
static void limit_to_grant(struct node *node, const struct grant *grant)
{
    const struct machine *machine = node->machine;
    if ((size_t)hwloc_bitmap_weight(node->held.cpus) < machine->cpu_count)
        return;
    hwloc_bitmap_t places = must(hwloc_bitmap_alloc());
    if (!grant->cpu_ids || hwloc_bitmap_list_sscanf(places, grant->cpu_ids) < 0 ||
        hwloc_bitmap_iszero(places) || (size_t)hwloc_bitmap_last(places) >= machine->cpu_count)
        hwloc_bitmap_set_range(places, 0, (int)grant->cpu_count - 1);
    for (unsigned i = 0; i < machine->cpu_count; i++)
        if (!hwloc_bitmap_isset(places, i))
            hwloc_bitmap_clr(node->held.cpus, machine->cpus[i].number);
    hwloc_bitmap_free(places);
}

static uint64_t memory_of(const struct grant *grant, uint64_t installed_mib)
{
    uint64_t per_node = grant->memory_mib, per_cpu = 0;
    if (!per_node)
        number_parse(getenv("SLURM_MEM_PER_NODE"), UINT32_MAX, &per_node);
    if (!per_node && number_parse(getenv("SLURM_MEM_PER_CPU"), UINT32_MAX, &per_cpu))
        per_node = per_cpu * grant->cpu_count;
    return per_node ? per_node : installed_mib;
}

bool inventory_take_report(struct inventory *inventory, size_t number, struct reader *report,
                           struct error *error)
{
    struct node *node = &inventory->allocation->nodes[number];
    const struct grant *grant = &inventory->grants[number];
    const char *summary = unpack_text(report);
    unpack_bitmap(report, node->held.cpus);
    unpack_bitmap(report, node->held.gpus);
    node->held.memory_mib = memory_of(grant, unpack_u64(report));
    if (!(node->machine = machine_for(inventory, summary, grant->gres, error)))
        return fail(error, "the report from %s is malformed: %s", node->name, error->text);
    limit_to_grant(node, grant);
    inventory->report_count++;
    return true;
}

bool inventory_has_report(const struct inventory *inventory, size_t node)
{
    return inventory->allocation->nodes[node].machine != NULL;
}

struct allocation *inventory_allocation(struct inventory *inventory)
{
    return inventory->report_count == inventory->names.count ? inventory->allocation : NULL;
}
