/* Options from the environment. */
#include "common/memory.h"
#include "tests/options/outcome.h"
#include "tests/tap.h"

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
    {"SLURM_LABELIO=1 SRUN_OUTPUT=o pxrun --pty a", "pty [a]"},
    {"SLURM_KILL_BAD_EXIT=1 SLURM_OPEN_MODE=a pxrun a", "append bad_exit=ends [a]"},
    {"SLURM_DISTRIBUTION=plane SLURM_DIST_PLANESIZE=3 pxrun a", "SLURM_DISTRIBUTION(plane=3) [a]"},
    {"SLURM_DIST_PLANESIZE=3 pxrun -m plane a", "--distribution(plane=3) [a]"},
    {"SLURM_DISTRIBUTION=unknown pxrun a", "[a]"},
    {"SLURM_HOSTFILE=no-such-file pxrun -w n1 a", "hosts=n1 --nodelist(n1) [a]"},
    {"PXRUN_LINGER=5 PXRUN_BOOTSTRAP=local pxrun a", "bootstrap=local linger=5 [a]"},
    {"SLURM_CPUS_PER_TASK=2 pxrun a : b",
     "SLURM_CPUS_PER_TASK(2) [a] : SLURM_CPUS_PER_TASK(2) [b]"},
    {"SRUN_CONTAINER=c pxrun a", "srun_reason=SRUN_CONTAINER=c [--container=c] [a]"},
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

int main(void)
{
    check_outcomes(inputs, LENGTH_OF(inputs));
    check_outcomes(no_requests, LENGTH_OF(no_requests));
    return tap_done();
}
