/* A line of a list is a small job. Slurm's variables for the job name only the line's share, so
 * that an mpirun inside it keeps to that. An inner pxrun is held to it by the hub. */
#include "pmix_server/step/plugin.h"

static bool is_wanted(const struct server *server)
{
    return plugin_option(&server->launch, "line-job") && !server->launch.preserve_environment;
}

static void step_environment(const struct server *server, struct variables *environment)
{
    /* Open MPI would bind to the node's first cores, whichever the line has. */
    variable_suggest(environment, "OMPI_MCA_hwloc_base_binding_policy", "none");
    variable_suggest(environment, "PRTE_MCA_hwloc_default_binding_policy", "none");
    if (!variable_value(environment, "SLURM_JOB_ID"))
        return;
    const struct step_info *info = &server->info;
    variable_set(environment, "SLURM_JOB_NODELIST", info->node_list);
    variable_set(environment, "SLURM_NODELIST", info->node_list);
    variable_set_number(environment, "SLURM_JOB_NUM_NODES", info->map.node_count);

    const int cpus = hwloc_bitmap_weight(server->layout.step_cpus);
    struct buffer counts = {0};
    buffer_printf(&counts, info->map.node_count > 1 ? "%d(x%u)" : "%d", cpus, info->map.node_count);
    variable_set(environment, "SLURM_JOB_CPUS_PER_NODE", buffer_text(&counts));
    /* mpirun has as many slots as this says, and a node's lone task is the script that calls it. */
    const size_t cores = machine_count_cores(server->host->machine, server->layout.step_cpus);
    counts.length = 0;
    buffer_printf(&counts, info->map.node_count > 1 ? "%zu(x%u)" : "%zu", cores,
                  info->map.node_count);
    if (info->map.task_count == info->map.node_count)
        variable_set(environment, "SLURM_TASKS_PER_NODE", buffer_text(&counts));
    buffer_free(&counts);
}

const struct plugin line_job_plugin = {
    .name = "line-job",
    .is_wanted = is_wanted,
    .step_environment = step_environment,
    .forget = plugin_keeps_nothing,
};
