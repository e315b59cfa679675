#include "pmix_server/step/binding.h"

#include "common/memory.h"

#include <limits.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

/* Of set_mempolicy(2). The last came with Linux 5.15, so many systems' headers lack it. */
enum { POLICY_PREFERRED = 1, POLICY_BIND = 2, POLICY_PREFERRED_MANY = 5 };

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
    binding->memory_policy = task->slot->memory_policy;
    if (binding->memory_policy != MEMORY_DEFAULT)
        binding->memory_nodes = mask_of(task->slot->memory_nodes);
}

void binding_free(struct binding *binding)
{
    free(binding->cpus.words);
    free(binding->memory_nodes.words);
}

bool binding_apply_cpus(const struct binding *binding)
{
    const struct kernel_mask *mask = &binding->cpus;
    return mask->word_count == 0 ||
           syscall(SYS_sched_setaffinity, 0, mask->word_count * sizeof *mask->words, mask->words) ==
               0;
}

static bool set_policy(int policy, const struct kernel_mask *mask)
{
    /* The kernel reads one bit fewer than it is told. */
    const size_t bits = mask->word_count * sizeof *mask->words * CHAR_BIT + 1;
    return syscall(SYS_set_mempolicy, policy, mask->words, bits) == 0;
}

bool binding_apply_memory(const struct binding *binding)
{
    const struct kernel_mask *mask = &binding->memory_nodes;
    if (binding->memory_policy == MEMORY_DEFAULT)
        return true;
    if (binding->memory_policy == MEMORY_BIND)
        return set_policy(POLICY_BIND, mask);
    return set_policy(POLICY_PREFERRED_MANY, mask) || set_policy(POLICY_PREFERRED, mask);
}

char *binding_list(hwloc_const_bitmap_t set)
{
    char *list = NULL;
    hwloc_bitmap_list_asprintf(&list, set);
    return must(list);
}
