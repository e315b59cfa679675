/* The parameters of slurm.conf that change what a step does. */
#ifndef SLURM_CONFIG_H
#define SLURM_CONFIG_H

#include "common/buffer.h"
#include "common/strings.h"

#include <stdint.h>

/* Named as in slurm.conf(5). Text that is not set is NULL, and times are in seconds. */
struct slurm_config {
    char *cluster_name;
    uint32_t kill_on_bad_exit, kill_wait, wait_time, job_file_append;
    uint32_t slurmd_timeout; /* 0 for never */
    char *srun_prolog, *srun_epilog, *task_prolog, *task_epilog;
    uint32_t propagate_prio_process;
    char *propagate_resource_limits, *propagate_resource_limits_except;
    char *select_type_parameters, *task_plugin, *task_plugin_param;
    char *mpi_default, *mpi_params, *launch_parameters;
    char *srun_port_range, *switch_type, *topology_plugin;
    char *slurmd_parameters, *proctrack_type, *bcast_parameters;
    uint32_t constrain_ram_space, allowed_ram_space; /* of cgroup.conf; the second in percent */
    char *pmix_env;                                  /* of mpi.conf */
    /* CpuBind, as an environment whose names are host lists, or partitions. Only the files say. */
    struct strings node_cpu_binds, partition_cpu_binds;
};

/* Gives Slurm's own defaults. */
void slurm_config_init(struct slurm_config *config);
/* Reads the text of slurm.conf, or what `scontrol show config` prints. */
void slurm_config_parse(struct slurm_config *config, const char *text);
void slurm_config_free(struct slurm_config *config);

/* Whether a list such as "CR_Core,CR_Pack_Nodes", which may be NULL, has the word in any case. */
bool slurm_config_lists(const char *list, const char *word);

/* Whether MpiDefault is Cray's PMI. */
bool slurm_config_defaults_to_cray(const struct slurm_config *config);
bool slurm_config_has_slingshot(const struct slurm_config *config);

/* Whether this host seems to be part of a Slurm cluster. It may ask the controller, once. */
bool slurm_is_configured(void);
/* Appends the slurm.conf that srun reads here, with the files that it includes, mpi.conf and
 * cgroup.conf. Fails where there is none to be found, as on a login node without configuration
 * files. It may block. */
bool slurm_config_read_files(struct buffer *text);
/* Appends what `scontrol show config` prints, or why it failed. It blocks too. */
bool slurm_config_ask_controller(struct buffer *text);

#endif
