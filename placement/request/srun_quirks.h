/* Where placement follows a habit of srun or Slurm rather than a rule of its own. Each has a case
 * in tests/placement/quirks.c. */
#ifndef PLACEMENT_SRUN_QUIRKS_H
#define PLACEMENT_SRUN_QUIRKS_H

#include "placement/request/resolve.h"

/* Slurm sets SLURM_NTASKS to the number of nodes in jobs that never asked for a count. */
bool quirk_ntasks_may_be_implied(const struct effective_options *options, size_t job_node_count);

/* After 22.05, -N on the command line makes srun count by the job's --ntasks-per-node, and not by
 * SLURM_NTASKS, which is for all of the job's nodes. */
bool quirk_nodes_cancel_ntasks(const struct effective_options *options, unsigned slurm_version);

/* From 22.05 until 23.11, srun does not inherit the job's -c, and so starts one task a node where
 * other versions start as many as fit. `slurm_version` is 0 if it is unknown. */
bool quirk_size_gives_no_count(const struct setting_value *size, unsigned slurm_version);

/* SLURM_HOSTFILE names the node of each rank, whatever -m says. */
bool quirk_host_file_is_followed(const struct setting_value *hosts);

/* Slurm exports per_task:N beside --gpus-per-task=N, and single:N beside --ntasks-per-gpu=N. Such
 * a binding repeats that count, and gives way with it. */
bool quirk_gpu_binding_repeats_count(const struct setting_value *bind);

/* A packed, planar or arbitrary step ignores the job's tasks for each node. */
bool quirk_distribution_drops_tasks_per_node(const struct effective_options *options);

/* A packed step keeps all of its nodes under --overcommit, and in a job that holds more CPUs on
 * some nodes than on others. */
bool quirk_packed_step_keeps_nodes(const struct effective_options *options,
                                   const struct allocation *allocation);

/* Unless blocks were asked for, tasks overcommit a node only when every CPU of the step has one. */
bool quirk_overcommits_last(const struct effective_options *options);

/* A narrowed step that is bound to threads, and fits into one core, takes no second core. */
bool quirk_step_stays_on_one_core(const struct effective_options *options, size_t threads_needed,
                                  size_t threads_per_core);

/* Under device cgroups Slurm counts the job's GPUs from 0. So does a list that names, for one of
 * the node's `tasks`, a GPU that is not `held`. */
bool quirk_gpu_list_is_relative(const struct bind_option *list, size_t tasks,
                                hwloc_const_bitmap_t held);

/* Without -m, a step of one task a node is cyclic. So it ignores the network's topology, and rank 0
 * is on the first host of the list, which scripts for torchrun count on. */
enum distribution_order quirk_node_order(const struct effective_options *options, size_t tasks,
                                         size_t node_count);
/* Where the controller counts how many tasks fit, srun has called the step's order block already.
 */
bool quirk_order_precedes_count(unsigned slurm_version);

#endif
