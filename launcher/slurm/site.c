#include "launcher/slurm/site.h"

#include "common/environment.h"
#include "common/hostlist.h"
#include "common/limits.h"
#include "common/memory.h"
#include "common/number.h"
#include "launcher/slurm/scan.h"

#include <stdio.h>
#include <stdlib.h>
#include <strings.h>

static void fill_text(char **setting, const char *value)
{
    if (!*setting && value)
        *setting = xstrdup(value);
}

static bool names_limit(const char *list, const char *name)
{
    char *long_name = xasprintf("RLIMIT_%s", name);
    const bool named = slurm_config_lists(list, "ALL") || slurm_config_lists(list, name) ||
                       slurm_config_lists(list, long_name);
    free(long_name);
    return named;
}

static bool is_propagated(const struct slurm_config *config, const char *name)
{
    if (config->propagate_resource_limits_except)
        return !names_limit(config->propagate_resource_limits_except, name);
    return !config->propagate_resource_limits ||
           names_limit(config->propagate_resource_limits, name);
}

static void withhold_limits(const struct slurm_config *config, struct launch *launch)
{
    for (size_t i = 0; i < NAMED_LIMIT_COUNT; i++)
        if (!is_propagated(config, named_limits[i].name))
            launch->limits[named_limits[i].resource].propagated = false;
}

/* PMIxEnv is "A=1;B=2". pxrun offers PMIx also where srun would not, and there the caller's own
 * values stay. */
static void export_pmix_env(const struct slurm_config *config, struct strings *environment)
{
    const bool overrides = config->mpi_default && starts_with(config->mpi_default, "pmix");
    struct strings entries = {0};
    strings_split(&entries, config->pmix_env, ";");
    for (size_t i = 0; i < entries.count; i++) {
        const char *entry = entries.items[i];
        const bool is_well_formed = *entry != '=' && strchr(entry, '=');
        if (is_well_formed && (overrides || !environment_get(environment, entry)))
            environment_put(environment, entry);
    }
    strings_free(&entries);
}

void site_apply(const struct slurm_config *config, struct submission *submission)
{
    struct policy *policy = &submission->policy;
    if (policy->bad_exit == BAD_EXIT_ENDS_MPI && config->kill_on_bad_exit)
        policy->bad_exit = BAD_EXIT_ENDS_STEP;
    policy->oom_ends_step = given_or(policy->oom_ends_step,
                                     slurm_config_lists(config->task_plugin_param, "OOMKillStep"));
    policy->kill_wait = given_or(policy->kill_wait, config->kill_wait);
    policy->wait = given_or(policy->wait, config->wait_time);
    if (submission->open_mode == OPEN_NOT_GIVEN && config->job_file_append)
        submission->open_mode = OPEN_APPEND;
    fill_text(&submission->prolog, config->srun_prolog);
    fill_text(&submission->epilog, config->srun_epilog);

    struct launch *launch = &submission->launch;
    if (!launch->limits_were_asked)
        withhold_limits(config, launch);
    fill_text(&launch->site.task_prolog, config->task_prolog);
    fill_text(&launch->site.task_epilog, config->task_epilog);
    launch->site.kill_wait = config->kill_wait;
    launch->site.propagate_nice = config->propagate_prio_process;
    if (launch->offer_mpi && config->pmix_env)
        for (size_t i = 0; i < launch->program_count; i++)
            export_pmix_env(config, &launch->programs[i].environment);
}

static bool names_own_memory(const struct request *request)
{
    for (size_t i = 0; i < request_setting_count(request); i++) {
        const struct setting *setting = request_setting(request, i);
        const enum setting_key key = setting->key;
        if ((key == SET_MEM || key == SET_MEM_PER_CPU || key == SET_MEM_PER_GPU) &&
            setting->origin.source == FROM_COMMAND_LINE)
            return true;
    }
    return false;
}

void site_confine_memory(const struct slurm_config *config, struct request *const parts[],
                         struct launch *launch)
{
    bool is_confined =
        config->constrain_ram_space && config->task_plugin && strstr(config->task_plugin, "cgroup");
    for (size_t i = 0; i < launch->program_count; i++)
        is_confined &= names_own_memory(parts[i]);
    char *percent = xasprintf("%u", config->allowed_ram_space);
    if (is_confined)
        plugin_settings_add(&launch->settings, "allowed-ram-space", percent)->is_inherited = true;
    free(percent);
}

/* What the list names as a default binding, in the words of --cpu-bind; or NULL. */
static const char *binding_in(const char *list)
{
    static const char *const words[][2] = {
        {"none", "none"},   {"sockets", "sockets"}, {"socket", "sockets"},
        {"ldoms", "ldoms"}, {"ldom", "ldoms"},      {"cores", "cores"},
        {"core", "cores"},  {"threads", "threads"}, {"thread", "threads"},
    };
    for (size_t i = 0; i < LENGTH_OF(words); i++)
        if (slurm_config_lists(list, words[i][0]))
            return words[i][1];
    return NULL;
}

/* The nodes' CpuBind counts only if all that have one agree. */
static const char *binding_of_nodes(const struct slurm_facts *facts)
{
    const struct strings *binds = &facts->config.node_cpu_binds;
    const char *agreed = NULL;
    bool all_agree = true;
    for (size_t i = 0; i < binds->count; i++) {
        const char *equals = strchr(binds->items[i], '=');
        const char *binding = binding_in(equals + 1);
        char *hosts = xstrndup(binds->items[i], (size_t)(equals - binds->items[i]));
        struct strings names = {0};
        hostlist_expand(&names, hosts, MAX_NODES, &(struct error){0});
        for (size_t k = 0; binding && k < names.count; k++) {
            if (!job_nodes_find(&facts->nodes, 0, names.items[k]))
                continue;
            all_agree &= !agreed || strcmp(agreed, binding) == 0;
            agreed = binding;
        }
        strings_free(&names);
        free(hosts);
    }
    return all_agree ? agreed : NULL;
}

static void describe_binding(const struct slurm_facts *facts, struct site_config *site)
{
    const struct slurm_config *config = &facts->config;
    const char *binding = binding_of_nodes(facts);
    if (!binding && facts->partition)
        binding = binding_in(environment_get(&config->partition_cpu_binds, facts->partition));
    const char *parameter = binding ? "CpuBind" : "TaskPluginParam";
    if (!binding)
        binding = binding_in(config->task_plugin_param);
    const bool verbose = slurm_config_lists(config->task_plugin_param, "verbose");
    if (!binding && !verbose)
        return;
    snprintf(site->cpu_bind, sizeof site->cpu_bind, "%s%s%s", verbose ? "verbose" : "",
             verbose && binding ? "," : "", binding ? binding : "");
    snprintf(site->cpu_bind_parameter, sizeof site->cpu_bind_parameter, "%s", parameter);
}

struct site_config site_for_placement(const struct slurm_facts *facts)
{
    const char *selection = facts->config.select_type_parameters;
    struct site_config site = {
        .slurm_version = facts->version / 100,
        .core_default_dist_block = slurm_config_lists(selection, "CR_CORE_DEFAULT_DIST_BLOCK"),
        .pack_nodes = slurm_config_lists(selection, "CR_Pack_Nodes"),
        .one_task_per_core = slurm_config_lists(selection, "CR_ONE_TASK_PER_CORE"),
        .exclusive_is_not_exact =
            slurm_config_lists(facts->config.launch_parameters, "srun_exclusive_allocation"),
    };
    if (slurm_config_lists(facts->config.slurmd_parameters, "l3cache_as_socket"))
        snprintf(site.socket, sizeof site.socket, "l3");
    else if (slurm_config_lists(facts->config.slurmd_parameters, "numa_node_as_socket"))
        snprintf(site.socket, sizeof site.socket, "numa");
    describe_binding(facts, &site);
    return site;
}
