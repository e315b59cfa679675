#include "launcher/slurm/config.h"

#include "common/environment.h"
#include "common/memory.h"
#include "common/number.h"
#include "common/slurm_syntax.h"

#include <stdlib.h>
#include <string.h>
#include <strings.h>

struct parameter {
    const char *name;
    size_t offset;
    bool is_number;
    uint32_t default_number;
};

#define TEXT(name, field)                                                                          \
    {                                                                                              \
        name, offsetof(struct slurm_config, field), false, 0                                       \
    }
#define NUMBER(name, field, otherwise)                                                             \
    {                                                                                              \
        name, offsetof(struct slurm_config, field), true, otherwise                                \
    }

static const struct parameter parameters[] = {
    NUMBER("AllowedRAMSpace", allowed_ram_space, 100),
    TEXT("BcastParameters", bcast_parameters),
    TEXT("ClusterName", cluster_name),
    NUMBER("ConstrainRAMSpace", constrain_ram_space, 0),
    NUMBER("JobFileAppend", job_file_append, 0),
    NUMBER("KillOnBadExit", kill_on_bad_exit, 0),
    NUMBER("KillWait", kill_wait, 30),
    TEXT("LaunchParameters", launch_parameters),
    TEXT("MpiDefault", mpi_default),
    TEXT("MpiParams", mpi_params),
    TEXT("PMIxEnv", pmix_env),
    TEXT("ProctrackType", proctrack_type),
    NUMBER("PropagatePrioProcess", propagate_prio_process, 0),
    TEXT("PropagateResourceLimits", propagate_resource_limits),
    TEXT("PropagateResourceLimitsExcept", propagate_resource_limits_except),
    TEXT("SelectTypeParameters", select_type_parameters),
    TEXT("SlurmdParameters", slurmd_parameters),
    NUMBER("SlurmdTimeout", slurmd_timeout, 300),
    TEXT("SrunEpilog", srun_epilog),
    TEXT("SrunPortRange", srun_port_range),
    TEXT("SrunProlog", srun_prolog),
    TEXT("SwitchType", switch_type),
    TEXT("TaskEpilog", task_epilog),
    TEXT("TaskPlugin", task_plugin),
    TEXT("TaskPluginParam", task_plugin_param),
    TEXT("TaskProlog", task_prolog),
    TEXT("TopologyPlugin", topology_plugin),
    NUMBER("WaitTime", wait_time, 0),
};

static void *field_of(struct slurm_config *config, const struct parameter *parameter)
{
    return (char *)config + parameter->offset;
}

void slurm_config_init(struct slurm_config *config)
{
    *config = (struct slurm_config){0};
    for (size_t i = 0; i < LENGTH_OF(parameters); i++)
        if (parameters[i].is_number)
            *(uint32_t *)field_of(config, &parameters[i]) = parameters[i].default_number;
}

void slurm_config_free(struct slurm_config *config)
{
    for (size_t i = 0; i < LENGTH_OF(parameters); i++)
        if (!parameters[i].is_number)
            free(*(char **)field_of(config, &parameters[i]));
    strings_free(&config->node_cpu_binds);
    strings_free(&config->partition_cpu_binds);
    slurm_config_init(config);
}

static void set_number(uint32_t *field, const char *value)
{
    uint64_t number;
    if (number_scan(&(const char *){value}, UINT32_MAX, &number)) /* a percentage has decimals */
        *field = (uint32_t)number;
    else if (strcasecmp(value, "UNLIMITED") == 0 || strcasecmp(value, "INFINITE") == 0)
        *field = UINT16_MAX; /* as in Slurm, whose fields have 16 bits */
    else if (strcasecmp(value, "yes") == 0)
        *field = 1;
    else if (strcasecmp(value, "no") == 0)
        *field = 0;
}

static void set_text(char **field, const char *value)
{
    free(*field);
    *field = NULL;
    if (*value && !starts_with(value, "(null"))
        *field = xstrdup(value);
}

static void set_parameter(struct slurm_config *config, const char *name, const char *value)
{
    for (size_t i = 0; i < LENGTH_OF(parameters); i++) {
        const struct parameter *parameter = &parameters[i];
        if (strcasecmp(name, parameter->name) != 0)
            continue;
        if (parameter->is_number)
            set_number(field_of(config, parameter), value);
        else
            set_text(field_of(config, parameter), value);
    }
}

/* The line describes nodes or a partition. One named DEFAULT holds for those that follow. */
static void take_cpu_bind(const struct strings *words, struct strings *binds)
{
    const char *name = words->items[1];
    const char *bind = slurm_syntax_value(words, "CpuBind");
    if (!bind)
        bind = environment_get(binds, "DEFAULT");
    if (!bind || !*name || strchr(name, '='))
        return;
    char *copy = xstrdup(bind);
    environment_set(binds, strcasecmp(name, "DEFAULT") == 0 ? "DEFAULT" : name, copy);
    free(copy);
}

void slurm_config_parse(struct slurm_config *config, const char *text)
{
    for (struct strings words = {0}; slurm_syntax_next_line(&text, &words);) {
        const char *first = words.count > 0 ? words.items[0] : "";
        if (strcasecmp(first, "NodeName") == 0) {
            take_cpu_bind(&words, &config->node_cpu_binds);
        } else if (strcasecmp(first, "PartitionName") == 0) {
            take_cpu_bind(&words, &config->partition_cpu_binds);
        } else {
            for (size_t i = 0; i < words.count; i += 2)
                set_parameter(config, words.items[i], words.items[i + 1]);
        }
    }
}

bool slurm_config_lists(const char *list, const char *word)
{
    struct strings words = {0};
    strings_split(&words, list ? list : "", ",");
    bool found = false;
    for (size_t i = 0; i < words.count && !found; i++)
        found = strcasecmp(words.items[i], word) == 0;
    strings_free(&words);
    return found;
}

bool slurm_config_defaults_to_cray(const struct slurm_config *config)
{
    return config->mpi_default && strstr(config->mpi_default, "cray_shasta");
}

bool slurm_config_has_slingshot(const struct slurm_config *config)
{
    return config->switch_type && strstr(config->switch_type, "slingshot");
}
