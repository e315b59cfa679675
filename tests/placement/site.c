/* What the job's Slurm adds to the rules: its defaults, its CPUs, its topology and its components.
 */
#include "tests/placement/examples.h"

#include "common/buffer.h"
#include "tests/tap.h"

/* Packages with CPUs 0-3 and 4-7. */
static const struct shape two_sockets = {2, 1, 1, 4, 1, 0};
/* One package of four cores. Core 0 has CPUs 0 and 4. */
static const struct shape two_threads = {1, 1, 1, 4, 2, 0};

static const struct example counting_cores[] = {
    {"-c counts cores, and tasks get both threads", "--ntasks=2 --cpus-per-task=2",
     "n1:0-1,4-5 n1:2-3,6-7", NULL},
    {"so there are only as many CPUs as cores", "--ntasks=5", NULL,
     "Slurm counts each core there as one CPU"},
    {"--mem-per-cpu counts cores too", "--ntasks=1 --mem-per-cpu=300", NULL, "x 4 CPUs"},
    {"a task without a size gets every thread", "", "n1:0-7", NULL},
    {"and so does an unbound one", "--ntasks=2 --cpu-bind=none", "n1:0-7 n1:0-7", NULL},
    {"multithread leaves -c counting cores", "--ntasks=1 --cpus-per-task=2 --hint=multithread",
     "n1:0-1,4-5", NULL},
    {"nomultithread takes one thread of each", "--ntasks=1 --cpus-per-task=2 --hint=nomultithread",
     "n1:0-1", NULL},
    {"as does a binding to threads", "--ntasks=2 --cpu-bind=threads", "n1:0 n1:1", NULL},
    {"a map can name any thread", "--ntasks=2 --cpu-bind=map_cpu:5,1", "n1:5 n1:1", NULL},
    {0},
};

/* Two equal nodes, of which only n1 counts cores. */
static const struct example counting_both[] = {
    {"each node counts CPUs its own way", "--ntasks=2 --cpus-per-task=2", "n1:0-1,4-5 n2:0,4",
     NULL},
    {0},
};

static const struct example block_default[] = {
    {"CR_CORE_DEFAULT_DIST_BLOCK fills a socket first", "--nodes=1 --ntasks=2 --exact", "n1:0 n1:1",
     NULL},
    {"also beside an order for nodes", "--ntasks=4 --exact --distribution=cyclic",
     "n1:0 n2:0 n1:1 n2:1", NULL},
    {"but not beside one for sockets, even a file's",
     "--nodes=1 --ntasks=2 --exact /distribution=*:cyclic", "n1:0 n1:4", NULL},
    {0},
};

static const struct example pack_default[] = {
    {"packed tasks keep to the nodes that -w names",
     "--ntasks=2 --nodelist=n2 --overcommit $nodes=2", "n2:0-3 n2:4-7", NULL},
    {"CR_Pack_Nodes takes as few nodes as it can", "$nodes=2 --ntasks=2 --exact", "n1:0 n1:4",
     NULL},
    {"and fills the first of those asked for", "--nodes=2 --ntasks=4 --exact --distribution=block",
     "n1:0 n1:4 n1:1 n2:0", NULL},
    {"NoPack turns it off", "--ntasks=2 --exact --distribution=NoPack", "n1:0 n2:0", NULL},
    {"so does cyclic, without a note", "--ntasks=2 --exact --distribution=cyclic", "n1:0 n2:0",
     NULL},
    {"the job's tasks for each node hold", "$ntasks=2 $ntasks-per-node=1 --exact", "n1:0 n2:0",
     NULL},
    {0},
};

static const struct example cores_default[] = {
    {"the site's binding holds where nothing gives one", "--ntasks=2", "n1:0,4 n1:1,5", NULL},
    {"verbose alone keeps it", "--ntasks=1 --cpu-bind=verbose", "n1:0,4", NULL},
    {"pxrun.conf outranks it", "--ntasks=1 /cpu-bind=none", "n1:0-7", NULL},
    {"and so does the binding of a hint", "--ntasks=2 $hint=multithread", "n1:0 n1:4", NULL},
    {0},
};

/* One package, whose caches have CPUs 0-1 and 2-3. */
static const struct example cache_sockets[] = {
    {"l3cache_as_socket makes a cache a socket", "--ntasks=2 --cpu-bind=sockets", "n1:0-1 n1:2-3",
     NULL},
    {"unless pxrun.conf says otherwise", "--ntasks=2 --cpu-bind=sockets /socket=package",
     "n1:0-3 n1:0-3", NULL},
    {0},
};

static const struct example exclusive_allocation[] = {
    {"under srun_exclusive_allocation --exclusive narrows nothing", "--exclusive", "n1:0-7", NULL},
    {"but --exact does", "--exclusive --exact", "n1:0", NULL},
    {0},
};

static const struct example whole[] = {
    {"--whole cancels an inherited -c", "--ntasks=1 --whole $cpus-per-task=2", "n1:0-7", NULL},
    {"in its other spelling too", "--whole $tres-per-task=cpu=2", "n1:0-7", NULL},
    {"but not one on the command line", "--ntasks=1 --whole --cpus-per-task=2", "n1:0-1", NULL},
    {"where the step still has the whole node",
     "--ntasks=1 --whole --cpus-per-task=2 --cpu-bind=none", "n1:0-7", NULL},
    {"a file's --whole cancels no variable", "--ntasks=1 /whole $cpus-per-task=2", "n1:0-1", NULL},
    {"several tasks a node that nobody counted get a note", "--cpus-per-task=4", "n1:0-3 n1:4-7",
     "starting 2 tasks, as many as fit with --cpus-per-task=4"},
    {"one a node gets none", "--cpus-per-task=8", "n1:0-7", NULL},
    {"an ordinary job has no components", "--het-group=1", NULL, "not heterogeneous"},
    {0},
};

/* Four nodes of one CPU. n2 and n4 are on the first switch. */
static const struct example switched[] = {
    {"blocks follow the topology", "--distribution=block", "n2:0 n4:0 n1:0 n3:0", NULL},
    {"also by default", "--ntasks=5 --overcommit", "n2:0 n2:0 n4:0 n1:0 n3:0", NULL},
    {"but not with one task a node", "", "n1:0 n2:0 n3:0 n4:0", NULL},
    {"unless -m has a second level", "--distribution=*:block", "n2:0 n4:0 n1:0 n3:0", NULL},
    {"a small step stays on one switch", "--nodes=2", "n2:0 n4:0", NULL},
    {"cyclic keeps the job's order", "--distribution=cyclic", "n1:0 n2:0 n3:0 n4:0", NULL},
    {0},
};

/* n1 is component 0, and n2 and n3 are component 1. */
static const struct example heterogeneous[] = {
    {"a step is in component 0 by default", "", "n1:0-7", NULL},
    {"or in the one it names", "--het-group=1", "n2:0-7 n3:0-7", NULL},
    {"a program alone in its component is not narrowed", "--het-group=0 : --het-group=1 --ntasks=3",
     "n1:0-7 n2:0-3 n2:4-7 n3:0-7", NULL},
    {"two in one component are", "--het-group=0 : --het-group=0", "n1:0 n1:1", NULL},
    {"-r counts the component's nodes", "--het-group=1 --relative=1", "n3:0-7", NULL},
    {"another component's node is refused", "--het-group=1 --nodelist=n1", NULL,
     "component 1 has no node n1. Choose among n[2-3]"},
    {"and so are too many", "--nodes=2", NULL, "component 0 has 1 (n1)"},
    {"and a component that is not there", "--het-group=2", NULL, "only components 0 to 1"},
    {0},
};

/* Each of two components has a package of n1. */
static const struct example one_host[] = {
    {"a host's name means the program's own component there",
     "--het-group=0 --nodelist=n1 : --het-group=1 --nodelist=n1", "n1:0-3 n1:4-7", NULL},
    {0},
};

static struct allocation *job_at(struct site_config site, struct shape shape, size_t node_count)
{
    struct allocation *job = model_job(shape, node_count);
    job->site = site;
    return job;
}

static struct allocation *job_counting_cores(size_t node_count)
{
    struct allocation *job = model_job(two_threads, node_count);
    for (size_t i = 0; i < node_count; i++)
        node_set_slurm_cpu_count(&job->nodes[i], i == 0 ? 4 : 8);
    return job;
}

static void try_explanation(void)
{
    struct allocation *job = job_counting_cores(1);
    job->site = (struct site_config){.slurm_version = 2205,
                                     .core_default_dist_block = true,
                                     .pack_nodes = true,
                                     .one_task_per_core = true,
                                     .cpu_bind = "verbose,cores",
                                     .cpu_bind_parameter = "TaskPluginParam"};
    struct plan *plan;
    struct error error;
    model_plan(job, NULL, "SLURM_CPUS_PER_TASK=1", &plan, &error);
    struct buffer text = {0};
    for (size_t i = 0; i < plan->explanation.count; i++)
        buffer_printf(&text, "%s\n", plan->explanation.items[i]);
    static const char *const sources[] = {
        "packed: CR_Pack_Nodes (slurm.conf)",
        "in blocks over packages: CR_CORE_DEFAULT_DIST_BLOCK (slurm.conf)",
        "TaskPluginParam=verbose,cores (slurm.conf)",
        "CR_ONE_TASK_PER_CORE (slurm.conf)",
        "each core counts as a CPU",
        "in Slurm 22.05 SLURM_CPUS_PER_TASK=1 gives no count",
        NULL};
    for (const char *const *source = sources; *source; source++)
        tap_contains(buffer_text(&text), *source, "--explain says '%s'", *source);
    tap_ok(plan->verbose_cpus, "the site can make binding verbose");
    tap_same_text(plan->distribution, "cyclic,pack", "SLURM_DISTRIBUTION has only the site's Pack");
    buffer_free(&text);
    plan_destroy(plan);
    allocation_destroy(job);
}

static void try_node_numbers(void)
{
    struct allocation *job = model_job(two_sockets, 2);
    struct plan *plan;
    struct error error;
    model_plan(job, NULL, "--distribution=arbitrary --nodelist=n2,n1", &plan, &error);
    tap_ok(plan->nodes[0].node == 0 && plan->node_of_rank[0] == 1,
           "a list of hosts does not renumber the nodes");
    plan_destroy(plan);
    model_plan(job, NULL, "--nodelist=n2 : --nodelist=n1", &plan, &error);
    tap_ok(plan->nodes[0].node == 1 && plan->node_of_rank[0] == 0,
           "but the first program's nodes come first");
    plan_destroy(plan);
    allocation_destroy(job);
}

int main(void)
{
    try_examples(job_counting_cores(1), counting_cores);
    try_examples(job_counting_cores(2), counting_both);
    try_examples(job_at((struct site_config){.core_default_dist_block = true}, two_sockets, 2),
                 block_default);
    try_examples(job_at((struct site_config){.pack_nodes = true}, two_sockets, 2), pack_default);
    try_examples(job_at((struct site_config){.cpu_bind = "cores"}, two_threads, 1), cores_default);
    try_examples(job_at((struct site_config){.socket = "l3"}, (struct shape){1, 1, 2, 2, 1, 0}, 1),
                 cache_sockets);
    try_examples(job_at((struct site_config){.exclusive_is_not_exact = true}, two_sockets, 1),
                 exclusive_allocation);
    try_examples(model_job(two_sockets, 1), whole);

    struct allocation *job = model_job((struct shape){1, 1, 1, 1, 1, 0}, 4);
    job->nodes[0].topology_rank = job->nodes[2].topology_rank = 1;
    try_examples(job, switched);

    job = model_job(two_sockets, 3);
    job->nodes[1].component = job->nodes[2].component = 1;
    job->component_count = 2;
    try_examples(job, heterogeneous);

    job = model_job(two_sockets, 2);
    job->nodes[1].name[1] = '1';
    job->nodes[1].component = 1;
    job->component_count = 2;
    model_set(job->nodes[0].held.cpus, "0-3");
    model_set(job->nodes[1].held.cpus, "4-7");
    try_examples(job, one_host);

    try_explanation();
    try_node_numbers();
    return tap_done();
}
