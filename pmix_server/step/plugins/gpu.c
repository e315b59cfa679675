/* Shows each task its GPUs, and no others, through the vendors' visibility variables. */
#include "common/memory.h"
#include "pmix_server/step/plugin.h"

#include <stdlib.h>
#include <string.h>

static const enum gpu_vendor vendors[] = {GPU_NVIDIA, GPU_AMD, GPU_INTEL};

/* These index into what a vendor's own variable leaves, so a stale one hides every GPU. */
static const char *const second_filters[] = {"HIP_VISIBLE_DEVICES", "GPU_DEVICE_ORDINAL"};

static const char *name_of(const struct host *host, unsigned gpu)
{
    size_t place = 0;
    for (unsigned i = 0; i < gpu; i++)
        place += (size_t)hwloc_bitmap_isset(host->gpus, i);
    return host->gpu_names.items[place];
}

static bool governs(const char *variable, const struct host *host, unsigned gpu)
{
    return hwloc_bitmap_isset(host->gpus, gpu) &&
           strcmp(gpu_visibility_variable(host->machine->gpus[gpu].vendor), variable) == 0;
}

/* Returns NULL if the job holds no GPU that the variable governs. */
static char *visible_list(const struct host *host, const char *variable, const struct slot *slot)
{
    bool governs_any = false;
    for (unsigned gpu = 0; gpu < host->machine->gpu_count; gpu++)
        governs_any |= governs(variable, host, gpu);
    if (!governs_any)
        return NULL;
    struct buffer list = {0};
    for (size_t i = 0; i < slot->gpu_count; i++)
        if (governs(variable, host, slot->gpus[i]))
            buffer_printf(&list, "%s%s", list.length ? "," : "", name_of(host, slot->gpus[i]));
    return buffer_take(&list);
}

static void step_environment(const struct server *server, struct variables *environment)
{
    const int count = hwloc_bitmap_weight(server->layout.step_gpus);
    if (count > 0)
        variable_set_number(environment, "SLURM_GPUS_ON_NODE", (uint64_t)count);
}

static void task_environment(const struct task *task, struct variables *environment)
{
    const struct host *host = task->server->host;
    if (hwloc_bitmap_iszero(host->gpus))
        return;
    struct buffer numbers = {0};
    for (size_t i = 0; i < task->slot->gpu_count; i++)
        buffer_printf(&numbers, "%s%u", i ? "," : "", task->slot->gpus[i]);
    if (numbers.length > 0)
        variable_set(environment, "SLURM_STEP_GPUS", buffer_text(&numbers));
    buffer_free(&numbers);

    for (size_t i = 0; i < LENGTH_OF(second_filters); i++)
        variable_set(environment, second_filters[i], NULL);
    for (size_t i = 0; i < LENGTH_OF(vendors); i++) {
        const char *variable = gpu_visibility_variable(vendors[i]);
        char *list = visible_list(host, variable, task->slot);
        variable_set(environment, variable, list);
        /* CUDA counts the fastest first unless it is told to follow the bus. */
        if (list && vendors[i] == GPU_NVIDIA)
            variable_suggest(environment, "CUDA_DEVICE_ORDER", "PCI_BUS_ID");
        free(list);
    }
}

const struct plugin gpu_plugin = {
    .name = "gpu",
    .step_environment = step_environment,
    .task_environment = task_environment,
    .forget = plugin_keeps_nothing,
};
