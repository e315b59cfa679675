#include "launcher/hub/waste_notes.h"

#include "common/environment.h"
#include "common/hostlist.h"
#include "common/number.h"
#include "placement/model/bitmap.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    LONGEST_LIST = 60,
    IDLE_CORES_PERCENT = 40, /* a step that uses less leaves "most" idle */
    LEAST_IDLE_CORES = 2,
    FULL_MEMORY_PERCENT = 90,
};

static uint64_t count_members(const struct spans *set)
{
    uint64_t count = 0;
    for (size_t i = 0; i < set->count; i++)
        count += set->items[i].last - set->items[i].first + 1;
    return count;
}

/* "rank 3" or "GPUs 1-3,5". */
static void append_members(struct buffer *text, const char *noun, const struct spans *set)
{
    buffer_printf(text, "%s%s ", noun, plural(count_members(set)));
    const size_t start = text->length;
    for (size_t i = 0; i < set->count; i++) {
        if (text->length - start > LONGEST_LIST) {
            buffer_printf(text, ",... (%" PRIu64 " in all)", count_members(set));
            return;
        }
        buffer_printf(text, "%s%u", i > 0 ? "," : "", set->items[i].first);
        if (set->items[i].last > set->items[i].first)
            buffer_printf(text, "-%u", set->items[i].last);
    }
}

/* Of a list such as "4,2", for nested regions, the outermost. 0 if it is not set. */
static uint64_t threads_asked(const struct program *program)
{
    const char *value = environment_get(&program->environment, "OMP_NUM_THREADS");
    uint64_t count;
    return value && number_scan(&value, UINT32_MAX, &count) ? count : 0;
}

char *describe_thread_setting(const struct launch *launch, const struct plan *plan)
{
    for (size_t part = 0; part < launch->program_count; part++) {
        const uint64_t threads = threads_asked(&launch->programs[part]);
        uint64_t fewest = UINT64_MAX;
        for (size_t i = 0; threads > 1 && i < plan->layout_count; i++)
            for (size_t k = 0; k < plan->layouts[i].task_count; k++)
                if (plan->layouts[i].slots[k].part == part)
                    fewest = MIN(fewest, bitmap_size(plan->layouts[i].slots[k].cpus));
        if (threads > fewest)
            return xasprintf(
                "OMP_NUM_THREADS asks for %" PRIu64 " threads, but a task has only %" PRIu64
                " CPU%s; give the tasks -c%" PRIu64 ", or set OMP_NUM_THREADS=%" PRIu64,
                threads, fewest, plural(fewest), threads, fewest);
    }
    return NULL;
}

char *describe_crowding(const struct crowding *crowding)
{
    if (crowding->ranks.count == 0)
        return NULL;
    const bool is_one = count_members(&crowding->ranks) == 1;
    const char *const them = is_one ? "it" : "them";
    const uint32_t threads = crowding->most_threads, cpus = crowding->cpus;
    struct buffer text = {0};
    append_members(&text, "rank", &crowding->ranks);
    buffer_printf(&text, " %s %s%u threads%s on ", is_one ? "runs" : "each run",
                  crowding->least_threads < threads ? "up to " : "", threads,
                  crowding->has_processes ? ", in several processes," : "");
    if (crowding->planned_cpus > 0)
        buffer_printf(&text,
                      "%u of %s %u CPUs, since the program has narrowed its own mask; look for "
                      "taskset, OMP_PROC_BIND, OMP_PLACES or KMP_AFFINITY",
                      cpus, is_one ? "its" : "their", crowding->planned_cpus);
    else if (crowding->has_processes)
        buffer_printf(&text, "%u CPU%s; give %s -c%u, or start fewer workers", cpus, plural(cpus),
                      them, threads);
    else
        buffer_printf(&text, "%u CPU%s; give %s -c%u, or set OMP_NUM_THREADS=%u", cpus,
                      plural(cpus), them, threads, cpus);
    return buffer_take(&text);
}

static void append_nodes(struct buffer *text, const struct spans *agents,
                         const struct allocation *allocation)
{
    struct strings names = {0};
    for (size_t i = 0; i < agents->count; i++)
        for (size_t k = agents->items[i].first;
             k <= agents->items[i].last && k < allocation->node_count; k++)
            strings_add(&names, allocation->nodes[k].name);
    char *list = hostlist_fold(&names);
    if (names.count > 1 && strlen(list) > LONGEST_LIST)
        buffer_printf(text, "%zu nodes, from %s on", names.count, names.items[0]);
    else
        buffer_printf(text, "%s", list);
    free(list);
    strings_free(&names);
}

static const char *advice_on_gpus(const struct idleness *idleness, const struct plan *plan)
{
    size_t gpus = 0;
    bool sees_several = false;
    for (size_t i = 0; i < plan->node_count; i++) {
        const struct layout *layout = &plan->layouts[plan->nodes[i].layout];
        gpus += bitmap_size(layout->step_gpus);
        sees_several |= layout->slots[0].gpu_count > 1;
    }
    if (idleness->idle_gpu_count == idleness->gpu_count)
        return "check that the program was built for GPUs, or leave them to other steps with "
               "--gres=none";
    if (plan->task_count < gpus)
        return "start a task for each GPU with --ntasks-per-gpu=1, or ask for fewer GPUs";
    if (!sees_several)
        return "pxrun --ranks shows the ranks that have no work for theirs";
    return plan->task_count == gpus ? "try --gpus-per-task=1"
                                    : "give each task one GPU with --gpu-bind=closest";
}

char *describe_idle_gpus(const struct idleness *idleness, const struct plan *plan,
                         const struct allocation *allocation)
{
    if (idleness->idle_gpu_count == 0)
        return NULL;
    const uint64_t nodes = count_members(&idleness->agents);
    const uint64_t numbers = count_members(&idleness->idle_gpus);
    const bool nodes_are_alike = idleness->idle_gpu_count == nodes * numbers;
    struct buffer text = {0};
    if (nodes_are_alike)
        append_members(&text, "GPU", &idleness->idle_gpus);
    else
        buffer_printf(&text, "%" PRIu64 " GPUs", idleness->idle_gpu_count);
    buffer_printf(&text, " of ");
    if (nodes_are_alike && nodes > 1 && nodes == plan->node_count)
        buffer_printf(&text, "every node");
    else
        append_nodes(&text, &idleness->agents, allocation);
    buffer_printf(&text, " %s been idle for %d min",
                  nodes_are_alike && numbers == 1 ? "has" : "have", IDLENESS_AGE / 60);
    if (count_members(&idleness->busy_gpus) == 1) {
        buffer_printf(&text, ", and only ");
        append_members(&text, "GPU", &idleness->busy_gpus);
        buffer_printf(&text, " is used");
    }
    buffer_printf(&text, "; %s", advice_on_gpus(idleness, plan));
    return buffer_take(&text);
}

/* A step with GPUs needs few cores, and keeps the others for lack of any other use. */
char *describe_idle_cores(const struct idleness *idleness, const struct plan *plan)
{
    for (size_t i = 0; i < plan->layout_count; i++)
        if (!hwloc_bitmap_iszero(plan->layouts[i].step_gpus))
            return NULL;
    const uint64_t millicores = 1000 * idleness->cores, busy = idleness->busy_millicores;
    if (idleness->node_count < plan->node_count || 100 * busy >= IDLE_CORES_PERCENT * millicores ||
        busy + 1000 * LEAST_IDLE_CORES > millicores + 500)
        return NULL;
    const bool tasks_work = 2 * busy >= 1000 * plan->task_count;
    return xasprintf(
        "the step has used %.1f of its %" PRIu64 " cores for %d min; %s", (double)busy / 1e3,
        idleness->cores, IDLENESS_AGE / 60,
        tasks_work ? "start more tasks (-n) or threads (OMP_NUM_THREADS), or take fewer cores (-c)"
                   : "its tasks mostly wait, and pxrun --ranks and --backtrace show for what");
}

char *describe_full_memory(struct extreme max_of_job, const struct allocation *allocation)
{
    if (allocation->unscheduled || max_of_job.where >= allocation->node_count)
        return NULL;
    const struct node *node = &allocation->nodes[max_of_job.where];
    const uint64_t used_mib = max_of_job.value >> 10, limit_mib = node->held.memory_mib;
    if (limit_mib == 0 || 100 * used_mib < FULL_MEMORY_PERCENT * limit_mib)
        return NULL;
    return xasprintf("the job's steps use %" PRIu64 " MiB of memory on %s, and the job has %" PRIu64
                     " MiB there; ask for more with sbatch --mem, or run fewer tasks on a node",
                     used_mib, node->name, limit_mib);
}
