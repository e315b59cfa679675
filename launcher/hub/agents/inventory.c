#include "launcher/hub/agents/inventory.h"

#include "common/hostlist.h"
#include "common/memory.h"
#include "common/number.h"
#include "launcher/slurm/gres.h"
#include "placement/model/allocation_json.h"

#include <assert.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

struct known_machine {
    char *key;
    const struct machine *machine;
};

struct inventory {
    const struct job_nodes *nodes;
    struct allocation *allocation; /* a node's machine is NULL until it reports */
    void *known_machines;          /* a tsearch tree */
    size_t missing_count;
    uint64_t slurm_step;
};

struct inventory *inventory_create(const struct job_nodes *nodes)
{
    struct inventory *inventory = xcalloc(1, sizeof *inventory);
    *inventory = (struct inventory){.nodes = nodes, .allocation = allocation_create()};
    inventory->allocation->component_count = job_nodes_component_count(nodes);
    for (size_t i = 0; i < nodes->count; i++) {
        const struct job_node *of_job = nodes->items[i];
        struct node *node = allocation_add_node(inventory->allocation, of_job->name, NULL);
        node->component = of_job->component;
        node->lost = of_job->lost;
        inventory->missing_count += !node->lost;
    }
    return inventory;
}

static int compare_machines(const void *left, const void *right)
{
    const struct known_machine *a = left, *b = right;
    return strcmp(a->key, b->key);
}

/* Nodes share a machine if their summaries are equal, and Slurm's names for their GPUs too. */
static const struct machine *machine_for(struct inventory *inventory, const char *summary,
                                         const char *gres, struct error *error)
{
    char *key = xasprintf("%s %s", gres ? gres : "", summary);
    struct known_machine *const *found =
        tfind(&(struct known_machine){.key = key}, &inventory->known_machines, compare_machines);
    if (found) {
        free(key);
        return (*found)->machine;
    }
    json_t *json = json_loads(summary, 0, NULL);
    struct machine *machine = machine_from_json(json, error);
    json_decref(json);
    if (!machine) {
        free(key);
        return NULL;
    }
    gres_name_gpus(gres, machine);
    struct known_machine *known = xcalloc(1, sizeof *known);
    *known = (struct known_machine){key, machine};
    must(tsearch(known, &inventory->known_machines, compare_machines));
    allocation_add_machine(inventory->allocation, machine);
    return machine;
}

static bool read_cpu_ids(const char *cpu_ids, size_t cpu_count, hwloc_bitmap_t places)
{
    return cpu_ids && hwloc_bitmap_list_sscanf(places, cpu_ids) == 0 &&
           !hwloc_bitmap_iszero(places) && (size_t)hwloc_bitmap_last(places) < cpu_count;
}

/* Where the site confines nothing, the agent's mask is the whole node, whatever the job holds.
 * Slurm's own numbers then keep two jobs on one node apart; failing those, the count serves. */
static void limit_to_job(struct node *node, const struct job_node *of_job)
{
    const struct machine *machine = node->machine;
    if ((size_t)hwloc_bitmap_weight(node->held.cpus) < machine->cpu_count)
        return;
    hwloc_bitmap_t places = must(hwloc_bitmap_alloc());
    if (!read_cpu_ids(of_job->cpu_ids, machine->cpu_count, places)) {
        const size_t count = of_job->cpu_count ? of_job->cpu_count : machine->cpu_count;
        hwloc_bitmap_zero(places);
        hwloc_bitmap_set_range(places, 0, (int)MIN(count, machine->cpu_count) - 1);
    }
    for (unsigned i = 0; i < machine->cpu_count; i++)
        if (!hwloc_bitmap_isset(places, i))
            hwloc_bitmap_clr(node->held.cpus, machine->cpus[i].number);
    hwloc_bitmap_free(places);
}

static bool describe_node(struct inventory *inventory, size_t number,
                          const struct node_report *report, struct error *error)
{
    struct node *node = &inventory->allocation->nodes[number];
    const struct job_node *of_job = inventory->nodes->items[number];
    node->machine = machine_for(inventory, report->machine, of_job->gres, error);
    if (!node->machine)
        return false;
    hwloc_bitmap_copy(node->held.cpus, report->cpus);
    hwloc_bitmap_copy(node->held.gpus, report->gpus);
    node->held.memory_mib = of_job->memory_mib ? of_job->memory_mib : report->memory_mib;
    limit_to_job(node, of_job);
    if (!of_job->one_thread_per_core)
        node_set_slurm_cpu_count(node, of_job->cpu_count);
    uint64_t step = 0;
    number_parse(report->slurm_step, UINT32_MAX, &step);
    inventory->slurm_step = MAX(inventory->slurm_step, step);
    inventory->missing_count--;
    return true;
}

bool inventory_take_report(struct inventory *inventory, const struct frame *frame,
                           struct error *error)
{
    const char *name = inventory->nodes->items[frame->first]->name;
    struct message message;
    if (inventory_has_report(inventory, frame->first) || !frame_decode(frame, &message))
        return fail(error, "the report from %s is malformed", name);
    const bool described = describe_node(inventory, frame->first, &message.report, error);
    message_free(&message);
    return described || fail(error, "the report from %s is malformed: %s", name, error->text);
}

bool inventory_has_report(const struct inventory *inventory, size_t node)
{
    return inventory->allocation->nodes[node].machine != NULL;
}

bool inventory_is_complete(const struct inventory *inventory)
{
    return inventory->missing_count == 0;
}

static void forget_machine(void *item)
{
    struct known_machine *known = item;
    free(known->key);
    free(known);
}

struct allocation *inventory_take_allocation(struct inventory *inventory)
{
    assert(inventory_is_complete(inventory));
    tdestroy(inventory->known_machines, forget_machine);
    inventory->known_machines = NULL;
    struct allocation *allocation = inventory->allocation;
    for (size_t i = 0; i < allocation->node_count; i++) {
        struct node *node = &allocation->nodes[i];
        node->topology_rank = inventory->nodes->items[i]->topology_rank;
        if (node->lost)
            node->machine = allocation->machines[0]; /* it holds nothing, so any will do */
        /* Taken to be like the first, so that steps which would count on it are refused. */
        if (inventory->nodes->items[i]->is_unreachable) {
            node->lost = false;
            node->machine = allocation->nodes[0].machine;
            node->cpus_are_cores = allocation->nodes[0].cpus_are_cores;
            resources_copy(&node->held, &allocation->nodes[0].held);
        }
    }
    return allocation;
}

char *inventory_nodes_short_of_gpus(const struct inventory *inventory)
{
    struct strings names = {0};
    for (size_t i = 0; i < inventory->nodes->count; i++) {
        const struct node *node = &inventory->allocation->nodes[i];
        const uint64_t promised = gres_count(inventory->nodes->items[i]->gres, "gpu");
        if (!node->lost && (uint64_t)hwloc_bitmap_weight(node->held.gpus) < promised)
            strings_add(&names, node->name);
    }
    char *folded = names.count > 0 ? hostlist_fold(&names) : NULL;
    strings_free(&names);
    return folded;
}

uint64_t inventory_slurm_step(const struct inventory *inventory)
{
    return inventory->slurm_step;
}
