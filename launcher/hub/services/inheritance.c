/* The children have their parents' prologs, limits, output, GPUs, memory, kind of binding and rules
 * for nodes. What counts or names ranks, or is meant for one program, stays with the parents:
 * sizes, -w, lists of masks, --multi-prog, --wrap, --pty, --torch and input. */
#include "launcher/hub/services/inheritance.h"

#include "common/hostlist.h"
#include "launcher/hub/tries.h"
#include "placement/model/bitmap.h"
#include "placement/request/setting_value.h"

#include <inttypes.h>
#include <stdlib.h>

static char *copy_text(const char *text)
{
    return text ? xstrdup(text) : NULL;
}

/* A route for one rank is for none of the children. A terminal had both streams. */
static struct route inherit_route(const struct launch *parents, size_t part, enum stream stream)
{
    struct route route = *launch_output(parents, part, stream);
    if (parents->pty)
        return (struct route){.kind = ROUTE_CLIENT};
    if (route.kind == ROUTE_ONE_RANK)
        return (struct route){.kind = ROUTE_NOWHERE};
    route.pattern = copy_text(route.pattern);
    return route;
}

struct launch inherit_launch(const struct command *command, size_t part,
                             const struct spawn_call *call)
{
    const struct launch *parents = &command->own_step->launch;
    struct launch launch = {.program_count = call->program_count,
                            .programs = xcalloc(call->program_count, sizeof *launch.programs),
                            .input.kind = ROUTE_NOWHERE,
                            .job_name = copy_text(parents->job_name),
                            .task_prolog = copy_text(parents->task_prolog),
                            .task_epilog = copy_text(parents->task_epilog),
                            .umask = parents->umask,
                            .site = {.task_prolog = copy_text(parents->site.task_prolog),
                                     .task_epilog = copy_text(parents->site.task_epilog),
                                     .kill_wait = parents->site.kill_wait,
                                     .propagate_nice = parents->site.propagate_nice},
                            .nice = parents->nice,
                            .kill_wait = parents->kill_wait,
                            .limits_were_asked = parents->limits_were_asked,
                            .append = parents->append,
                            .label = parents->label,
                            .unbuffered = parents->unbuffered,
                            .preserve_environment = parents->preserve_environment,
                            .offer_mpi = true,
                            .report_start = true};
    plugin_settings_copy(&launch.settings, &parents->settings, true);
    plugin_settings_copy(&launch.settings, &call->settings, false);
    for (size_t i = 0; i < call->program_count; i++)
        schema_copy(&program_schema, &launch.programs[i], &call->programs[i].program);
    for (size_t i = 0; i < LENGTH_OF(launch.limits); i++)
        launch.limits[i] = parents->limits[i];
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        launch.output[stream] = inherit_route(parents, part, stream);
    return launch;
}

/* Were children to write to the file of the rank that spawned them, several nodes would append to
 * one file, and on NFS overwrite each other. */
void inherit_file_names(struct step *children, size_t part)
{
    struct launch *launch = &children->launch;
    if (!launch->output[STREAM_OUTPUT].pattern && !launch->output[STREAM_ERROR].pattern)
        return;
    struct step *root = children->command->own_step;
    struct strings *nodes = &root->nodes_with_files;
    for (size_t i = nodes->count; i < root->plan->node_count; i++)
        strings_add(nodes, step_node_name(&root->nodes[i]));

    const size_t count = children->plan->node_count;
    launch->file_naming = (struct file_naming){
        .step = step_number(root),
        .directory = xstrdup(root->launch.programs[part].directory),
        .first_rank = (uint32_t)root->plan->task_count + root->children_with_files,
        .first_new_node = (uint32_t)nodes->count,
        .node_count = count,
        .node_numbers = xcalloc(count, sizeof(uint32_t))};
    root->children_with_files += (uint32_t)children->plan->task_count;
    for (size_t i = 0; i < count; i++) {
        const char *name = step_node_name(&children->nodes[i]);
        const size_t number = strings_find(nodes, name);
        if (number == nodes->count)
            strings_add(nodes, name);
        launch->file_naming.node_numbers[i] = (uint32_t)number;
    }
}

bool inherits_flag(const struct command *command, size_t part, enum setting_key key)
{
    const struct setting_value *flag =
        request_strongest(command->own_step->ticket.parts[part], key);
    return flag && flag->number;
}

/* Unless it does, a step has all of the job's GPUs wherever it has ranks. */
static bool chooses_gpus(const struct step *step)
{
    for (size_t i = 0; i < step->plan->node_count; i++) {
        const struct step_node *node = &step->nodes[i];
        if (!hwloc_bitmap_isequal(node->layout->step_gpus,
                                  step->hub->allocation->nodes[node->agent].held.gpus))
            return true;
    }
    for (size_t part = 0; part < step->ticket.part_count; part++) {
        const struct request *request = step->ticket.parts[part];
        for (size_t i = 0; i < request_setting_count(request); i++)
            for (const struct setting_value *value = request_values(request, i); value;
                 value = value->next)
                if (value->key >= SET_NTASKS_PER_GPU && value->key <= SET_GPUS_PER_TASK &&
                    source_of(value) != FROM_ENVIRONMENT)
                    return true;
    }
    return false;
}

/* Children see their parents' GPUs, and claim none. Adds to `avoided` the nodes on which they would
 * have none, if they have some elsewhere. */
static void inherit_gpus(struct step *children, hwloc_bitmap_t avoided)
{
    const struct step *root = children->command->own_step;
    const size_t count = root->hub->allocation->node_count;
    const bool were_chosen = chooses_gpus(root);
    const struct resources *unclaimed =
        ledger_offer(root->hub->ledger, &(struct ledger_query){.asker = &children->ticket.claim});
    hwloc_bitmap_t *gpus = children->ticket.gpus = bitmaps_create(count);
    bool has_any = false;
    for (uint32_t node = 0; node < count; node++) {
        const struct step_node *parents = step_node_of_agent(root, node);
        if (parents)
            hwloc_bitmap_copy(gpus[node], parents->layout->step_gpus);
        else if (!were_chosen)
            hwloc_bitmap_copy(gpus[node], unclaimed[node].gpus);
        has_any |= !hwloc_bitmap_iszero(gpus[node]);
    }
    for (unsigned node = 0; has_any && node < count; node++)
        if (hwloc_bitmap_iszero(gpus[node]))
            hwloc_bitmap_set(avoided, node);
}

/* Adds a setting that names the hosts of the parents' value for the key, and the further nodes. */
static bool add_hosts_and_nodes(struct request *request, const struct request *parents,
                                struct setting setting, const struct allocation *allocation,
                                hwloc_const_bitmap_t nodes, struct error *error)
{
    const struct setting_value *own = request_strongest(parents, setting.key);
    if (!nodes || hwloc_bitmap_iszero(nodes))
        return !own || request_add(request, own->setting, error);
    struct strings names = {0};
    if (own)
        strings_add_all(&names, own->names.items);
    for (EACH_MEMBER(node, nodes))
        strings_add(&names, allocation->nodes[node].name);
    char *list = hostlist_fold(&names);
    setting.value = list;
    const bool added = request_add(request, &setting, error);
    free(list);
    strings_free(&names);
    return added;
}

static bool holds_for_children(const struct setting_value *value)
{
    switch (value->key) {
    case SET_CONSTRAINT:
    case SET_POOL:
    case SET_HINT:
    case SET_THREADS_PER_CORE:
        return true;
    case SET_CPU_BIND:
    case SET_MEM_BIND:
        return !value->binding.list;
    default:
        return false;
    }
}

static bool copy_settings(struct request *request, const struct request *parents,
                          struct error *error)
{
    for (size_t i = 0; i < request_setting_count(parents); i++) {
        const struct setting_value *value = request_values(parents, i);
        if (holds_for_children(value) && !request_add(request, value->setting, error))
            return false;
    }
    return true;
}

/* --mem-per-cpu is for each child. Any other amount is for a node, and the family claims it once.
 */
static bool inherit_memory(struct step *children, const struct request *parents,
                           struct error *error)
{
    const struct step *root = children->command->own_step;
    uint64_t least_mib = UINT64_MAX;
    for (size_t i = 0; i < root->plan->node_count; i++)
        least_mib = MIN(least_mib, root->nodes[i].layout->step_memory_mib);
    if (least_mib == 0)
        return true;

    const struct setting_value *per_cpu = request_strongest(parents, SET_MEM_PER_CPU);
    bool added = true;
    if (source_of(per_cpu) > MAX(source_of(request_strongest(parents, SET_MEM)),
                                 source_of(request_strongest(parents, SET_MEM_PER_GPU)))) {
        for (size_t i = 0; added && i < children->ticket.part_count; i++)
            added = request_add(children->ticket.parts[i], per_cpu->setting, error);
        return added;
    }
    children->ticket.claim.shares_memory_of = &root->ticket.claim;
    char *size = xasprintf("%" PRIu64 "M", least_mib);
    added = request_add(children->ticket.parts[0],
                        &(struct setting){SET_MEM, size, {FROM_COMMAND_LINE, "--mem"}}, error);
    free(size);
    return added;
}

bool inherit_placement(struct step *children, size_t part, struct error *error)
{
    const struct step *root = children->command->own_step;
    const struct allocation *allocation = root->hub->allocation;
    const struct request *parents = root->ticket.parts[part];
    hwloc_const_bitmap_t shunned = ledger_shunned_nodes(root->hub->ledger, root->ticket.yields);
    hwloc_bitmap_t avoided = shunned ? bitmap_copy(shunned) : bitmap_create();
    inherit_gpus(children, avoided);

    const struct setting exclude = {SET_EXCLUDE, .origin = {FROM_COMMAND_LINE, "--node-check"}};
    const struct setting avoid = {SET_AVOID, .origin = {FROM_DEFAULT, "a spawn"}};
    bool added = inherit_memory(children, parents, error);
    for (size_t i = 0; added && i < children->ticket.part_count; i++) {
        struct request *request = children->ticket.parts[i];
        added = copy_settings(request, parents, error) &&
                add_hosts_and_nodes(request, parents, exclude, allocation,
                                    tries_unfit_nodes(children->command), error) &&
                add_hosts_and_nodes(request, parents, avoid, allocation, avoided, error);
    }
    hwloc_bitmap_free(avoided);
    return added;
}

bool inherit_unfit_nodes(struct step *step, struct error *error)
{
    hwloc_const_bitmap_t unfit = NULL;
    for (const struct step *outer = step_outer(step); outer && !unfit; outer = step_outer(outer))
        unfit = tries_unfit_nodes(outer->command);
    const struct setting avoid = {SET_AVOID, .origin = {FROM_DEFAULT, "--node-check"}};
    bool added = true;
    for (size_t i = 0; added && unfit && !hwloc_bitmap_iszero(unfit) && i < step->ticket.part_count;
         i++)
        added = add_hosts_and_nodes(step->ticket.parts[i], step->ticket.parts[i], avoid,
                                    step->hub->allocation, unfit, error);
    return added;
}
