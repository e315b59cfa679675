/* Says on a task's standard error what a `verbose` binding asked to see. */
#include "common/memory.h"
#include "pmix_server/step/plugin.h"
#include "pmix_server/step/task_output.h"

#include <stdlib.h>

static bool is_wanted(const struct server *server)
{
    return server->info.verbose_cpus || server->info.verbose_memory || server->info.verbose_gpus;
}

/* Frees the list. */
static void report(const struct task *task, const char *option, const char *what, char *list)
{
    char *line = xasprintf("%s: rank %u on %s (local rank %u, pid %d): %s%s", option, task->rank,
                           task->server->host->name, task->local_rank, task->pid, what, list);
    output_say(task, STREAM_ERROR, line);
    free(line);
    free(list);
}

static void task_started(struct task *task)
{
    static const char *const policies[] = {
        [MEMORY_DEFAULT] = "no memory policy",
        [MEMORY_BIND] = "bound to NUMA ",
        [MEMORY_PREFER] = "prefers NUMA ",
    };
    const struct server *server = task->server;
    const struct slot *slot = task->slot;
    if (server->info.verbose_cpus)
        report(task, "cpu-bind", "CPUs ", binding_list(slot->cpus));
    if (server->info.verbose_memory)
        report(task, "mem-bind", policies[slot->memory_policy], binding_list(slot->memory_nodes));
    if (server->info.verbose_gpus) {
        struct buffer gpus = {0};
        for (size_t i = 0; i < slot->gpu_count; i++)
            buffer_printf(&gpus, "%s%u", i ? "," : "", slot->gpus[i]);
        report(task, "gpu-bind", slot->gpu_count ? "GPUs " : "no GPU", buffer_take(&gpus));
    }
}

const struct plugin verbose_plugin = {
    .name = "verbose",
    .is_wanted = is_wanted,
    .task_started = task_started,
    .forget = plugin_keeps_nothing,
};
