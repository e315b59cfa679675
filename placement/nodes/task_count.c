/* Sources are tried from the strongest down, and the first that gives a count by any rule decides.
 * So --ntasks-per-node on the command line outranks SLURM_NTASKS. */
#include "placement/nodes/task_count.h"

#include "common/memory.h"
#include "placement/request/srun_quirks.h"

static struct task_count counted_by(enum count_rule rule, const struct setting_value *cause,
                                    size_t factor, size_t tasks)
{
    return (struct task_count){
        .tasks = tasks, .asked = tasks, .rule = rule, .cause = cause, .factor = factor};
}

/* `tasks_each` tasks for every `gpus_each` GPUs. */
static struct task_count count_by_gpus(struct node_selection *selection, enum count_rule rule,
                                       const struct setting_value *cause, size_t tasks_each,
                                       size_t gpus_each)
{
    const struct effective_options *options = selection->options;
    size_t gpus = explicit_number(options, SET_GPUS);
    if (gpus)
        return counted_by(rule, cause, gpus, MAX(gpus * tasks_each / gpus_each, 1));

    /* If the command line limits the tasks, and says nothing of GPUs, some stay unused. */
    size_t most_per_node = SIZE_MAX;
    if (is_explicit(options->value[SET_NTASKS_PER_NODE]) &&
        !is_explicit(effective_gpu_count(options)))
        most_per_node = options->number[SET_NTASKS_PER_NODE];
    size_t tasks = 0;
    selection_choose_preferred(selection);
    for (size_t i = 0; i < selection->share_count; i++) {
        const size_t offered = gpus_offered(options, selection->shares[i].capacity);
        gpus += offered;
        tasks += MIN(offered * tasks_each / gpus_each, most_per_node);
    }
    if (options->value[SET_GPUS]) {
        gpus = MIN(gpus, options->number[SET_GPUS]);
        tasks = MIN(tasks, gpus * tasks_each / gpus_each);
    }
    return counted_by(rule, cause, gpus, MAX(tasks, 1));
}

static size_t preferred_node_count(struct node_selection *selection)
{
    selection_choose_preferred(selection);
    return MAX(selection->share_count, selection->fewest);
}

static bool has_gpus(struct node_selection *selection)
{
    selection_choose_preferred(selection);
    for (size_t i = 0; i < selection->share_count; i++)
        if (selection->shares[i].capacity->own.gpus)
            return true;
    return false;
}

static unsigned slurm_version_of(const struct node_selection *selection)
{
    return selection->state->allocation->site.slurm_version;
}

static bool is_from(const struct setting_value *value, enum source source)
{
    return value && source_of(value) == source;
}

/* Whether a count by GPUs goes before a SLURM_NTASKS that perhaps nobody asked for. */
static bool gpus_overrule_ntasks(struct node_selection *selection)
{
    const struct effective_options *options = selection->options;
    if (!quirk_ntasks_may_be_implied(options, selection->job_node_count))
        return false;
    if (is_from(options->value[SET_NTASKS_PER_GPU], FROM_ENVIRONMENT))
        return true;
    return options->number[SET_TASK_FOR_EACH_GPU] && !options->value[SET_NTASKS_PER_NODE] &&
           has_gpus(selection);
}

/* The count that the values from one source give, with no tasks if they give none. */
static struct task_count count_from(struct node_selection *selection, enum source source)
{
    const struct effective_options *options = selection->options;
    const struct setting_value *ntasks = options->value[SET_NTASKS];
    if (is_from(ntasks, source) && !gpus_overrule_ntasks(selection) &&
        !quirk_nodes_cancel_ntasks(options, slurm_version_of(selection)))
        return counted_by(COUNT_GIVEN, ntasks, 0, ntasks->number);

    const struct setting_value *per_gpu = options->value[SET_NTASKS_PER_GPU];
    if (is_from(per_gpu, source))
        return count_by_gpus(selection, COUNT_PER_GPU, per_gpu, per_gpu->number, 1);

    const struct setting_value *per_node = options->value[SET_NTASKS_PER_NODE];
    if (is_from(per_node, source)) {
        const size_t node_count = preferred_node_count(selection);
        return counted_by(COUNT_PER_NODE, per_node, node_count, node_count * per_node->number);
    }

    /* A count that takes two values is as strong as the weaker of them. */
    const struct setting_value *per_task = options->value[SET_GPUS_PER_TASK];
    const struct setting_value *gpus = effective_gpu_count(options);
    if (per_task && gpus) {
        const struct setting_value *weaker =
            source_of(gpus) <= source_of(per_task) ? gpus : per_task;
        if (is_from(weaker, source))
            return count_by_gpus(selection, COUNT_GPUS_PER_TASK, weaker, 1,
                                 options->number[SET_GPUS_PER_TASK]);
    }
    return (struct task_count){0};
}

static struct task_count count_by_default(struct node_selection *selection)
{
    const struct effective_options *options = selection->options;
    if (options->number[SET_TASK_FOR_EACH_GPU] && has_gpus(selection))
        return count_by_gpus(selection, COUNT_PER_GPU, options->value[SET_TASK_FOR_EACH_GPU], 1,
                             MAX(options->number[SET_GPUS_PER_TASK], 1));
    const size_t node_count = preferred_node_count(selection);
    const struct setting_value *size = effective_size(options);
    if (!size || size->key == SET_CPUS_PER_GPU ||
        quirk_size_gives_no_count(size, slurm_version_of(selection)))
        return counted_by(COUNT_ONE_A_NODE, NULL, node_count, node_count);
    size_t tasks = 0;
    for (size_t i = 0; i < selection->share_count; i++)
        tasks += MAX(selection->shares[i].capacity->max_tasks_unshared, 1);
    return counted_by(COUNT_AS_MANY_AS_FIT, size, node_count, MAX(tasks, node_count));
}

struct task_count count_tasks(struct node_selection *selection)
{
    const struct effective_options *options = selection->options;
    if (options->distribution.nodes == ORDER_ARBITRARY && !explicit_number(options, SET_NTASKS)) {
        const struct setting_value *hosts = options->value[SET_NODELIST];
        return counted_by(COUNT_LISTED_HOSTS, hosts, 0, hosts->names.count);
    }
    struct task_count count = {0};
    for (int source = FROM_COMMAND_LINE; !count.tasks && source >= FROM_DEFAULT; source--)
        count = count_from(selection, (enum source)source);
    if (!count.tasks)
        count = count_by_default(selection);
    if (!is_explicit(count.cause)) /* it gives way to the nodes that were asked for */
        count.tasks = MAX(count.tasks, selection->fewest);
    return count;
}
