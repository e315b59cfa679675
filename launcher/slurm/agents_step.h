/* The step of Slurm's in which the agents run: how to ask srun for it. */
#ifndef SLURM_AGENTS_STEP_H
#define SLURM_AGENTS_STEP_H

#include "launcher/slurm/survey.h"

/* Whether that srun can give a step all that the job holds without being told what that is. */
bool agents_step_is_external(unsigned version);

/* Appends the srun line, up to the program, for one task on each node of the component that holds
 * all that the job holds there. `environment` is the one that srun gets. */
void agents_step_command(const struct slurm_facts *facts, unsigned component,
                         const struct strings *environment, struct strings *argv);
/* Appends the part of srun's environment that reaches the agents. */
void agents_step_exports(const struct strings *environment, struct strings *exports);

struct node_range {
    struct job_node *const *items;
    size_t count;
};

/* Appends --gres with all the devices that every one of the nodes has, since a step that names one
 * kind gets no other. */
void srun_ask_for_devices(struct node_range nodes, bool with_gpus, const struct strings *options,
                          struct strings *argv);
/* Appends --network, for so many CPUs' share of a NIC beside what `network`, or NULL, asks for. */
void srun_reserve_slingshot(uint64_t depth, const char *network, struct strings *argv);

#endif
