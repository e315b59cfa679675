/* Slurm is asked for very little: to start a helper for each rank on the rank's node, in a step
 * that has all the job's CPUs and GPUs there, and to leave the helpers alone. The helpers' step
 * servers bind the ranks and name their GPUs. Options such as --gpu-bind could not express every
 * plan, and would deny each rank the devices of the others, which transfers between GPUs need. */
#include "launcher/slurm/task_step.h"

#include "common/environment.h"
#include "common/memory.h"
#include "common/process.h"
#include "launcher/slurm/agents_step.h"
#include "launcher/slurm/gres.h"
#include "launcher/slurm/step_layout.h"
#include "launcher/slurm/version.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#define CRAY_PMI "cray_shasta"

enum { FIRST_WITH_OOM_KILL_STEP = SLURM_RELEASE(24, 11, 0) };

/* With task/affinity alone, Slurm sets the frequency of those CPUs that it binds tasks to. */
static bool frequency_needs_binding(const struct slurm_config *config)
{
    const char *plugins = config->task_plugin;
    return plugins && strstr(plugins, "affinity") && !strstr(plugins, "cgroup");
}

static const char *job_variable(const struct launch *launch, const char *name)
{
    return environment_get(&launch->programs[0].environment, name);
}

const char *task_step_reason(const struct slurm_config *config, const struct plan *plan,
                             const struct launch *launch)
{
    if (launch->pals && plan->task_count > 1)
        return "Cray's PMI";
    if (slurm_config_defaults_to_cray(config) && slurm_config_has_slingshot(config) &&
        plan->node_count > 1)
        return "the Slingshot network";
    if (job_variable(launch, "SLURM_CPU_FREQ_REQ") && frequency_needs_binding(config))
        return "the job's --cpu-freq";
    return NULL;
}

bool task_step_signals_descendants(const struct slurm_config *config)
{
    return config->proctrack_type && strstr(config->proctrack_type, "linuxproc");
}

static bool is_for_srun(const char *entry)
{
    static const char *const kept[] = {
        /* How to reach Slurm and the job. */
        "SLURM_CONF*", "SLURM_JWT", "SLURM_SACK_*", "SLURM_WORKING_CLUSTER", "SLURM_HET_SIZE",
        "SLURM_STEPMGR",
        /* Settings of the job that no plan covers. */
        "SLURM_ACCTG_FREQ", "SLURM_CPU_FREQ_REQ", "SLURM_GPU_FREQ", "SLURM_NETWORK",
        "SLURM_PROFILE", "SLURM_SPANK_*",
        /* What srun ignores, and a plugin or TaskProlog may look for. */
        "SLURM_ARRAY_*", "SLURM_CLUSTER_NAME", "SLURM_JOB_ACCOUNT", "SLURM_JOB_GPUS",
        "SLURM_JOB_QOS", "SLURM_SUBMIT_*", NULL};
    static const char *const withheld[] = {"SLURM_*", "SLURMD_*", "SRUN_*",     "PMI_*", "PMIX_*",
                                           "PALS_*",  "LD_AUDIT", "LD_PRELOAD", NULL};
    return entry_matches(entry, kept) || !entry_matches(entry, withheld);
}

void task_step_environment(const char *job_id, const struct program *program,
                           const struct backend_request *request, struct strings *environment)
{
    for (size_t i = 0; i < program->environment.count; i++)
        if (is_for_srun(program->environment.items[i]))
            strings_add(environment, program->environment.items[i]);
    strings_add_all(environment, request->unexported.items);
    environment_set(environment, "SLURM_JOB_ID", job_id);
}

/* The value that the line passes on for an option such as "--network=", or NULL. */
static const char *passed_value(const struct task_step *step, const char *option)
{
    const struct strings *options = &step->request->srun_options;
    for (size_t i = options->count; i-- > 0;)
        if (starts_with(options->items[i], option))
            return options->items[i] + strlen(option);
    return NULL;
}

/* The list would outgrow an argument. */
static bool ask_for_tasks(const struct step_layout *layout, struct task_step_command *command,
                          struct error *error)
{
    const int file = memfd_create("pxrun-hosts", MFD_CLOEXEC);
    if (file >= 0)
        command->files[command->file_count++] = file;
    if (file < 0 || !write_all(file, layout->hosts.data, layout->hosts.length))
        return fail_errno(error, "cannot make a host list for srun");
    strings_add_all(&command->argv, layout->options.items);
    strings_adopt(&command->argv, xasprintf("--nodelist=/proc/%d/fd/%d", getpid(), file));
    strings_split(&command->argv, "--overcommit --overlap", " ");
    return true;
}

/* Slurm would count a CPU for each task, since it is told nothing of their size. */
static uint64_t cpus_of_fullest_node(const struct plan *plan)
{
    uint64_t most = 0;
    for (size_t i = 0; i < plan->layout_count; i++) {
        uint64_t cpus = 0;
        for (size_t task = 0; task < plan->layouts[i].task_count; task++)
            cpus += MAX(plan->parts[plan->layouts[i].slots[task].part].cpus_per_task, 1);
        most = MAX(most, cpus);
    }
    return most;
}

static void ask_for_network(const struct task_step *step, struct strings *argv)
{
    const char *network = passed_value(step, "--network=");
    if (slurm_config_has_slingshot(&step->facts->config))
        srun_reserve_slingshot(cpus_of_fullest_node(step->plan),
                               network ? network : job_variable(step->launch, "SLURM_NETWORK"),
                               argv);
}

/* The step servers bind the ranks anew, so this only tells Slurm which CPUs get a frequency. */
static char *binding_option(const struct task_step *step)
{
    const struct plan *plan = step->plan;
    const bool has_frequency =
        passed_value(step, "--cpu-freq=") || job_variable(step->launch, "SLURM_CPU_FREQ_REQ");
    if (!has_frequency || !frequency_needs_binding(&step->facts->config))
        return xstrdup("--cpu-bind=none");
    for (size_t i = 1; i < plan->layout_count; i++)
        if (!hwloc_bitmap_isequal(plan->layouts[i].step_cpus, plan->layouts[0].step_cpus))
            return xstrdup("--cpu-bind=quiet,sockets");
    char *mask = NULL;
    hwloc_bitmap_taskset_asprintf(&mask, plan->layouts[0].step_cpus);
    char *option = xasprintf("--cpu-bind=quiet,mask_cpu:%s", (char *)must(mask));
    free(mask);
    return option;
}

/* Where GPUs are held unevenly, no count gives an overlapping step all of them. But a request by
 * the socket keeps the job's own from applying, and then counts as none, which gives all. */
static void ask_for_devices(const struct task_step *step, unsigned component, struct strings *argv)
{
    const struct job_nodes *all = &step->facts->nodes;
    struct node_range nodes = {0};
    bool is_even = true;
    for (size_t i = 0; i < all->count; i++) {
        if (all->items[i]->component != component || all->items[i]->lost)
            continue;
        if (nodes.count++ == 0)
            nodes.items = &all->items[i];
        is_even &=
            gres_count(all->items[i]->gres, "gpu") == gres_count(nodes.items[0]->gres, "gpu");
    }
    if (!is_even)
        strings_add(argv, "--gpus-per-socket=1");
    srun_ask_for_devices(nodes, is_even, &step->request->srun_options, argv);
}

/* A limit that is the same on all nodes is Slurm's to enforce. 0 gives all of the job's. */
static uint64_t memory_limit(const struct plan *plan)
{
    const uint64_t mib = plan->layouts[0].step_memory_mib;
    for (size_t i = 1; i < plan->layout_count; i++)
        if (plan->layouts[i].step_memory_mib != mib)
            return 0;
    return mib;
}

/* A TaskProlog commonly sets OMP_NUM_THREADS from the task's size. --cpus-per-task would tell it
 * that too, but would narrow the step to CPUs of Slurm's choice. */
static void export_variables(const struct plan *plan, struct strings *argv)
{
    const unsigned cpus = plan->part_count == 1 ? plan->parts[0].cpus_per_task : 0;
    if (cpus > 0)
        strings_adopt(argv, xasprintf("--export=ALL,SLURM_CPUS_PER_TASK=%u", cpus));
    else
        strings_add(argv, "--export=ALL");
}

static void add_options(const struct task_step *step, struct strings *argv)
{
    strings_adopt(argv, xasprintf("--job-name=%s", step->name));
    strings_adopt(argv, xasprintf("--chdir=%s", step->launch->programs[0].directory));
    strings_adopt(argv, xasprintf("--mem=%" PRIu64, memory_limit(step->plan)));
    strings_add(argv, step->serves_cray_pmi ? "--mpi=" CRAY_PMI : "--mpi=none");
    export_variables(step->plan, argv);
    if (step->launch->label)
        strings_add(argv, "--label");
    /* All of this is pxrun's to do, whatever the site's defaults are. */
    strings_adopt(argv, binding_option(step));
    strings_split(argv, "--propagate=NONE --prolog=none --epilog=none", " ");
    strings_split(argv, "--no-kill --kill-on-bad-exit=0 --wait=0", " ");
    if (step->facts->version >= FIRST_WITH_OOM_KILL_STEP)
        strings_add(argv, "--oom-kill-step=0");
    const struct strings *passed = &step->request->srun_options;
    for (size_t i = 0; i < passed->count; i++)
        if (!starts_with(passed->items[i], "--gres="))
            strings_add(argv, passed->items[i]);
    ask_for_network(step, argv);
}

static void add_helper(const struct task_step *step, struct strings *argv)
{
    strings_adopt(argv, xasprintf("--input=%s", step->input));
    strings_add(argv, "/proc/self/fd/0");
    strings_add(argv, step->launch->helpers.name);
}

static bool add_component(const struct task_step *step, unsigned component,
                          struct task_step_command *command, struct error *error)
{
    struct strings *argv = &command->argv;
    struct step_layout layout = {0};
    if (!step_layout_describe(&layout, step->facts, step->plan, component))
        return true;
    if (command->file_count > 0)
        strings_add(argv, ":");
    if (job_nodes_component_count(&step->facts->nodes) > 1)
        strings_adopt(argv, xasprintf("--het-group=%u", component));
    const bool is_asked = ask_for_tasks(&layout, command, error);
    step_layout_free(&layout);
    ask_for_devices(step, component, argv);
    add_options(step, argv);
    add_helper(step, argv);
    return is_asked;
}

bool task_step_command(const struct task_step *step, struct task_step_command *command,
                       struct error *error)
{
    const size_t component_count = job_nodes_component_count(&step->facts->nodes);
    command->files = xcalloc(component_count, sizeof *command->files);
    strings_add(&command->argv, step->facts->srun);
    for (unsigned component = 0; component < component_count; component++)
        if (!add_component(step, component, command, error))
            return false;
    return true;
}

void task_step_command_free(struct task_step_command *command)
{
    for (size_t i = 0; i < command->file_count; i++)
        close(command->files[i]);
    free(command->files);
    strings_free(&command->argv);
    *command = (struct task_step_command){0};
}
