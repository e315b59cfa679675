#include "pmix_server/step/helper_variables.h"

#include "common/environment.h"
#include "pmix_server/step/helper_link.h"

#include <string.h>

/* These tell how srun was made to start the helpers, and what the whole node was given. Some would
 * also make an srun inside the task fail. */
static const char *const of_the_helpers[] = {
    "SLURM_ARBITRARY_NODELIST",
    "SLURM_CPUS_PER_*",
    "SLURM_CPU_BIND*",
    "SLURM_DIST*",
    "SLURM_EXPORT_ENV",
    "SLURM_GPUS*",
    "SLURM_GRES*",
    "SLURM_JOB_CPUS_PER_NODE*",
    "SLURM_JOB_NAME",
    "SLURM_JOB_NODELIST",
    "SLURM_JOB_NUM_NODES",
    "SLURM_LABELIO",
    "SLURM_MEM_BIND*",
    "SLURM_MEM_PER_*",
    "SLURM_MPI_TYPE",
    "SLURM_NNODES",
    "SLURM_NODELIST",
    "SLURM_NPROCS",
    "SLURM_NTASKS*",
    "SLURM_OOM_KILL_STEP",
    "SLURM_OVER*",
    "SLURM_RLIMIT_*",
    "SLURM_SCRIPT_CONTEXT",
    "SLURM_STEP_GPUS",
    "SLURM_TASKS_PER_NODE",
    "SLURM_TRES_*",
    "SLURMD_TRES_*",
    "SRUN_DEBUG",
    "CUDA_VISIBLE_DEVICES",
    "GPU_DEVICE_ORDINAL",
    "ROCR_VISIBLE_DEVICES",
    "ZE_AFFINITY_MASK",
    /* The job has these already. Slurm 23.11 adds them again, whatever --export says. */
    "HYDRA_BOOTSTRAP",
    "HYDRA_LAUNCHER_EXTRA_ARGS",
    "I_MPI_HYDRA_BOOTSTRAP*",
    "OMPI_MCA_plm_slurm_args",
    "PRTE_MCA_plm_slurm_args",
    NULL,
};

void helper_variables_apply(const struct task *task, struct variables *environment)
{
    const struct strings *given = &task->server->launch.helpers.environment;
    const struct strings *found = helper_environment(task->helper);

    for (size_t i = 0; i < given->count; i++) {
        const char *entry = given->items[i];
        if (!environment_get(found, entry) && !entry_matches(entry, of_the_helpers))
            variable_set(environment, entry, NULL);
    }
    for (size_t i = 0; i < found->count; i++) {
        const char *entry = found->items[i], *value = strchr(entry, '=') + 1;
        const char *before = environment_get(given, entry);
        if (!(before && strcmp(before, value) == 0) && !entry_matches(entry, of_the_helpers))
            variable_set(environment, entry, value);
    }
    /* Slurm sets it for the first task of a node alone. */
    variable_suggest(environment, "TMPDIR", FALLBACK_DIRECTORY);
}
