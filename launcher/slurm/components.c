#include "launcher/slurm/components.h"

#include "common/environment.h"
#include "common/hostlist.h"
#include "common/limits.h"
#include "common/memory.h"
#include "launcher/slurm/variables.h"

#include <stdlib.h>
#include <string.h>

/* A component is a job with a number of its own, but tasks get the first one's. */
static void enter_component(struct program *program, size_t component, bool is_named)
{
    struct strings own = {0}, *environment = &program->environment;
    slurm_component_environment(environment, component, &own);
    /* A batch script has these of the first component alone. */
    const char *hosts = environment_get(&own, "SLURM_JOB_NODELIST");
    if (hosts)
        environment_set(&own, "SLURM_NODELIST", hosts);
    /* A node that has GPUs of the job's sets its own lists. */
    static const char *const of_first[] = {"SLURM_JOB_SLUID", "CUDA_VISIBLE_DEVICES",
                                           "ROCR_VISIBLE_DEVICES", "ZE_AFFINITY_MASK",
                                           "GPU_DEVICE_ORDINAL"};
    for (size_t i = 0; component > 0 && i < LENGTH_OF(of_first); i++)
        if (!environment_get(&program->exported, of_first[i]))
            environment_unset(&own, of_first[i]);
    const char *name = environment_get(&own, "SLURM_JOB_NAME");
    if (name && !is_named)
        environment_set(&program->option_variables, "SLURM_JOB_NAME", name);
    const char *leader = environment_get(environment, "SLURM_JOB_ID");
    environment_set(&own, "SLURM_JOB_ID", leader);
    environment_set(&own, "SLURM_JOBID", leader);
    strings_free(environment);
    *environment = own;
}

/* The programs' values of a variable, with commas between. The caller frees the text. */
static char *join_values(const struct launch *launch, const char *name)
{
    struct buffer list = {0};
    for (size_t i = 0; i < launch->program_count; i++) {
        const char *value = environment_get(&launch->programs[i].environment, name);
        if (value)
            buffer_printf(&list, "%s%s", list.length > 0 ? "," : "", value);
    }
    return buffer_take(&list);
}

static void list_all_nodes(struct launch *launch)
{
    char *lists = join_values(launch, "SLURM_JOB_NODELIST");
    struct strings names = {0};
    if (hostlist_expand(&names, lists, MAX_NODES, &(struct error){0}) && names.count > 0) {
        char *hosts = hostlist_fold(&names);
        char *count = xasprintf("%zu", names.count);
        char *cpus = join_values(launch, "SLURM_JOB_CPUS_PER_NODE");
        for (size_t i = 0; i < launch->program_count; i++) {
            struct strings *environment = &launch->programs[i].environment;
            environment_set(environment, "SLURM_JOB_NODELIST", hosts);
            environment_set(environment, "SLURM_NODELIST", hosts);
            environment_set(environment, "SLURM_JOB_NUM_NODES", count);
            environment_set(environment, "SLURM_JOB_CPUS_PER_NODE", cpus);
        }
        free(cpus);
        free(count);
        free(hosts);
    }
    strings_free(&names);
    free(lists);
}

/* Whether -J gave the step its name, which is otherwise the job's or the first program's. */
static bool has_own_name(const struct launch *launch)
{
    const struct program *first = &launch->programs[0];
    const char *usual = environment_get(&first->environment, "SLURM_JOB_NAME");
    if (!usual && first->argv.count > 0)
        usual = basename(first->argv.items[0]);
    return !usual || strcmp(usual, launch->job_name) != 0;
}

void components_set_variables(struct launch *launch, const struct plan *plan,
                              const struct allocation *allocation)
{
    const size_t count = launch->program_count;
    for (size_t i = 0; i < count; i++)
        if (slurm_component_count(&launch->programs[i].environment) == 0)
            return;
    const bool is_named = has_own_name(launch);
    for (size_t i = 0, rank = 0; i < count; rank += plan->parts[i++].task_count) {
        const size_t node = plan->nodes[plan->node_of_rank[rank]].node;
        enter_component(&launch->programs[i], allocation->nodes[node].component, is_named);
    }
    if (count > 1)
        list_all_nodes(launch);
}
