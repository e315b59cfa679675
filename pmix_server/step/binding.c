#include "pmix_server/step/binding.h"

#include "common/memory.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

static char *list_of(hwloc_const_bitmap_t bitmap)
{
    char *list = NULL;
    hwloc_bitmap_list_asprintf(&list, bitmap);
    return must(list);
}

static bool fail_to_bind(const char *what, hwloc_const_bitmap_t set, struct error *error)
{
    char *list = list_of(set);
    fail_errno(error, "cannot bind to %s %s", what, list);
    free(list);
    return false;
}

bool binding_apply(const struct task *task, struct error *error)
{
    hwloc_topology_t topology = task->server->host->topology;
    const struct slot *slot = task->slot;
    if (hwloc_set_cpubind(topology, slot->cpus, HWLOC_CPUBIND_THREAD) < 0)
        return fail_to_bind("CPUs", slot->cpus, error);
    /* Without STRICT, hwloc asks the kernel only to prefer the nodes. */
    const int flags = HWLOC_MEMBIND_THREAD | HWLOC_MEMBIND_BYNODESET |
                      (slot->memory_policy == MEMORY_BIND ? HWLOC_MEMBIND_STRICT : 0);
    if (slot->memory_policy != MEMORY_DEFAULT &&
        hwloc_set_membind(topology, slot->memory_nodes, HWLOC_MEMBIND_BIND, flags) < 0)
        return fail_to_bind("NUMA domains", slot->memory_nodes, error);
    return true;
}

static void report(const struct task *task, const char *option, const char *what, char *list)
{
    dprintf(STDERR_FILENO, "%s: rank %u on %s (local rank %u, pid %d): %s%s\n", option, task->rank,
            task->server->host->name, task->local_rank, getpid(), what, list);
    free(list);
}

void binding_report(const struct task *task)
{
    static const char *const policies[] = {
        [MEMORY_DEFAULT] = "no memory policy",
        [MEMORY_BIND] = "bound to NUMA ",
        [MEMORY_PREFER] = "prefers NUMA ",
    };
    const struct step_facts *facts = &task->server->facts;
    const struct slot *slot = task->slot;
    if (facts->verbose_cpus)
        report(task, "cpu-bind", "CPUs ", list_of(slot->cpus));
    if (facts->verbose_memory)
        report(task, "mem-bind", policies[slot->memory_policy], list_of(slot->memory_nodes));
    if (facts->verbose_gpus) {
        struct buffer gpus = {0};
        for (size_t i = 0; i < slot->gpu_count; i++)
            buffer_printf(&gpus, "%s%u", i ? "," : "", slot->gpus[i]);
        report(task, "gpu-bind", slot->gpu_count ? "GPUs " : "no GPU", buffer_take(&gpus));
    }
}
