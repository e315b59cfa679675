/* Options from the environment. */
#include "launcher/options/variables.h"
#include "common/memory.h"
#include "tests/options/outcome.h"
#include "tests/tap.h"

#include <stdlib.h>

static const struct outcome inputs[] = {
    {"SLURM_NTASKS=8 pxrun -n2 a", "SLURM_NTASKS(8) --ntasks(2) [a]"},
    {"SLURM_JOB_NUM_NODES=2 SLURM_NNODES=3 pxrun a", "SLURM_NNODES(3) SLURM_JOB_NUM_NODES(2) [a]"},
    {"SRUN_EXPORT_ENV=ALL SLURM_EXPORT_ENV=NONE pxrun a", "export=ALL [a]"},
    {"SLURM_WAIT=9 pxrun -W1 a", "wait=1 [a]"},
    {"SLURM_WAIT=soon pxrun a", "status 2: SLURM_WAIT=soon: expected a whole number"},
    {"SLURM_NTASKS= SLURM_WAIT= pxrun a", "[a]"},
    {"SLURM_LABELIO= SLURM_UNBUFFEREDIO=yes SLURM_OVERLAP=2 pxrun a",
     "label unbuffered SLURM_OVERLAP() [a]"},
    {"SLURM_LABELIO=0 SLURM_OVERLAP=no SLURM_EXCLUSIVE=0 pxrun a", "[a]"},
    {"SLURM_EXCLUSIVE=yes SLURM_IMMEDIATE= pxrun a", "immediate SLURM_EXCLUSIVE() [a]"},
    {"SLURM_KILL_BAD_EXIT=1 SLURM_OPEN_MODE=a pxrun a", "append bad_exit=ends [a]"},
    {"SLURM_DISTRIBUTION=plane SLURM_DIST_PLANESIZE=3 pxrun a", "SLURM_DISTRIBUTION(plane=3) [a]"},
    {"SLURM_DIST_PLANESIZE=3 pxrun -m plane a", "--distribution(plane=3) [a]"},
    {"SLURM_DISTRIBUTION=unknown pxrun a", "[a]"},
    {"SLURM_HOSTFILE=no-such-file pxrun -w n1 a", "hosts=n1 --nodelist(n1) [a]"},
    {"PXRUN_LINGER=5 PXRUN_BOOTSTRAP=local pxrun a", "bootstrap=local linger=5 [a]"},
    {"SLURM_CPUS_PER_TASK=2 pxrun a : b",
     "SLURM_CPUS_PER_TASK(2) [a] : SLURM_CPUS_PER_TASK(2) [b]"},
    {"SRUN_CONTAINER=c pxrun a", "status 1: SRUN_CONTAINER=c needs srun"},
};

static const struct outcome no_requests[] = {
    {"SLURM_JOB_ID=7 SLURM_JOB_NAME=j SLURM_JOB_PARTITION=p SLURM_PARTITION=p SLURM_ACCOUNT=x "
     "SLURM_CPU_FREQ_REQ=Low SLURM_GPU_FREQ=high SLURM_PROFILE=Task SLURM_ACCTG_FREQ=task=5 "
     "SLURM_NETWORK=x SLURM_TASKS_PER_NODE=4 pxrun a",
     "[a]"},
    {"SLURM_STEP_ID=0 SLURM_CPU_BIND=quiet,mask_cpu:0x3 SLURM_CPU_BIND_TYPE=mask_cpu: "
     "SLURM_CPU_BIND_LIST=0x3 SLURM_MEM_BIND=quiet,local SLURM_MEM_BIND_TYPE=local "
     "SLURM_MPI_TYPE=none SLURM_LABELIO=1 pxrun a",
     "[a]"},
    {"SLURM_STEP_ID=0 SLURM_CPU_BIND=verbose,cores SLURM_CPU_BIND_TYPE=mask_cpu: "
     "SLURM_CPU_BIND_LIST=0x3 pxrun a",
     "SLURM_CPU_BIND(verbose,cores) [a]"},
};

/* Parses `pxrun a` as a task of the step that a command with this environment starts. */
static void check_task(const char *claim, char *const outer[], char *const step[],
                       const char *expected_count)
{
    struct strings environment = {0};
    strings_add(&environment, "PXRUN_CONF=");
    strings_adopt(&environment, variables_save_job_defaults(outer));
    strings_add_all(&environment, step);
    struct error error;
    struct options *options =
        options_parse(2, (char *[]){"pxrun", "a", NULL}, environment.items, &error);
    const struct request *request = options->parts[0].request;
    tap_same_text(request_setting_count(request) ? request_setting(request, 0)->value : NULL,
                  expected_count, "%s", claim);
    options_destroy(options);
    strings_free(&environment);
}

static void check_tasks(void)
{
    char *const job[] = {"SLURM_JOB_ID=7", "SLURM_NTASKS=8", NULL};
    char *const step[] = {"SLURM_JOB_ID=7", "SLURM_NTASKS=1", NULL};
    check_task("a task gets the job's count, not its step's", job, step, "8");
    check_task("or none, if the job has none", (char *[]){"SLURM_JOB_ID=7", NULL}, step, NULL);
    check_task("a job that a task submits has its own", job,
               (char *[]){"SLURM_JOB_ID=9", "SLURM_NTASKS=3", NULL}, "3");
    char *saved = variables_save_job_defaults(job);
    check_task("a task's task still gets the job's", (char *[]){saved, step[0], step[1], NULL},
               step, "8");
    free(saved);
}

int main(void)
{
    check_outcomes(inputs, LENGTH_OF(inputs));
    check_outcomes(no_requests, LENGTH_OF(no_requests));
    check_tasks();
    return tap_done();
}
