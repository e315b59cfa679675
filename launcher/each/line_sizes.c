#include "launcher/each/line_sizes.h"

#include "launcher/each/line_history.h"
#include "placement/small_job.h"

#include <search.h>
#include <stdlib.h>

struct known_size {
    uint64_t key;
    struct line_size size;
};

struct line_sizes {
    const struct allocation *allocation;
    void *known; /* a tree of tsearch(3) */
};

struct line_sizes *line_sizes_create(const struct allocation *allocation)
{
    struct line_sizes *sizes = xcalloc(1, sizeof *sizes);
    sizes->allocation = allocation;
    return sizes;
}

void line_sizes_destroy(struct line_sizes *sizes)
{
    tdestroy(sizes->known, free);
    free(sizes);
}

static uint64_t key_of(const struct line_options *shared)
{
    const struct part_settings *part = &shared->submission.parts[0];
    struct buffer text = {0};
    buffer_printf(&text, "%u\n", shared->submission.policy.gpu_sharers);
    for (size_t i = 0; i < part->count; i++)
        buffer_printf(&text, "%d %d %s\n", (int)part->settings[i].key,
                      (int)part->settings[i].origin.source, part->settings[i].value);
    const uint64_t key = hash_of_text(buffer_text(&text));
    buffer_free(&text);
    return key;
}

static int compare_keys(const void *left, const void *right)
{
    const struct known_size *a = left, *b = right;
    return (a->key > b->key) - (a->key < b->key);
}

static bool measure(const struct line_options *shared, const struct allocation *allocation,
                    struct line_size *size, struct error *error)
{
    const struct placement_input input = {
        .part_count = 1, .parts = &shared->options->parts[0].request, .allocation = allocation};
    struct small_job job = {0};
    struct plan *plan;
    const bool fits = small_job_plan(&job, &input, &plan, error) == PLAN_PLACED;
    small_job_free(&job);
    if (!fits)
        return false;
    *size = (struct line_size){.tasks = plan->task_count,
                               .nodes = plan->node_count,
                               .gpu_sharers = shared->submission.policy.gpu_sharers};
    for (size_t i = 0; i < plan->node_count; i++) {
        const struct layout *layout = &plan->layouts[plan->nodes[i].layout];
        size->cpus += (size_t)hwloc_bitmap_weight(layout->step_cpus);
        size->gpus += (size_t)hwloc_bitmap_weight(layout->step_gpus);
    }
    plan_destroy(plan);
    return true;
}

const struct line_size *line_sizes_get(struct line_sizes *sizes, const struct line_options *shared,
                                       struct error *error)
{
    struct known_size wanted = {.key = key_of(shared)};
    struct known_size *const *found = tfind(&wanted, &sizes->known, compare_keys);
    if (found)
        return &(*found)->size;
    if (!measure(shared, sizes->allocation, &wanted.size, error))
        return NULL;
    struct known_size *known = xcalloc(1, sizeof *known);
    *known = wanted;
    must(tsearch(known, &sizes->known, compare_keys));
    return &known->size;
}
