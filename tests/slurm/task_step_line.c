/* What srun is asked for when it carries out a plan, at sites that cannot run here. */
#include "common/environment.h"
#include "common/memory.h"
#include "launcher/slurm/task_step.h"
#include "tests/placement/model.h"
#include "tests/tap.h"

#include <stdlib.h>
#include <string.h>

#define CRAY "SwitchType=switch/hpe_slingshot MpiDefault=cray_shasta"

/* The job has three nodes of 8 CPUs. */
static const struct task_step_case {
    const char *claim, *line;
    const char *wanted; /* on srun's line */
    const char *config, *passed, *variable;
    const char *reason; /* for which the agents would not do */
    bool has_topology;
} cases[] = {
    {"blocks are asked for as such", "--ntasks=8",
     .wanted = "--ntasks=8 --nodes=3 --distribution=block,NoPack"},
    {"and so are cycles", "--ntasks=8 --distribution=cyclic", .wanted = "=cyclic,NoPack"},
    {"and planes", "--ntasks=12 --distribution=plane=2", .wanted = "=plane=2 "},
    {"blocks would follow a topology, so they become planes", "--ntasks=12", "=plane=4 ",
     .has_topology = true},
    {"more tasks than CPUs would bend any", "--ntasks=27 --overcommit",
     .wanted = "--ntasks=27 --distribution=arbitrary"},
    {"nodes out of order need a list", "--distribution=arbitrary --nodelist=n2,n1",
     .wanted = "=arbitrary"},
    {"Slingshot reserves for the CPUs of the fullest node", "--ntasks=4 --cpus-per-task=3",
     "--network=depth=6", CRAY, .reason = "the Slingshot network"},
    {"beside what the job asks of it", "--ntasks=1", "--network=depth=1,job_vni", CRAY,
     .variable = "SLURM_NETWORK=job_vni"},
    {"a depth on the line stays", "--ntasks=1", "--network=depth=9", CRAY,
     .passed = "--network=depth=9"},
    {"a frequency comes with a mask, where only that applies it", "--ntasks=1 --cpus-per-task=2",
     "--cpu-bind=quiet,mask_cpu:0x3", "TaskPlugin=task/affinity", .passed = "--cpu-freq=low"},
    {"the job's too", "", "mask_cpu:0xff", "TaskPlugin=task/affinity",
     .variable = "SLURM_CPU_FREQ_REQ=low", .reason = "the job's --cpu-freq"},
    {"but a cgroup tells Slurm the CPUs", "", "--cpu-bind=none", "TaskPlugin=affinity,cgroup",
     .variable = "SLURM_CPU_FREQ_REQ=low"},
    {"the step has all of the job's resources", "", .wanted = "--gres=mps:50,nic:2 "},
    {"but for those that the line counts", "", "--gres=nic:2,mps:25 ", .passed = "--gres=mps:25"},
};

static void describe_job(struct slurm_facts *facts, const struct task_step_case *test)
{
    static const char *const names[] = {"n1", "n2", "n3"};
    *facts = (struct slurm_facts){.srun = "srun"};
    slurm_config_parse(&facts->config, test->config ? test->config : "");
    for (size_t i = 0; i < LENGTH_OF(names); i++) {
        struct job_node *node = job_nodes_add(&facts->nodes, 0, names[i]);
        node->cpu_count = 8;
        node->gres = xstrdup("mps:50(IDX:0),nic:2(IDX:0-1)");
        node->topology_rank = test->has_topology;
    }
}

static void try_case(const struct allocation *job, const struct task_step_case *test)
{
    struct slurm_facts facts;
    describe_job(&facts, test);
    struct plan *plan;
    struct error error;
    model_plan(job, NULL, test->line, &plan, &error);
    struct program program = {.directory = "/"};
    struct backend_request request = {0};
    if (test->variable)
        environment_put(&program.environment, test->variable);
    if (test->passed)
        strings_add(&request.srun_options, test->passed);
    const struct launch launch = {.program_count = 1, .programs = &program, .helpers.name = "h"};
    const struct task_step step = {&facts, plan, &launch, &request, "name", .input = "input"};

    struct task_step_command command = {0};
    task_step_command(&step, &command, &error);
    struct buffer line = {0};
    for (size_t i = 0; i < command.argv.count; i++)
        buffer_printf(&line, "%s ", command.argv.items[i]);
    tap_contains(buffer_text(&line), test->wanted, "%s", test->claim);
    if (test->config)
        tap_same_text(task_step_reason(&facts.config, plan, &launch), test->reason,
                      "the agents %s serve that step", test->reason ? "cannot" : "could");

    buffer_free(&line);
    task_step_command_free(&command);
    strings_free(&request.srun_options);
    strings_free(&program.environment);
    plan_destroy(plan);
    job_nodes_free(&facts.nodes);
    slurm_config_free(&facts.config);
}

int main(void)
{
    struct allocation *job = model_job((struct shape){1, 1, 1, 8, 1, 0}, 3);
    for (size_t i = 0; i < LENGTH_OF(cases); i++)
        try_case(job, &cases[i]);
    allocation_destroy(job);
    return tap_done();
}
