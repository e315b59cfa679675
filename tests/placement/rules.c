/* The rules of placement for a step that is alone in its job, one example each. model.h explains
 * how requests and plans are written. */
#include "tests/placement/examples.h"

#include "common/memory.h"
#include "tests/tap.h"

/* Two nodes of two packages with CPUs 0-3 and 4-7. */
static const struct example plain[] = {
    {"without a count there is one task a node", "", "n1:0-7 n2:0-7", NULL},
    {"shares are even when tasks do not divide the sockets", "--nodes=1 --ntasks=3",
     "n1:0-1 n1:2-4 n1:5-7", NULL},
    {"fcyclic spreads even shares too", "--nodes=1 --ntasks=2 --distribution=*:fcyclic",
     "n1:0-1,4-5 n1:2-3,6-7", NULL},
    {"--exact gives each task one CPU", "--nodes=1 --ntasks=2 --exact", "n1:0 n1:4", NULL},
    {"a range of nodes is used as far as it goes", "--nodes=1-4 --ntasks=2", "n1:0-7 n2:0-7", NULL},
    {"-w alone is where the step runs", "--nodelist=n2", "n2:0-7", NULL},
    {"-w is joined by other nodes when it is too small",
     "--nodelist=n2 --ntasks=2 --cpus-per-task=8", "n1:0-7 n2:0-7", NULL},
    {"arbitrary follows the list", "--distribution=arbitrary --nodelist=n2,n1,n1 $ntasks=16",
     "n2:0-7 n1:0-3 n1:4-7", NULL},
    {"arbitrary needs a host for each task", "--distribution=arbitrary --nodelist=n2 --ntasks=2",
     NULL, "a host for each task"},
    {"arbitrary without hosts is block", "--distribution=arbitrary", "n1:0-7 n2:0-7", "no hosts"},
    {"-N shrinks to the tasks", "--nodes=2 --ntasks=1", "n1:0-7", "using 1 node, not 2"},
    {"too many nodes are refused", "--nodes=2 --relative=1", NULL, "after --relative=1"},
    {"a node outside the job is refused", "--nodelist=n3", NULL, "Choose among n[1-2]"},
    {"-w and -x contradict", "--nodelist=n1 --exclude=n1", NULL, "contradicts --exclude=n1"},
    {"an inherited count yields to -N", "$ntasks=1 --nodes=2", "n1:0-7 n2:0-7", "gives way"},
    {"an inherited count shrinks", "$ntasks=4 $cpus-per-task=4 --nodes=1", "n1:0-3 n1:4-7",
     "room for only 2"},
    {"an inherited size shrinks", "$cpus-per-task=8 --ntasks=2 --nodes=1", "n1:0-3 n1:4-7",
     "$cpus-per-task=8 shrinks to 4"},
    {"a variable outranks both files", "/ntasks=4 $ntasks=1 ~ntasks=3", "n1:0-7", NULL},
    {"the user's file outranks the site's", "~ntasks=1 /ntasks=4", "n1:0-7", NULL},
    {"the last of two equals counts", "--ntasks=4 --ntasks=1", "n1:0-7", NULL},
    {"two sizes contradict", "--cpus-per-task=2 --cores-per-task=2", NULL, "contradicts"},
    {"-c and --tres-per-task may agree", "--ntasks=1 --cpus-per-task=2 --tres-per-task=cpu=2",
     "n1:0-1", NULL},
    {"but not differ", "--cpus-per-task=2 --tres-per-task=cpu=3", NULL, "contradicts"},
    {"a refusal gives the room and what to try", "--ntasks=17", NULL,
     "only 16 can start on the 16 cores (16 threads) of 2 nodes"},
    {"--overcommit starts again with the first CPU",
     "--nodes=1 --ntasks=3 --cpus-per-task=4 --overcommit", "n1:0-3 n1:4-7 n1:0-3", NULL},
    {"--overcommit has a limit", "--ntasks=16000000 --overcommit", NULL, "at most 32768 tasks"},
    {"--ntasks-per-socket alone gives no count", "--ntasks-per-socket=2", "n1:0-7 n2:0-7",
     "only an upper limit"},
    {"ranges stand for masks", "--nodes=1 --ntasks=3 --cpu-bind=list:1-3*2:4,6",
     "n1:1-3 n1:1-3 n1:4,6", NULL},
    {"rank binds in order", "--nodes=1 --ntasks=3 --cpu-bind=rank", "n1:0 n1:1 n1:2", NULL},
    {"a mask loses what the job lacks", "--ntasks=1 --cpu-bind=mask_cpu:fc0", "n1:6-7", "only the"},
    {"a map outside the job is refused", "--cpu-bind=map_cpu:8", NULL, "the job holds CPUs 0-7"},
    {"-c narrows a listed domain", "--nodes=1 --ntasks=2 --cpus-per-task=2 --cpu-bind=map_ldom:1,0",
     "n1:4-5 n1:0-1", NULL},
    {"verbose keeps a weaker binding", "--ntasks=1 --cpu-bind=verbose /cpu-bind=cores", "n1:0",
     NULL},
    {"local memory", "--nodes=1 --ntasks=2 --mem-bind=local", "n1:0-3@bind0 n1:4-7@bind1", NULL},
    {"memory by rank", "--nodes=1 --ntasks=3 --cpu-bind=rank --mem-bind=rank",
     "n1:0@bind0 n1:1@bind1 n1:2@bind0", NULL},
    {"prefer takes the first node of a mask", "--ntasks=1 --mem-bind=prefer,mask_mem:0x3",
     "n1:0-7@prefer0", NULL},
    {"memory that the node lacks is refused", "--mem-bind=map_mem:2", NULL, "n1 has 0-1"},
    {"--mem-per-cpu says what it multiplied by", "--ntasks=1 --mem-per-cpu=200", NULL,
     "--mem-per-cpu=200 x 8 CPUs is 1600 MiB"},
    {"memory spreads a packed step",
     "--ntasks=3 --cpus-per-task=1 --mem-per-cpu=500 --distribution=block,Pack", "n1:0 n1:4 n2:0",
     NULL},
    {"a configured amount of memory shrinks", "--ntasks=1 /mem=2G", "n1:0-7", "1000 MiB"},
    {"other resources are not dropped silently", "--ntasks=1 --gres=nvme:1", "n1:0-7",
     "may use the same nvme"},
    {"a user's file cannot lift the site's policy", "/min-gpus=1 ~min-gpus=0", NULL,
     "min-gpus = 1"},
    {"--cpus-per-gpu needs a GPU", "--cpus-per-gpu=2", NULL, "holds 0 GPUs"},
    {"unless it is a default", "--ntasks=1 /cpus-per-gpu=2", "n1:0-7", NULL},
    {"programs get nodes of their own", "--ntasks=1 : --ntasks=3 --cpus-per-task=2",
     "n1:0-7 n2:0-1 n2:4-5 n2:2-3", NULL},
    {"--het-group only names them", "--het-group=0 --nodes=1 : --het-group=1 --nodes=1",
     "n1:0-7 n2:0-7", NULL},
    {"one leaves the node that a later one names", "--ntasks=1 : --nodelist=n1", "n2:0-7 n1:0-7",
     NULL},
    {"they share nodes rather than shrink", "--ntasks=3 $cpus-per-task=3 : --ntasks=2",
     "n1:0-2 n1:4-6 n2:0-2 n1:3 n2:3", NULL},
    {"a program that finds no room is placed first, and keeps its ranks",
     "--ntasks=3 --cpus-per-task=1 : --ntasks=1 --cpus-per-task=8 : --ntasks=1 --cpus-per-task=5",
     "n2:0 n2:4 n2:1 n1:0-7 n2:2-3,5-7", NULL},
    {"a range of nodes may have only its end", "--nodes=-1", "n1:0-7", NULL},
    {"an inherited size shrinks to leave room for another program",
     "--ntasks=4 $cpus-per-task=4 : --ntasks=1 $cpus-per-task=8 : --ntasks=4 $cpus-per-task=4",
     "n1:0 n1:4 n2:0 n2:4 n1:1 n1:2 n1:5 n2:1 n2:5", "shrinks to 1"},
    {"a feature chooses nodes", "--constraint=n2,n9 $nodes=2", "n2:0-7", NULL},
    {"but not against -w", "--constraint=n2 --nodelist=n1", NULL, "does not satisfy --constraint"},
    {"nor against -N", "--constraint=n2 --nodes=2", NULL, "1 can be used after --constraint"},
    {"in a spawn they only get separate CPUs", "exact --ntasks=1 : --ntasks=3 --cpus-per-task=2",
     "n1:0 n1:1-2 n1:4-5 n2:0-1", NULL},
    {"a later program can be refused", "--ntasks=16 : --ntasks=1", NULL, "program 2: no room"},
    {0},
};

/* One node of two packages, each with two cores of four threads: core 0 has CPUs 0, 4, 8, 12. */
static const struct example threaded[] = {
    {"every core gets a task before any gets two", "--ntasks=5",
     "n1:0,8 n1:2,6,10,14 n1:1,5,9,13 n1:3,7,11,15 n1:4,12", NULL},

    {"on all nodes, the job's size shrinks before its count",
     "$ntasks=2 $cpus-per-task=8 --hint=nomultithread", "n1:0-1 n1:2-3", "shrinks to 2"},
    {"two threads a core", "--ntasks=2 --cpus-per-task=4 --threads-per-core=2",
     "n1:0-1,4-5 n1:2-3,6-7", NULL},
    {"two tasks a core", "--ntasks=3 --ntasks-per-core=2 --distribution=*:block", "n1:0 n1:4 n1:1",
     NULL},
    {"the third level block", "--ntasks=2 --cpu-bind=threads --distribution=*:block:block",
     "n1:0 n1:4", NULL},
    {"the third level cyclic",
     "--ntasks=2 --cpus-per-task=2 --cpu-bind=threads --distribution=*:block:cyclic",
     "n1:0,4 n1:1,5", NULL},
    {"the third level fcyclic",
     "--ntasks=2 --cpus-per-task=2 --cpu-bind=threads --distribution=*:block:fcyclic",
     "n1:0-1 n1:2-3", NULL},
    {"none leaves out the siblings", "--hint=nomultithread --cpu-bind=none", "n1:0-3", NULL},
    {"memory_bound spreads over domains", "--ntasks=2 --hint=memory_bound",
     "n1:0,4,8,12 n1:2,6,10,14", NULL},
    {"a hint and a thread count contradict", "--hint=nomultithread --threads-per-core=2", NULL,
     "contradicts"},
    {"threads a core never give way", "/threads-per-core=1 --ntasks=5", NULL,
     "4 cores (16 threads), which count as 4 CPUs because of threads-per-core = 1"},
    {0},
};

/* Two nodes of two packages. GPUs 3, 2, 1 and 0 are near CPUs 0-3, 4-7, 8-11 and 12-15. */
static const struct example accelerated[] = {
    {"tasks share a GPU and split its home", "--gpus=1 --ntasks-per-gpu=2", "n1:12-13/0 n1:14-15/0",
     NULL},
    {"tasks that share GPUs stay within --gpus", "--gpus=3 --ntasks-per-gpu=2",
     "n1:8-9/1 n1:10-11/1 n1:12-13/0 n1:14-15/0 n2:12-13/0 n2:14-15/0", NULL},
    {"--gpus is spread over the nodes", "--gpus=3", "n1:0-15/0,1 n2:0-15/0", NULL},
    {"more GPUs than the job holds are refused", "--gpus=9", NULL, "more than the 8 GPUs"},
    {"--gpus and --gpus-per-node give the nodes", "--gpus=2 --gpus-per-node=2", "n1:0-15/0,1",
     NULL},
    {"typed GPUs outrank the job's GPUs for each task",
     "--nodes=1 --ntasks=1 --gres=gpu:2 $gpus-per-task=1 $gpu-bind=per_task:1", "n1:0-15/0,1",
     "is set aside"},
    {"--gpus-per-socket", "--nodes=1 --gpus-per-socket=1", "n1:0-15/0,2", NULL},
    {"--gres=none outranks the job's GPUs", "--nodes=1 --gres=none $gpus-per-task=1", "n1:0-15",
     NULL},
    {"--ntasks-per-socket spreads the GPUs",
     "--nodes=1 --ntasks=2 --gpus-per-task=1 --ntasks-per-socket=1", "n1:4-7/2 n1:12-15/0", NULL},
    {"a wide task spills within its package", "--ntasks=1 --gpus-per-task=1 --cpus-per-task=6",
     "n1:10-15/0", NULL},
    {"--cpus-per-gpu takes of each home", "--ntasks=1 --gpus=2 --cpus-per-gpu=1", "n1:8,12/0,1",
     NULL},
    {"--cpus-per-gpu must seat the tasks", "--nodes=1 --ntasks=3 --gpus=1 --cpus-per-gpu=2", NULL,
     "fewer CPUs than there are tasks"},
    {"overcommitted tasks take idle CPUs, and then share their GPU's home",
     "--nodes=1 --gpus=2 --ntasks-per-gpu=3 --cpus-per-task=4 --overcommit",
     "n1:8-11/1 n1:4-7/1 n1:0-3/1 n1:12-15/0 n1:12-15/0 n1:12-15/0", NULL},
    {"closest divides the GPUs", "--nodes=1 --ntasks=2 --gpu-bind=closest",
     "n1:0-7/2,3 n1:8-15/0,1", NULL},
    {"single fills one GPU after another", "--nodes=1 --ntasks=3 --gpu-bind=single:2",
     "n1:8-9/1 n1:10-11/1 n1:12-15/0", NULL},
    {"--tres-bind is --gpu-bind", "--nodes=1 --ntasks=2 --tres-bind=gres/gpu:list:0,3:1",
     "n1:0-3,12-15/0,3 n1:8-11/1", NULL},
    {"the job's per_task binding yields to --gpus-per-task",
     "--ntasks=1 --gpus-per-task=2 $tres-bind=gres/gpu:per_task:1", "n1:0-15/0,1", NULL},
    {"GPUs follow listed CPUs", "--nodes=1 --ntasks=2 --gpus-per-task=1 --cpu-bind=map_cpu:5,1",
     "n1:5/2 n1:1/3", NULL},
    {"a task whose near GPU is taken gets the next nearest",
     "--nodes=1 --ntasks=2 --gpus-per-task=1 --cpu-bind=map_cpu:0,1", "n1:0/3 n1:1/2", NULL},
    {"local-rank follows listed CPUs",
     "--nodes=1 --ntasks=2 --gpu-bind=local-rank --cpu-bind=map_cpu:8,4",
     "n1:8/1,2,3,0 n1:4/1,2,3,0", NULL},
    {"--torch outranks what Slurm implied", "--torch --gpus-per-node=2 --nodes=1 $ntasks=2",
     "n1:8-11/1,0 n1:12-15/1,0", NULL},
    {"a list cannot name more GPUs than the step has",
     "--nodes=1 --ntasks=2 --gpus=1 --gpu-bind=map_gpu:0,1", NULL, "contradicts --gpus=1"},
    {"a program that was placed first still finds its GPU at its local rank",
     "--nodelist=n1 --ntasks=1 --gres=none : "
     "--nodelist=n1 --ntasks=2 --cpu-bind=map_cpu:0,4 --gpus-per-node=2 --gpu-bind=local-rank",
     "n1:1 n1:0/2,3 n1:4/2,3", NULL},
    {"programs get separate GPUs",
     "exact --ntasks=1 --gpus-per-task=1 : --ntasks=1 --gpus-per-task=1", "n1:12/0 n1:8/1", NULL},
    {0},
};

/* The same, where n1 holds CPUs 0-7 with GPUs 2 (a100) and 3 (v100), and n2 has no GPU. */
static const struct example partial[] = {
    {"a type chooses the GPU", "--gpus=V100:1", "n1:0-7/3", NULL},
    {"types can be mixed", "--ntasks=1 --gpus-per-task=a100:1,v100:1", "n1:0-7/2,3", NULL},
    {"a missing type is refused", "--gres=gpu:h100", NULL, "2 GPUs (a100, v100)"},
    {"a list may name the job's GPUs as they are", "--nodes=1 --ntasks=2 --gpu-bind=map_gpu:3,2",
     "n1:0-3/3 n1:4-7/2", NULL},
    {"or count them from 0", "--nodes=1 --ntasks=2 --gpu-bind=map_gpu:1,0", "n1:0-3/3 n1:4-7/2",
     NULL},
    {"a node without room is left out, with a note", "--gpus-per-node=1 $nodes=2", "n1:0-7/2",
     "n2 has no room"},
    {"one node is the first that is large enough", "--nodes=1 --ntasks=2 --cpus-per-task=8",
     "n2:0-7 n2:8-15", NULL},
    {0},
};

/* Two cores, and no job. */
static const struct example laptop[] = {
    {"more tasks than CPUs just run", "--ntasks=3", "n1:0 n1:1 n1:0", "tasks share them"},
    {"so do larger ones", "--ntasks=1 --cpus-per-task=4", "n1:0-1", "tasks share them"},
    {"and several programs", "--ntasks=2 : --ntasks=1", "n1:0 n1:1 n1:0", "tasks share them"},
    {"GPUs are not made up", "--gpus=1", NULL, "GPU"},
    {0},
};

/* Three nodes, of which n1 is lost. */
static const struct example damaged[] = {
    {"a lost node is avoided", "$nodes=3", "n2:0 n3:0", "stopped answering: n1"},
    {"and refused by name", "--nodelist=n1", NULL, "n1 has stopped answering"},
    {"or by number", "--nodes=3", NULL, "2 still answer"},
    {0},
};

/* More CPUs than a cpu_set_t holds. */
static const struct example huge[] = {
    {"4096 CPUs are shared", "--ntasks=2", "n1:0-1023,2048-3071 n1:1024-2047,3072-4095", NULL},
    {"and listed", "--cpu-bind=map_cpu:4095", "n1:4095", NULL},
    {0},
};

int main(void)
{
    const struct shape with_gpus = {2, 2, 2, 2, 1, 1};
    try_examples(model_job((struct shape){2, 1, 1, 4, 1, 0}, 2), plain);
    try_examples(model_job((struct shape){2, 1, 1, 2, 4, 0}, 1), threaded);
    try_examples(model_job(with_gpus, 2), accelerated);
    try_examples(model_job((struct shape){2, 8, 8, 16, 2, 0}, 1), huge);

    struct allocation *job = model_job(with_gpus, 2);
    job->machines[0]->gpus[2].type = xstrdup("a100");
    job->machines[0]->gpus[3].type = xstrdup("v100");
    model_set(job->nodes[0].held.cpus, "0-7");
    model_set(job->nodes[0].held.gpus, "2-3");
    model_set(job->nodes[1].held.gpus, "");
    try_examples(job, partial);

    job = model_job((struct shape){1, 1, 1, 2, 1, 0}, 1);
    job->unscheduled = true;
    try_examples(job, laptop);

    job = model_job((struct shape){1, 1, 1, 1, 1, 0}, 3);
    job->nodes[0].lost = true;
    try_examples(job, damaged);
    return tap_done();
}
