#include "wire/proto/step_info.h"

#include "common/limits.h"

static const struct field plan_part_fields[] = {
    {FIELD(plan_part, task_count), .bound = MAX_TASKS + 1},
    {FIELD(plan_part, cpus_per_task)},
};
static const struct schema plan_part_schema = {SCHEMA(plan_part)};

static bool step_info_is_valid(const void *decoded)
{
    const struct step_info *info = decoded;
    uint64_t task_count = 0;
    for (size_t i = 0; i < info->part_count; i++)
        task_count += info->parts[i].task_count;
    return task_count == info->map.task_count;
}

static const struct field step_info_fields[] = {
    {FIELD(step_info, id)},
    {FIELD(step_info, number)},
    {FIELD(step_info, hub_id)},
    {FIELD(step_info, node_list), .required = true},
    {STRUCT(step_info, map, taskmap_schema)},
    {STRUCT_LIST(step_info, parts, part_count, plan_part_schema)},
    {FIELD(step_info, distribution)},
    {FIELD(step_info, plane_size)},
    {FIELD(step_info, verbose_cpus)},
    {FIELD(step_info, verbose_gpus)},
    {FIELD(step_info, verbose_memory)},
    {FIELD(step_info, universe_size)},
    {FIELD(step_info, output_credit)},
    {FIELD(step_info, parent_step)},
    {FIELD(step_info, parent_rank)},
    {FIELD(step_info, root_step)},
};
const struct schema step_info_schema = {SCHEMA(step_info), .is_valid = step_info_is_valid};

static const struct field slot_fields[] = {
    {FIELD(slot, part), .bound = MAX_PARTS},
    {FIELD(slot, cpus)},
    {LIST(slot, gpus, gpu_count), .bound = MAX_GPUS},
    {FIELD(slot, memory_policy), .bound = MEMORY_PREFER + 1},
    {FIELD(slot, memory_nodes)},
};
static const struct schema slot_schema = {SCHEMA(slot)};

static const struct field layout_fields[] = {
    {STRUCT_LIST(layout, slots, task_count, slot_schema), .required = true},
    {FIELD(layout, step_cpus)},
    {FIELD(layout, step_gpus)},
    {FIELD(layout, oversubscribed)},
    {FIELD(layout, step_memory_mib)},
    {FIELD(layout, cpus_are_cores)},
};
const struct schema layout_schema = {SCHEMA(layout)};

void step_info_free(struct step_info *info)
{
    schema_free(&step_info_schema, info);
}

bool layout_fits_step(const struct layout *layout, const struct step_info *info, uint32_t node)
{
    for (size_t i = 0; i < layout->task_count; i++)
        if (layout->slots[i].part >= info->part_count)
            return false;
    return layout->task_count == taskmap_count_on(&info->map, node);
}
