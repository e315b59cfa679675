/* The step of Slurm's that carries out a plan: how to ask srun for it. */
#ifndef SLURM_TASK_STEP_H
#define SLURM_TASK_STEP_H

#include "common/strings.h"
#include "launcher/slurm/survey.h"
#include "placement/plan.h"
#include "wire/proto/backend_messages.h"
#include "wire/proto/launch.h"

struct task_step {
    const struct slurm_facts *facts; /* the plan's nodes are numbered as these are */
    const struct plan *plan;
    const struct launch *launch;
    const struct backend_request *request;
    const char *name;
    const char *input; /* the pattern that names the helper's program on each node */
    bool serves_cray_pmi;
};

/* What keeps the agents from serving a step that asks for nothing of Slurm's, or NULL. */
const char *task_step_reason(const struct slurm_config *config, const struct plan *plan,
                             const struct launch *launch);
/* Whether Slurm's signals reach all that descends from a task, and not the task alone. */
bool task_step_signals_descendants(const struct slurm_config *config);

/* Appends the environment for srun and sbcast: the program's, less what they would take for
 * options. Its tasks' helpers start with that, and whatever Slurm and its plugins change. */
void task_step_environment(const char *job_id, const struct program *program,
                           const struct backend_request *request, struct strings *environment);

struct task_step_command {
    struct strings argv;
    /* Host lists that srun reads from this process, one for each component. */
    size_t file_count;
    int *files;
};

/* Fills a zeroed command, which must be kept for as long as srun runs, and freed even on failure.
 */
bool task_step_command(const struct task_step *step, struct task_step_command *command,
                       struct error *error);
void task_step_command_free(struct task_step_command *command);

#endif
