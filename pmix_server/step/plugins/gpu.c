/* Shows each task its GPUs, and no others, through the vendors' visibility variables.
 *
 * srun sets those of all vendors alike. But HIP applies several in turn, each to what the last
 * has left, so that hides every AMD GPU but the first. A task therefore gets its vendor's variable
 * alone, unless pxrun cannot tell which device its GPU is. */
#include "pmix_server/step/plugins/gpu.h"

#include "common/environment.h"
#include "common/limits.h"
#include "common/memory.h"
#include "common/number.h"
#include "pmix_server/gpus.h"
#include "pmix_server/step/plugin.h"

#include <stdlib.h>
#include <string.h>

#define ZE_HIERARCHY "ZE_FLAT_DEVICE_HIERARCHY"

static const char *const variables[] = {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES",
                                        "ZE_AFFINITY_MASK", "GPU_DEVICE_ORDINAL",
                                        "HIP_VISIBLE_DEVICES"};

static bool is_wanted(const struct server *server)
{
    return !hwloc_bitmap_iszero(server->host->gpus);
}

static const char *name_of(const struct host *host, unsigned gpu)
{
    size_t place = 0;
    for (unsigned i = 0; i < gpu; i++)
        place += (size_t)hwloc_bitmap_isset(host->gpus, i);
    return host->gpu_names.items[place];
}

static bool governs(const char *variable, const struct host *host, unsigned number)
{
    const struct machine_gpu *gpu = &host->machine->gpus[number];
    if (!hwloc_bitmap_isset(host->gpus, number))
        return false;
    if (strcmp(gpu_visibility_variable(gpu->vendor), variable) == 0)
        return true;
    const bool is_in_doubt =
        gpu->vendor == GPU_UNKNOWN || (gpu->near_is_unknown && gpu->vendor != GPU_AMD);
    return is_in_doubt && environment_get(&host->slurm_variables, variable);
}

/* Slurm counts Intel's cards. Unless Level Zero is told to do so too, it counts their tiles. */
static bool counts_tiles(const struct variables *environment)
{
    const char *hierarchy = variable_value(environment, ZE_HIERARCHY);
    return !hierarchy || strcmp(hierarchy, "COMPOSITE") != 0;
}

static void add_name(struct buffer *list, const struct host *host, unsigned gpu, bool by_tile)
{
    const char *name = name_of(host, gpu);
    const unsigned tiles = host->machine->gpus[gpu].tile_count;
    uint64_t card;
    if (!by_tile || tiles <= 1 || !number_parse(name, MAX_GPUS, &card)) {
        buffer_printf(list, "%s%s", list->length ? "," : "", name);
        return;
    }
    for (unsigned tile = 0; tile < tiles; tile++)
        buffer_printf(list, "%s%u", list->length ? "," : "", (unsigned)card * tiles + tile);
}

/* Returns NULL if the job holds no GPU that the variable governs. */
static char *visible_list(const struct host *host, const char *variable, const struct slot *slot,
                          bool by_tile)
{
    bool governs_any = false;
    for (unsigned gpu = 0; gpu < host->machine->gpu_count; gpu++)
        governs_any |= governs(variable, host, gpu);
    if (!governs_any)
        return NULL;
    struct buffer list = {0};
    for (size_t i = 0; i < slot->gpu_count; i++)
        if (governs(variable, host, slot->gpus[i]))
            add_name(&list, host, slot->gpus[i], by_tile);
    /* To Level Zero an empty mask is no mask, but it passes over a number that no device has. */
    if (list.length == 0 && strcmp(variable, gpu_visibility_variable(GPU_INTEL)) == 0)
        buffer_printf(&list, "%d", MAX_GPUS);
    return buffer_take(&list);
}

/* A value that --export gives arrives, unless the node's tasks have different GPUs. One that it
 * only passes on never replaces the task's own: it is likely the list of all that the job has on
 * the caller's node. */
static const char *exported_value(const struct task *task, const char *variable, bool is_governing)
{
    const struct program *program = task_program(task);
    const char *given = environment_get(&program->exported, variable);
    const int on_node = hwloc_bitmap_weight(task->server->layout.step_gpus);
    if (given && is_governing && task->slot->gpu_count < (size_t)on_node) {
        if (task->local_rank == 0)
            server_note(task->server,
                        "%s in --export is not used, because each task has its own GPUs; "
                        "--gpu-bind=none would give all tasks the same",
                        variable);
        return NULL;
    }
    for (size_t i = 0; !given && !is_governing && i < program->exported.count; i++)
        if (strcmp(program->exported.items[i], variable) == 0)
            given = environment_get(&program->environment, variable);
    return given;
}

static void step_environment(const struct server *server, struct variables *environment)
{
    const struct host *host = server->host;
    const int count = hwloc_bitmap_weight(server->layout.step_gpus);
    if (count > 0)
        variable_set_number(environment, "SLURM_GPUS_ON_NODE", (uint64_t)count);
    /* The libraries count the fastest first unless they are told to follow the bus. */
    for (unsigned gpu = 0; gpu < host->machine->gpu_count; gpu++) {
        if (governs(gpu_visibility_variable(GPU_NVIDIA), host, gpu))
            variable_suggest(environment, "CUDA_DEVICE_ORDER", "PCI_BUS_ID");
        const struct machine_gpu *device = &host->machine->gpus[gpu];
        if (device->vendor != GPU_INTEL || !hwloc_bitmap_isset(host->gpus, gpu))
            continue;
        variable_suggest(environment, "ZE_ENABLE_PCI_ID_DEVICE_ORDER", "1");
        /* With more GPUs than there are cards, Slurm's are tiles. */
        if (device->tile_count > 0)
            variable_suggest(environment, ZE_HIERARCHY, "COMPOSITE");
    }
}

static void task_environment(const struct task *task, struct variables *environment)
{
    struct buffer numbers = {0};
    for (size_t i = 0; i < task->slot->gpu_count; i++)
        buffer_printf(&numbers, "%s%u", i ? "," : "", task->slot->gpus[i]);
    if (numbers.length > 0)
        variable_set(environment, "SLURM_STEP_GPUS", buffer_text(&numbers));
    buffer_free(&numbers);

    const bool by_tile = counts_tiles(environment);
    for (size_t i = 0; i < LENGTH_OF(variables); i++) {
        char *list = visible_list(task->server->host, variables[i], task->slot, by_tile);
        const char *exported = exported_value(task, variables[i], list != NULL);
        variable_set(environment, variables[i], exported ? exported : list);
        free(list);
    }
}

void gpu_show_all_of_step(const struct server *server, struct variables *environment)
{
    if (!is_wanted(server))
        return;
    step_environment(server, environment);
    struct slot all = {.gpus = xcalloc(server->host->machine->gpu_count, sizeof *all.gpus)};
    for (int gpu = -1; (gpu = hwloc_bitmap_next(server->layout.step_gpus, gpu)) >= 0;)
        all.gpus[all.gpu_count++] = (unsigned)gpu;
    for (size_t i = 0; i < LENGTH_OF(variables); i++) {
        char *list = visible_list(server->host, variables[i], &all, counts_tiles(environment));
        variable_set(environment, variables[i], list);
        free(list);
    }
    free(all.gpus);
}

const struct plugin gpu_plugin = {
    .name = "gpu",
    .is_wanted = is_wanted,
    .step_environment = step_environment,
    .task_environment = task_environment,
    .forget = plugin_keeps_nothing,
};
