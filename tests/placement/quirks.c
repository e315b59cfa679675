/* Each of placement/request/srun_quirks.c, with a line whose plan differs without it. */
#include "tests/placement/examples.h"

#include "tests/tap.h"

/* Two nodes with CPUs 0-3. */
static const struct example plain[] = {
    {"a packed step ignores the job's tasks for each node",
     "--ntasks=4 --nodes=2 --exact --distribution=pack $ntasks-per-node=2", "n1:0 n1:1 n1:2 n2:0",
     NULL},
    {"and so does a planar one", "--ntasks=4 --exact --distribution=plane=3 $ntasks-per-node=2",
     "n1:0 n1:1 n1:2 n2:0", NULL},
    {"a packed step takes only the nodes it needs", "--ntasks=2 --exact --distribution=pack",
     "n1:0 n1:1", NULL},
    {"but all of them under --overcommit", "--ntasks=2 --exact --distribution=pack --overcommit",
     "n1:0 n2:0", NULL},
    {"SLURM_HOSTFILE is followed beside -m",
     "SLURM_HOSTFILE=n2,n1,n2 $distribution=arbitrary --distribution=cyclic",
     "n2:0-1 n1:0-3 n2:2-3", NULL},
    {0},
};

/* Two such nodes, under two versions of Slurm. */
static const struct example slurm_2205[] = {
    {"in 22.05 the job's -c gives no count", "SLURM_CPUS_PER_TASK=2 --nodes=1", "n1:0-1", NULL},
    {"but SRUN_CPUS_PER_TASK does", "SRUN_CPUS_PER_TASK=2 --nodes=1", "n1:0-1 n1:2-3",
     "as many as fit"},
    {"and -N leaves the job's count as it is", "$ntasks=4 $ntasks-per-node=2 --nodes=1",
     "n1:0 n1:1 n1:2 n1:3", ""},
    {0},
};
static const struct example slurm_2311[] = {
    {"and so does the job's -c in 23.11", "SLURM_CPUS_PER_TASK=2 --nodes=1", "n1:0-1 n1:2-3",
     "as many as fit"},
    {"where -N counts by the job's tasks a node", "$ntasks=4 $ntasks-per-node=2 --nodes=1",
     "n1:0-1 n1:2-3", NULL},
    {0},
};

/* n1 holds CPU 0, and n2 CPUs 0-3. */
static const struct example uneven[] = {
    {"by default no node is overcommitted while a CPU is idle", "--ntasks=4 --exact --overcommit",
     "n1:0 n2:0 n2:1 n2:2", NULL},
    {"blocks that were asked for are even", "--ntasks=4 --exact --overcommit --distribution=block",
     "n1:0 n1:0 n2:0 n2:1", NULL},
    {0},
};

/* The other way round. */
static const struct example uneven_first_larger[] = {
    {"a packed step keeps the nodes of an uneven job", "--ntasks=3 --exact --distribution=pack",
     "n1:0 n1:1 n2:0", NULL},
    {0},
};

/* Two packages, each with two cores of four threads: core 0 has CPUs 0, 4, 8 and 12. */
static const struct example threaded[] = {
    {"a step that fits one core takes no second", "--ntasks=2 --cpus-per-task=2 --cpu-bind=threads",
     "n1:0,4 n1:8,12", NULL},
    {0},
};

/* One node. GPUs 1 and 0 are near CPUs 0-1 and 2-3. */
static const struct example accelerated[] = {
    {"SLURM_NTASKS yields to GPUs if it equals the nodes", "$ntasks=1 $ntasks-per-gpu=1",
     "n1:0-1/1 n1:2-3/0", "implied"},
    {"but not otherwise", "$ntasks=2 $ntasks-per-gpu=2", "n1:2/0 n1:3/0", NULL},
    {"an inherited per_task yields to --gpus-per-task",
     "--ntasks=1 --gpus-per-task=2 $gpu-bind=per_task:1", "n1:0-3/0,1", NULL},
    {"an inherited single yields to --ntasks-per-gpu", "--ntasks-per-gpu=1 $gpu-bind=single:2",
     "n1:0-1/1 n1:2-3/0", NULL},
    {0},
};

/* The same, where the job holds only GPU 1. */
static const struct example confined[] = {
    {"a list may count the job's GPUs from 0", "--ntasks=1 --gpu-bind=map_gpu:0", "n1:0-3/1", NULL},
    {0},
};

static void try_order_without_count(unsigned slurm_version, const char *order, const char *claim)
{
    struct allocation *job = model_job((struct shape){1, 1, 1, 4, 1, 0}, 2);
    job->site.slurm_version = slurm_version;
    struct plan *plan = NULL;
    model_plan(job, NULL, "--cpus-per-task=4", &plan, &(struct error){0});
    tap_same_text(plan ? plan->distribution : "no plan", order, "%s", claim);
    plan_destroy(plan);
    allocation_destroy(job);
}

int main(void)
{
    const struct shape four_cores = {1, 1, 1, 4, 1, 0}, two_gpus = {1, 2, 1, 2, 1, 1};
    try_examples(model_job(four_cores, 2), plain);
    try_examples(model_job((struct shape){2, 1, 1, 2, 4, 0}, 1), threaded);
    try_examples(model_job(two_gpus, 1), accelerated);

    struct allocation *job = model_job(four_cores, 2);
    model_set(job->nodes[0].held.cpus, "0");
    try_examples(job, uneven);

    job = model_job(four_cores, 2);
    model_set(job->nodes[1].held.cpus, "0");
    try_examples(job, uneven_first_larger);

    job = model_job(four_cores, 2);
    job->site.slurm_version = 2205;
    try_examples(job, slurm_2205);
    job = model_job(four_cores, 2);
    job->site.slurm_version = 2311;
    try_examples(job, slurm_2311);
    try_order_without_count(2205, "cyclic",
                            "in 22.05 one task a node is cyclic, however it was counted");
    try_order_without_count(2311, "block", "but from 23.11 on not where as many as fit were taken");

    job = model_job(two_gpus, 1);
    model_set(job->nodes[0].held.gpus, "1");
    try_examples(job, confined);
    return tap_done();
}
