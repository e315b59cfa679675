#include "placement/model/allocation.h"

#include "common/memory.h"
#include "placement/model/bitmap.h"

void resources_init(struct resources *resources)
{
    *resources = (struct resources){.cpus = bitmap_create(), .gpus = bitmap_create()};
}

void resources_copy(struct resources *to, const struct resources *from)
{
    hwloc_bitmap_copy(to->cpus, from->cpus);
    hwloc_bitmap_copy(to->gpus, from->gpus);
    to->memory_mib = from->memory_mib;
}

bool resources_include(const struct resources *whole, const struct resources *part)
{
    return hwloc_bitmap_isincluded(part->cpus, whole->cpus) &&
           hwloc_bitmap_isincluded(part->gpus, whole->gpus) &&
           part->memory_mib <= whole->memory_mib;
}

void resources_free(struct resources *resources)
{
    hwloc_bitmap_free(resources->cpus);
    hwloc_bitmap_free(resources->gpus);
    *resources = (struct resources){0};
}

struct allocation *allocation_create(void)
{
    return xcalloc(1, sizeof(struct allocation));
}

/* Doubles an array whose length has reached a power of two. */
static void *with_room_for_one_more(void *array, size_t length, size_t size)
{
    return length & (length - 1) ? array : xreallocarray(array, 2 * length, size);
}

void allocation_add_machine(struct allocation *allocation, struct machine *machine)
{
    allocation->machines = with_room_for_one_more(allocation->machines, allocation->machine_count,
                                                  sizeof(struct machine *));
    allocation->machines[allocation->machine_count++] = machine;
}

struct node *allocation_add_node(struct allocation *allocation, const char *name,
                                 const struct machine *machine)
{
    allocation->nodes =
        with_room_for_one_more(allocation->nodes, allocation->node_count, sizeof(struct node));
    struct node *node = &allocation->nodes[allocation->node_count++];
    *node = (struct node){.name = xstrdup(name), .machine = machine};
    resources_init(&node->held);
    return node;
}

void node_hold_all(struct node *node)
{
    machine_list_cpus(node->machine, node->held.cpus);
    for (unsigned gpu = 0; gpu < node->machine->gpu_count; gpu++)
        hwloc_bitmap_set(node->held.gpus, gpu);
}

void node_set_slurm_cpu_count(struct node *node, size_t count)
{
    node->cpus_are_cores = count < bitmap_size(node->held.cpus) &&
                           count == machine_count_cores(node->machine, node->held.cpus);
}

void allocation_destroy(struct allocation *allocation)
{
    if (!allocation)
        return;
    for (size_t i = 0; i < allocation->node_count; i++) {
        free(allocation->nodes[i].name);
        resources_free(&allocation->nodes[i].held);
    }
    for (size_t i = 0; i < allocation->machine_count; i++)
        machine_destroy(allocation->machines[i]);
    free(allocation->nodes);
    free(allocation->machines);
    free(allocation);
}
