#include "pmix_server/step/binding.h"

#include "common/memory.h"

#include <stdlib.h>

static struct kernel_mask mask_of(hwloc_const_bitmap_t set)
{
    struct kernel_mask mask = {.word_count = (size_t)MAX(hwloc_bitmap_nr_ulongs(set), 1)};
    mask.words = xcalloc(mask.word_count, sizeof *mask.words);
    hwloc_bitmap_to_ulongs(set, (unsigned)mask.word_count, mask.words);
    return mask;
}

void binding_of_task(const struct task *task, struct binding *binding)
{
    *binding = (struct binding){0};
    /* A topology from a file describes some other machine. */
    if (!hwloc_topology_is_thissystem(task->server->host->topology))
        return;
    binding->cpus = mask_of(task->slot->cpus);
    binding->memory_is_preferred = task->slot->memory_policy == MEMORY_PREFER;
    if (task->slot->memory_policy != MEMORY_DEFAULT)
        binding->memory_nodes = mask_of(task->slot->memory_nodes);
}

void binding_free(struct binding *binding)
{
    free(binding->cpus.words);
    free(binding->memory_nodes.words);
}

char *binding_list(hwloc_const_bitmap_t set)
{
    char *list = NULL;
    hwloc_bitmap_list_asprintf(&list, set);
    return must(list);
}
