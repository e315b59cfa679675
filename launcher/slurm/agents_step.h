/* The step of Slurm's in which the agents run: how to ask srun for it, and what srun says of it. */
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
void srun_ask_for_devices(struct node_range nodes, bool with_gpus, struct strings *argv);

enum srun_news {
    SRUN_SAYS_NOTHING, /* that a user should hear */
    SRUN_QUEUED,       /* Slurm makes no step for now, and srun keeps asking */
    SRUN_UNQUEUED,
    SRUN_TASK_FAILED, /* an agent has, so the words would only confuse */
    SRUN_CANCELLED,   /* by scancel, a limit, or the end of the job; the line says when and why */
    SRUN_ABORTED,     /* the same, in srun's own words, which give no reason */
    SRUN_ERROR,       /* of slurmstepd or a plugin */
};

/* Sorts a line of srun's standard error. */
enum srun_news agents_step_read(const char *line);

#endif
