/* What Slurm's variables say of the job. Those that stand for options are in the option table. */
#ifndef SLURM_VARIABLES_H
#define SLURM_VARIABLES_H

#include "common/strings.h"
#include "launcher/slurm/job_nodes.h"

/* Of this process. Each is NULL if it is unset or empty. */
const char *slurm_job_id(void);
const char *slurm_job_partition(void);
const char *slurm_node_name(void);
const char *slurm_cluster_name(void);

/* How many components a heterogeneous job has; 0 in any other. */
size_t slurm_component_count(const struct strings *environment);
/* Appends the environment as that component would have it if it were a job of its own. */
void slurm_component_environment(const struct strings *environment, size_t component,
                                 struct strings *own);

/* The job's nodes, in every component, with their CPUs and memory. There may be none. */
bool slurm_list_nodes(const struct strings *environment, struct job_nodes *nodes,
                      struct error *error);
/* Whether the job counts its GPUs other than by the node. */
bool slurm_counts_gpus(const struct strings *environment);

/* Appends this process's environment for the agents and for what starts them: less what either
 * would take for an instruction, and what belongs to one command and not to the job. */
void slurm_agents_environment(bool through_srun, struct strings *environment);

/* Whether the job is on another cluster than this host, as after `salloc -M`. */
bool slurm_job_is_remote(void);
/* Appends this process's environment for scontrol, squeue and sinfo, so that they ask the job's
 * cluster and ignore the user's defaults. */
void slurm_query_environment(struct strings *environment);

/* What a new job does with a variable that it finds when it is submitted. */
enum slurm_variable_fate {
    SLURM_LEAVES_IT,
    SLURM_SETS_IT,         /* always */
    SLURM_MAY_SET_IT,      /* if the job asked for something */
    SLURM_SETS_IT_BY_NODE, /* GPUs: on each node, if the job has any there */
};
enum slurm_variable_fate slurm_variable_fate(const char *name);
/* Unsets this process's counts of tasks and CPUs where the job cannot have asked for them. */
void slurm_unset_foreign_counts(void);

#endif
