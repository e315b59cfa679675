/* What pxrun makes of Slurm's words, and what it asks of each release. */
#include "common/environment.h"
#include "common/memory.h"
#include "common/number.h"
#include "launcher/slurm/agents_step.h"
#include "launcher/slurm/gres.h"
#include "launcher/slurm/hub_socket.h"
#include "launcher/slurm/scontrol.h"
#include "launcher/slurm/site.h"
#include "launcher/slurm/srun_words.h"
#include "launcher/slurm/variables.h"
#include "launcher/slurm/version.h"
#include "tests/tap.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static void test_versions(void)
{
    static const struct {
        const char *text;
        unsigned version;
    } cases[] = {
        {"slurm-wlm 22.05.8\n", SLURM_RELEASE(22, 5, 8)},
        {"slurm 23.11.10", SLURM_RELEASE(23, 11, 10)},
        {"slurm 26.05.0-0rc1", SLURM_RELEASE(26, 5, 0)},
        {"Welcome to slurm on node 12\nslurm 24.11.1", SLURM_RELEASE(24, 11, 1)},
        {"pxrun 0.1.0", 0},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++)
        tap_same_number(slurm_version_parse(cases[i].text), cases[i].version, "version %u is read",
                        cases[i].version);
}

static void test_job_record(void)
{
    struct job_record record = {0};
    scontrol_parse_job(
        "JobId=7 ArrayJobId=7 JobName=HetJobId=7 HetJobOffset=3\n"
        "  Partition=gpu AllocNode:Sid=login:1\n  ReqNodeList=n9\n  NodeList=n[1-3]\n"
        "  NumNodes=3 NumCPUs=6 ReqB:S:C:T=0:0:*:*\n"
        "   Nodes=n[1-2] CPU_IDs=0-3,8 Mem=100 GRES=gpu:a100:2(IDX:0,2),gpu:v100:1(IDX:3)\n"
        "   Nodes=n3 CPU_IDs=0-1 Mem=0 GRES=bandwidth(CNT:4),nic:1(IDX:0),gpu:1(IDX:0)\n"
        "  Command=(null)\n  SubmitLine=salloc bash -c '\nJobId=7\nNodeList=n4\n'\n"
        "JobId=8 ArrayJobId=7 JobName=b\n  JobState=SUSPENDED\n  NodeList=n1\n"
        "   Nodes=n1 CPU_IDs=9 Mem=1 GRES=\n",
        "7", &record);
    struct job_node *const *nodes = record.nodes.items;
    tap_ok(record.nodes.count == 3 && !record.suspended && strcmp(nodes[0]->cpu_ids, "0-3,8") == 0,
           "only the job's own record counts");
    tap_same_number(nodes[0]->component, 0, "a job's name is not taken for fields");
    tap_same_text(record.partition, "gpu", "its partition is read");
    tap_same_number((int64_t)nodes[2]->cpu_count, 1, "a node has its share of the job's CPUs");
    tap_same_number((int64_t)gres_count(nodes[1]->gres, "gpu"), 3, "GPUs of all types count");

    struct machine *machine = machine_create(1);
    for (int i = 0; i < 4; i++)
        machine_add_gpu(machine, GPU_UNKNOWN);
    gres_name_gpus(nodes[1]->gres, machine);
    tap_ok(!machine->gpus[1].type && strcmp(machine->gpus[2].type, "a100") == 0 &&
               strcmp(machine->gpus[3].type, "v100") == 0,
           "each gets its type");
    machine_destroy(machine);

    scontrol_parse_topology("SwitchName=top Level=1 LinkSpeed=1 Nodes=n[1-4] Switches=s[0-1]\n"
                            "SwitchName=s0 Level=0 LinkSpeed=1 Nodes=n[2,4]\n"
                            "SwitchName=s1 Level=0 LinkSpeed=1 Nodes=n[1,3]\n",
                            &record.nodes);
    tap_ok(nodes[1]->topology_rank < nodes[0]->topology_rank &&
               nodes[0]->topology_rank == nodes[2]->topology_rank,
           "nodes are ranked by their leaf switches");
    job_record_free(&record);
}

static void test_variables(void)
{
    struct strings environment = {0}, own = {0};
    strings_split(&environment,
                  "SLURM_JOB_ID=4 SLURM_HET_SIZE=2 SLURM_JOB_ID_HET_GROUP_0=4 SLURM_NTASKS=5 "
                  "SLURM_CPUS_PER_TASK=2 SLURM_CPUS_PER_TASK_HET_GROUP_0=2 "
                  "SLURM_NTASKS_HET_GROUP_0=2 SLURM_NTASKS_HET_GROUP_1=3 "
                  "SLURM_JOB_NODELIST_HET_GROUP_0=n1 SLURM_JOB_NODELIST_HET_GROUP_1=n[1-3] "
                  "SLURM_JOB_CPUS_PER_NODE_HET_GROUP_1=16(x2),5",
                  " ");
    slurm_component_environment(&environment, 1, &own);
    tap_same_text(environment_get(&own, "SLURM_NTASKS"), "3", "a component has its own count");
    tap_same_text(environment_get(&own, "SLURM_CPUS_PER_TASK"), NULL, "and not another's options");
    struct job_nodes nodes = {0};
    slurm_list_nodes(&environment, &nodes, &(struct error){0});
    tap_same_number((int64_t)nodes.count, 4, "two components may share a host");
    tap_ok(nodes.items[2]->cpu_count == 16 && nodes.items[3]->cpu_count == 5, "CPU counts repeat");
    environment_set(&environment, "SLURM_JOB_ID", "9");
    tap_same_number((int64_t)slurm_component_count(&environment), 0,
                    "a job does not inherit components");
    job_nodes_free(&nodes);
    strings_free(&own);
    strings_free(&environment);

    tap_ok(hub_socket_is_of_job("pxrun/0/a/12/agent", "12") &&
               hub_socket_is_of_job("pxrun/0/a/12.3/agent", "12") &&
               !hub_socket_is_of_job("pxrun/0/a/123/agent", "12") &&
               !hub_socket_is_of_job("pxrun/12/0f/agent", "12"),
           "an agent's socket names its job");
}

struct srun_case {
    unsigned version;
    const char *gres[2], *switch_type, *mpi_default;
    bool lacks_record;
    const char *wanted, *unwanted;
};

static char *srun_line(const struct srun_case *test)
{
    struct slurm_facts facts = {.srun = "srun",
                                .version = test->version,
                                .config.switch_type = (char *)test->switch_type,
                                .config.mpi_default = (char *)test->mpi_default,
                                .has_record = !test->lacks_record};
    for (size_t i = 0; i < LENGTH_OF(test->gres); i++) {
        struct job_node *node = job_nodes_add(&facts.nodes, 0, i == 0 ? "n1" : "n2");
        node->gres = test->gres[i] ? xstrdup(test->gres[i]) : NULL;
        node->cpu_count = 256;
    }
    job_nodes_add(&facts.nodes, 0, "n3")->lost = true;
    struct strings argv = {0};
    agents_step_command(&facts, 0, &(struct strings){0}, &argv);
    struct buffer line = {0};
    for (size_t i = 0; i < argv.count; i++)
        buffer_printf(&line, " %s", argv.items[i]);
    strings_free(&argv);
    job_nodes_free(&facts.nodes);
    return buffer_take(&line);
}

static void test_srun_options(void)
{
    static const char two[] = "gpu:2(IDX:0-1),nic:1(IDX:0)", one[] = "gpu:1(IDX:0),nic:1(IDX:0)";
    static const struct srun_case cases[] = {
        {SLURM_RELEASE(22, 5, 8), .wanted = "--nodes=2 --ntasks=2 --overlap", .unwanted = "--gres"},
        {SLURM_RELEASE(22, 5, 8), {two, two}, .wanted = "--gres=gpu:2,nic:1", .unwanted = "--gpus"},
        {SLURM_RELEASE(22, 5, 8),
         {two, one},
         .wanted = "--overlap --gpus-per-socket=1 --gres=nic:1",
         .unwanted = "gpu:"},
        {SLURM_RELEASE(23, 11, 6), .lacks_record = true, .wanted = "--overlap",
         .unwanted = "--external-launcher"},
        {SLURM_RELEASE(23, 11, 7), .lacks_record = true, .wanted = "--external-launcher",
         .unwanted = "--oom"},
        {SLURM_RELEASE(24, 11, 0), .wanted = "--oom-kill-step=0", .unwanted = "--network"},
        {SLURM_RELEASE(26, 5, 3), .wanted = "--overlap", .unwanted = "--external"},
        {SLURM_RELEASE(26, 5, 3), .switch_type = "switch/hpe_slingshot",
         .wanted = "--network=depth=128", .unwanted = "--het-group"},
        {SLURM_RELEASE(26, 5, 3), .switch_type = "switch/hpe_slingshot",
         .mpi_default = "cray_shasta", .wanted = "--overlap", .unwanted = "--network"},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        char *line = srun_line(&cases[i]);
        if (!tap_ok(strstr(line, cases[i].wanted) && !strstr(line, cases[i].unwanted),
                    "srun %u is given %s, and no %s", cases[i].version, cases[i].wanted,
                    cases[i].unwanted))
            tap_note("%s", line);
        free(line);
    }
}

static void write_file(const char *name, const char *text)
{
    FILE *file = must(fopen(name, "we"));
    fputs(text, file);
    fclose(file);
}

static void read_sample_files(struct slurm_config *config)
{
    char folder[] = "/tmp/px-test.XXXXXX";
    if (!tap_ok(mkdtemp(folder) && chdir(folder) == 0, "there is a folder for files"))
        return;
    write_file("slurm.conf", "ClusterName=Big\r\n# KillWait=1\r\nInclude %c.conf # more\r\n"
                             "killwait = 45 WaitTime=7\t# seconds\r\n"
                             "TaskPluginParam=Threads,Verbose\n"
                             "NodeName=DEFAULT CpuBind=core\nNodeName=n[1-2] \\\n  CPUs=4\n"
                             "NodeName=n3 CpuBind=socket\n"
                             "PartitionName=p CpuBind=ldom SelectTypeParameters=CR_Socket");
    write_file("big.conf", "TaskProlog=\"/a b/pro\\#log\"\nKillOnBadExit=1\n"
                           "SelectTypeParameters=CR_Core,CR_PACK_NODES\n"
                           "PropagateResourceLimitsExcept=MEMLOCK\n");
    setenv("SLURM_CONF", "slurm.conf", true);
    setenv("SLURM_CLUSTER_NAME", "other", true);
    struct buffer text = {0};
    tap_ok(!slurm_config_read_files(&text), "another cluster's slurm.conf is not used");
    setenv("SLURM_CLUSTER_NAME", "big", true);
    text.length = 0;
    tap_ok(slurm_config_read_files(&text), "this cluster's is");
    slurm_config_parse(config, buffer_text(&text));
    buffer_free(&text);
    unlink("slurm.conf");
    unlink("big.conf");
    rmdir(folder);
}

static void test_default_binding(struct slurm_facts *facts)
{
    job_nodes_add(&facts->nodes, 0, "n2");
    tap_same_text(site_for_placement(facts).cpu_bind, "verbose,cores", "a node's CpuBind counts");
    job_nodes_add(&facts->nodes, 0, "n3");
    tap_same_text(site_for_placement(facts).cpu_bind, "verbose,threads",
                  "where nodes disagree, TaskPluginParam does");
    facts->partition = "p";
    tap_same_text(site_for_placement(facts).cpu_bind, "verbose,ldoms",
                  "unless the partition has one");
    job_nodes_free(&facts->nodes);
}

static void test_config(void)
{
    struct slurm_facts facts = {0};
    struct slurm_config *config = &facts.config;
    slurm_config_init(config);
    read_sample_files(config);
    tap_ok(config->kill_wait == 45 && config->wait_time == 7 && config->slurmd_timeout == 300,
           "numbers are read in any case, several to a line, and have defaults");
    tap_same_text(config->task_prolog, "/a b/pro#log", "an included file counts, and quotes do");
    tap_ok(site_for_placement(&facts).pack_nodes, "a partition's parameter is not the site's");
    test_default_binding(&facts);

    struct submission submission = {.policy = {.kill_wait = 3, .wait = NOT_GIVEN}};
    submission.launch.limits[RLIMIT_MEMLOCK].propagated = true;
    submission.launch.limits[RLIMIT_STACK].propagated = true;
    site_apply(config, &submission);
    tap_ok(submission.policy.kill_wait == 3 && submission.policy.wait == 7 &&
               submission.policy.bad_exit == BAD_EXIT_ENDS_STEP,
           "the site fills in only what is not given");
    tap_ok(!submission.launch.limits[RLIMIT_MEMLOCK].propagated &&
               submission.launch.limits[RLIMIT_STACK].propagated,
           "and withholds the limits that it names");
    submission_free(&submission);

    slurm_config_parse(config,
                       "KillWait                = 12 sec\nTaskProlog              = (null)\n");
    tap_ok(config->kill_wait == 12 && !config->task_prolog, "scontrol's form is read too");
    slurm_config_free(config);
}

static void test_srun_news(void)
{
    static const struct {
        const char *line;
        enum srun_news news;
    } cases[] = {
        {"slurmstepd-n1: error: *** STEP 1.0 ON n1 CANCELLED AT 2026-01-01 ***", SRUN_CANCELLED},
        {"[2026-01-01T00:00:00.000] error: Detected 1 oom_kill event in StepId=1.0.",
         SRUN_ERROR_OF_NODE},
        {"slurmstepd: error: spank: required plugin x.so: task_exit() failed", SRUN_ERROR_OF_NODE},
        {"srun: error: n1: task 0: Killed", SRUN_TASK_FAILED},
        {"srun: Job 1 step creation temporarily disabled, retrying (busy)", SRUN_QUEUED},
        {"srun: forcing job termination", SRUN_REMARK},
    };
    for (size_t i = 0; i < LENGTH_OF(cases); i++) {
        struct strings nodes = {0};
        tap_same_number(srun_words_take(&(struct srun_words){0}, cases[i].line, &nodes),
                        cases[i].news, "%s", cases[i].line);
        strings_free(&nodes);
    }
}

int main(void)
{
    test_versions();
    test_job_record();
    test_variables();
    test_srun_options();
    test_config();
    test_srun_news();
    return tap_done();
}
