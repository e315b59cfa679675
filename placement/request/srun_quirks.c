#include "placement/request/srun_quirks.h"
#include "placement/model/bitmap.h"

bool quirk_ntasks_may_be_implied(const struct effective_options *options, size_t job_node_count)
{
    const struct setting_value *ntasks = options->value[SET_NTASKS];
    return source_of(ntasks) == FROM_ENVIRONMENT && ntasks->number == job_node_count;
}

bool quirk_nodes_cancel_ntasks(const struct effective_options *options, unsigned slurm_version)
{
    return (slurm_version == 0 || slurm_version > 2205) && is_explicit(options->value[SET_NODES]) &&
           source_of(options->value[SET_NTASKS]) == FROM_ENVIRONMENT &&
           source_of(options->value[SET_NTASKS_PER_NODE]) == FROM_ENVIRONMENT;
}

static bool is_variable(const struct setting_value *value, const char *prefix)
{
    return source_of(value) == FROM_ENVIRONMENT && starts_with(value->setting->origin.name, prefix);
}

bool quirk_size_gives_no_count(const struct setting_value *size, unsigned slurm_version)
{
    return slurm_version >= 2205 && slurm_version < 2311 && is_variable(size, "SLURM_");
}

bool quirk_host_file_is_followed(const struct setting_value *hosts)
{
    return is_variable(hosts, "SLURM_HOSTFILE");
}

bool quirk_gpu_binding_repeats_count(const struct setting_value *bind)
{
    if (!bind || is_explicit(bind))
        return false;
    return bind->binding.method == BIND_PER_TASK || bind->binding.method == BIND_SINGLE;
}

bool quirk_distribution_drops_tasks_per_node(const struct effective_options *options)
{
    const struct distribution *distribution = &options->distribution;
    const struct setting_value *per_node = options->value[SET_NTASKS_PER_NODE];
    if (!per_node || source_of(per_node) >= source_of(options->value[SET_DISTRIBUTION]))
        return false;
    return distribution->pack || distribution->nodes == ORDER_PLANE ||
           distribution->nodes == ORDER_ARBITRARY;
}

static bool is_homogeneous(const struct allocation *allocation, uint64_t component)
{
    const struct node *first = NULL;
    for (size_t i = 0; i < allocation->node_count; i++) {
        const struct node *node = &allocation->nodes[i];
        if (node->component != component || node->lost)
            continue;
        if (!first)
            first = node;
        if (bitmap_size(node->held.cpus) != bitmap_size(first->held.cpus))
            return false;
    }
    return true;
}

bool quirk_packed_step_keeps_nodes(const struct effective_options *options,
                                   const struct allocation *allocation)
{
    if (is_explicit(options->value[SET_NODELIST]) && !is_explicit(options->value[SET_NODES]))
        return false;
    return options->overcommit || !is_homogeneous(allocation, options->number[SET_HET_GROUP]);
}

enum distribution_order quirk_node_order(const struct effective_options *options, size_t tasks,
                                         size_t node_count)
{
    if (options->distribution.nodes != ORDER_DEFAULT)
        return options->distribution.nodes;
    const bool has_levels = is_explicit(options->socket_order_cause);
    return tasks <= node_count && !has_levels ? ORDER_CYCLIC : ORDER_BLOCK;
}

bool quirk_order_precedes_count(unsigned slurm_version)
{
    return slurm_version >= 2311;
}

bool quirk_overcommits_last(const struct effective_options *options)
{
    return options->distribution.nodes == ORDER_DEFAULT;
}

bool quirk_step_stays_on_one_core(const struct effective_options *options, size_t threads_needed,
                                  size_t threads_per_core)
{
    return options->narrowed && !options->value[SET_NTASKS_PER_CORE] &&
           threads_needed <= threads_per_core;
}

bool quirk_gpu_list_is_relative(const struct bind_option *list, size_t tasks,
                                hwloc_const_bitmap_t held)
{
    for (size_t task = 0; task < tasks; task++)
        if (!hwloc_bitmap_isincluded(bind_option_entry(list, task), held))
            return true;
    return false;
}
