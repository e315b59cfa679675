#include "pmix_server/wire/facts.h"

#include "common/limits.h"
#include "common/memory.h"

#include <stdlib.h>

void facts_pack(struct buffer *buffer, const struct step_facts *facts)
{
    pack_u32(buffer, facts->id);
    pack_u64(buffer, facts->number);
    pack_u64(buffer, facts->hub_id);
    pack_text(buffer, facts->node_list);
    taskmap_pack(buffer, &facts->map);
    pack_u32(buffer, (uint32_t)facts->part_count);
    for (size_t i = 0; i < facts->part_count; i++) {
        pack_u32(buffer, (uint32_t)facts->parts[i].task_count);
        pack_u32(buffer, facts->parts[i].cpus_per_task);
    }
    pack_text(buffer, facts->distribution);
    pack_u32(buffer, facts->plane_size);
    pack_u32(buffer, facts->verbose_cpus);
    pack_u32(buffer, facts->verbose_gpus);
    pack_u32(buffer, facts->verbose_memory);
    pack_u32(buffer, facts->universe_size);
    pack_u32(buffer, facts->output_credit);
    pack_u32(buffer, facts->parent_step);
    pack_u32(buffer, facts->parent_rank);
}

void facts_unpack(struct reader *reader, struct step_facts *facts)
{
    facts->id = unpack_u32(reader);
    facts->number = unpack_u64(reader);
    facts->hub_id = unpack_u64(reader);
    facts->node_list = xstrdup(unpack_text(reader));
    taskmap_unpack(reader, &facts->map);
    facts->part_count = unpack_count(reader);
    facts->parts = xcalloc(facts->part_count, sizeof *facts->parts);
    for (size_t i = 0; i < facts->part_count; i++) {
        facts->parts[i].task_count = unpack_below(reader, MAX_TASKS + 1);
        facts->parts[i].cpus_per_task = unpack_u32(reader);
    }
    facts->distribution = unpack_copy(reader);
    facts->plane_size = unpack_u32(reader);
    facts->verbose_cpus = unpack_u32(reader);
    facts->verbose_gpus = unpack_u32(reader);
    facts->verbose_memory = unpack_u32(reader);
    facts->universe_size = unpack_u32(reader);
    facts->output_credit = unpack_u32(reader);
    facts->parent_step = unpack_u32(reader);
    facts->parent_rank = unpack_u32(reader);
}

void facts_free(struct step_facts *facts)
{
    free(facts->node_list);
    taskmap_free(&facts->map);
    free(facts->parts);
    free(facts->distribution);
}

void layout_pack(struct buffer *buffer, const struct layout *layout)
{
    pack_u32(buffer, (uint32_t)layout->task_count);
    for (size_t i = 0; i < layout->task_count; i++) {
        const struct slot *slot = &layout->slots[i];
        pack_u32(buffer, (uint32_t)slot->part);
        pack_bitmap(buffer, slot->cpus);
        pack_u32(buffer, (uint32_t)slot->gpu_count);
        for (size_t k = 0; k < slot->gpu_count; k++)
            pack_u32(buffer, slot->gpus[k]);
        pack_u32(buffer, slot->memory_policy);
        pack_bitmap(buffer, slot->memory_nodes);
    }
    pack_bitmap(buffer, layout->step_cpus);
    pack_bitmap(buffer, layout->step_gpus);
    pack_u32(buffer, layout->oversubscribed);
}

static hwloc_bitmap_t unpack_new_bitmap(struct reader *reader)
{
    hwloc_bitmap_t bitmap = must(hwloc_bitmap_alloc());
    unpack_bitmap(reader, bitmap);
    return bitmap;
}

void layout_unpack(struct reader *reader, size_t part_count, struct layout *layout)
{
    *layout = (struct layout){.task_count = unpack_count(reader)};
    layout->slots = xcalloc(layout->task_count, sizeof *layout->slots);
    for (size_t i = 0; i < layout->task_count; i++) {
        struct slot *slot = &layout->slots[i];
        slot->part = unpack_below(reader, part_count);
        slot->cpus = unpack_new_bitmap(reader);
        slot->gpu_count = unpack_count(reader);
        slot->gpus = xcalloc(slot->gpu_count, sizeof *slot->gpus);
        for (size_t k = 0; k < slot->gpu_count; k++)
            slot->gpus[k] = unpack_below(reader, MAX_GPUS);
        slot->memory_policy = (enum memory_policy)unpack_below(reader, MEMORY_PREFER + 1);
        slot->memory_nodes = unpack_new_bitmap(reader);
    }
    layout->step_cpus = unpack_new_bitmap(reader);
    layout->step_gpus = unpack_new_bitmap(reader);
    layout->oversubscribed = unpack_u32(reader);
}

void layout_free_unpacked(struct layout *layout)
{
    for (size_t i = 0; i < layout->task_count; i++) {
        hwloc_bitmap_free(layout->slots[i].cpus);
        free(layout->slots[i].gpus);
        hwloc_bitmap_free(layout->slots[i].memory_nodes);
    }
    free(layout->slots);
    hwloc_bitmap_free(layout->step_cpus);
    hwloc_bitmap_free(layout->step_gpus);
}

void task_end_pack(struct buffer *buffer, const struct task_end *end)
{
    pack_u32(buffer, end->rank);
    pack_u32(buffer, (uint32_t)end->wait_status);
    pack_u32(buffer, end->mpi);
    pack_u32(buffer, end->killed_by_pxrun);
    pack_text(buffer, end->reason);
}

struct task_end task_end_unpack(struct reader *reader, size_t task_count)
{
    struct task_end end = {.rank = unpack_below(reader, task_count)};
    end.wait_status = (int)unpack_u32(reader);
    end.mpi = (enum mpi_state)unpack_below(reader, MPI_STATE_COUNT);
    end.killed_by_pxrun = unpack_u32(reader);
    end.reason = unpack_text(reader);
    return end;
}

void published_pack(struct buffer *buffer, const struct published *name)
{
    pack_text(buffer, name->key);
    pack_u32(buffer, name->step);
    pack_u32(buffer, name->rank);
    pack_bytes(buffer, name->value);
}

struct published published_unpack(struct reader *reader)
{
    struct published name = {.key = unpack_text(reader)};
    name.step = unpack_u32(reader);
    name.rank = unpack_u32(reader);
    name.value = unpack_bytes(reader);
    return name;
}
