#include "pmix_server/step/task_environment.h"

#include "common/environment.h"
#include "common/filename.h"
#include "common/memory.h"
#include "pmix_server/step/exec.h"
#include "pmix_server/step/helper_variables.h"
#include "pmix_server/step/plugin.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* These describe some other step: the agents', or one of srun's that encloses the caller. */
static const char *const of_another_step[] = {
    "SLURM_SRUN_COMM_*",
    "SLURM_STEP_*",
    "SLURM_STEPID",
    "SLURM_CPU_BIND*",
    "SLURM_MEM_BIND*",
    "SLURM_DIST*",
    "SLURM_GPUS_ON_NODE",
    "SLURM_PTY_*",
    "SLURMD_TRES_*",
    "PMIX_SERVER_*",
    "PMIX_NAMESPACE",
    "PMIX_RANK",
    "PMI_FD",
    "PMI_PORT",
    "PMI_RANK",
    "PMI_SIZE",
    "PMI_JOBID",
    "PMI_ID",
    "PMI_CONTROL_*",
    "PMI_SHARED_SECRET",
    "PMI_LOCAL_*",
    "PMI_UNIVERSE_SIZE",
    "PALS_*",
    NULL,
};

/* But what these name is the agents' for as long as they live, and so every step's. */
static const char *const shared_with_agents[] = {"SLURM_STEP_RESV_PORTS", "SLURM_STEP_NICS", NULL};

/* Slurm set these for the agents' step, but only because of how it was started. */
static const char *const of_the_bootstrap[] = {
    "SLURM_CPUS_PER_*",
    "SLURM_NTASKS*",
    "SLURM_NPROCS",
    "SLURM_TASKS_PER_NODE",
    "SLURM_NNODES",
    "SLURM_GPUS*",
    "SLURM_GRES*",
    "SLURM_TRES_*",
    "SLURM_MEM_PER_*",
    "SLURM_MPI_TYPE",
    "SLURM_OVER*",
    "SLURM_RLIMIT_*",
    "SLURM_JOB_NAME",
    "SLURM_EXPORT_ENV",
    "SLURM_SCRIPT_CONTEXT",
    "SLURM_EXTERNAL_LAUNCHER",
    "SLURM_OOM_KILL_STEP",
    "SLURM_JOB_CPUS_PER_NODE_HET_*",
    "SLURM_NETWORK",
    "SLURM_NO_KILL",
    "SLURM_KILL_BAD_EXIT",
    "SLURM_WAIT",
    "SLURM_PROPAGATE",
    "SLURM_PRIO_PROCESS",
    "PWD",
    NULL,
};

static void set_from_buffer(struct variables *environment, const char *name, struct buffer *value)
{
    variable_set(environment, name, buffer_text(value));
    buffer_free(value);
}

/* The job's own variables, and srun's default for TMPDIR, give way to the caller's. */
static bool gives_way(const char *entry)
{
    return starts_with(entry, "SLURM_JOB_") || starts_with(entry, "SLURM_SUBMIT_") ||
           starts_with(entry, "SLURM_NODELIST=") || strcmp(entry, "TMPDIR=/tmp") == 0;
}

static void add_node_variables(const struct server *server, struct variables *environment)
{
    const struct strings *entries = &server->host->slurm_variables;
    for (size_t i = 0; i < entries->count; i++) {
        const char *entry = entries->items[i], *value = strchr(entry, '=') + 1;
        if (!entry_matches(entry, shared_with_agents) &&
            (entry_matches(entry, of_another_step) || entry_matches(entry, of_the_bootstrap)))
            continue;
        if (gives_way(entry))
            variable_suggest(environment, entry, value);
        else
            variable_set(environment, entry, value);
    }
    if (server->host->in_slurm_step)
        variable_suggest(environment, "TMPDIR", FALLBACK_DIRECTORY);
}

static void inherit(const struct server *server, const struct program *program,
                    const struct task *helped, struct variables *environment)
{
    variables_start(environment, &program->environment);
    for (size_t i = 0; i < program->environment.count; i++)
        if (entry_matches(program->environment.items[i], of_another_step))
            variable_set(environment, program->environment.items[i], NULL);
    if (helped)
        helper_variables_apply(helped, environment);
    else
        add_node_variables(server, environment);
    for (size_t i = 0; i < program->option_variables.count; i++) {
        const char *entry = program->option_variables.items[i];
        variable_set(environment, entry, strchr(entry, '=') + 1);
    }
    if (program->directory_was_asked)
        variable_set(environment, "PWD", program->directory);
}

/* Lightning insists on SLURM_NTASKS_PER_NODE, and such a line has no --ntasks-per-node to give it.
 * Other steps get none of pxrun's making, since to any srun or sbatch below it is a request. */
static bool is_counted_by_gpus(const struct server *server)
{
    return plugin_option(&server->launch, "torch") ||
           environment_get(&server->launch.programs[0].option_variables, "SLURM_NTASKS_PER_GPU");
}

/* "4(x3),2". */
static void set_task_counts(const struct server *server, struct variables *environment)
{
    const struct taskmap *map = &server->info.map;
    uint32_t *counts = taskmap_counts(map);
    struct buffer text = {0};
    uint32_t run = 0;
    for (uint32_t node = 0; node < map->node_count; node += run) {
        for (run = 1; node + run < map->node_count && counts[node + run] == counts[node];)
            run++;
        buffer_printf(&text, "%s%u", node ? "," : "", counts[node]);
        if (run > 1)
            buffer_printf(&text, "(x%u)", run);
    }
    if (run == map->node_count && map->task_count > 1 && is_counted_by_gpus(server))
        variable_set_number(environment, "SLURM_NTASKS_PER_NODE", counts[0]);
    free(counts);
    if (!server->launch.preserve_environment)
        variable_set(environment, "SLURM_TASKS_PER_NODE", buffer_text(&text));
    set_from_buffer(environment, "SLURM_STEP_TASKS_PER_NODE", &text);
}

/* Slurm 23.11 and later say both again in SLURM_TRES_PER_TASK, and refuse a contradiction. */
static void set_task_size(unsigned cpus, const struct program *program,
                          struct variables *environment)
{
    const char *gpus = environment_get(&program->option_variables, "SLURM_GPUS_PER_TASK");
    const char *before = variable_value(environment, "SLURM_TRES_PER_TASK");
    struct strings inherited = {0};
    strings_split(&inherited, before ? before : "", ",");
    struct buffer list = {0};
    if (cpus) {
        variable_set_number(environment, "SLURM_CPUS_PER_TASK", cpus);
        buffer_printf(&list, ",cpu=%u", cpus);
    }
    if (gpus)
        buffer_printf(&list, ",gres/gpu%c%s", strchr(gpus, ':') ? ':' : '=', gpus);
    for (size_t i = 0; i < inherited.count; i++) {
        const char *item = inherited.items[i];
        if (!(cpus && starts_with(item, "cpu")) && !(gpus && strstr(item, "gpu")))
            buffer_printf(&list, ",%s", item);
    }
    if (list.length > 0)
        variable_set(environment, "SLURM_TRES_PER_TASK", buffer_text(&list) + 1);
    buffer_free(&list);
    strings_free(&inherited);
}

static void describe_step(const struct server *server, size_t part, struct variables *environment)
{
    const struct step_info *info = &server->info;
    /* A step that Slurm knows keeps the number by which it does. */
    if (!server->launch.helpers.name) {
        variable_set_number(environment, "SLURM_STEP_ID", info->number);
        variable_set_number(environment, "SLURM_STEPID", info->number);
    }
    variable_set(environment, "SLURM_STEP_NODELIST", info->node_list);
    variable_set_number(environment, "SLURM_STEP_NUM_NODES", info->map.node_count);
    variable_set_number(environment, "SLURM_STEP_NUM_TASKS", info->map.task_count);
    set_task_counts(server, environment);
    if (!server->launch.preserve_environment) {
        variable_set_number(environment, "SLURM_NTASKS", info->map.task_count);
        variable_set_number(environment, "SLURM_NPROCS", info->map.task_count);
        variable_set_number(environment, "SLURM_NNODES", info->map.node_count);
    }
    set_task_size(info->parts[part].cpus_per_task, &server->launch.programs[part], environment);
    variable_set(environment, "SLURM_DISTRIBUTION", info->distribution);
    if (info->plane_size)
        variable_set_number(environment, "SLURM_DIST_PLANESIZE", info->plane_size);
    if (!environment_get(&server->launch.programs[part].option_variables, "SLURM_JOB_NAME"))
        variable_set(environment, "SLURM_JOB_NAME", server->launch.job_name);
    if (server->launch.label)
        variable_set(environment, "SLURM_LABELIO", "1");
    char umask_text[sizeof "037777777777"];
    snprintf(umask_text, sizeof umask_text, "%04o", server->launch.umask);
    variable_set(environment, "SLURM_UMASK", umask_text);
    char nice_text[sizeof "-2147483648"];
    snprintf(nice_text, sizeof nice_text, "%d", server->launch.nice);
    if (server->host->in_slurm_step)
        variable_set(environment, "SLURM_PRIO_PROCESS", nice_text);
    variable_set(environment, VARIABLE_AGENT, server->host->socket_name);
    variable_set_number(environment, VARIABLE_STEP, info->number);
}

/* Sets PREFIX, PREFIX_VERBOSE, PREFIX_TYPE and PREFIX_LIST from the local tasks' masks. */
static void describe_masks(const struct server *server, bool of_cpus, struct variables *environment)
{
    enum { LONGEST_LIST = 64 << 10 }; /* exec refuses a variable of twice this */
    const char *prefix = of_cpus ? "SLURM_CPU_BIND" : "SLURM_MEM_BIND";
    const char *type = of_cpus ? "mask_cpu:" : "mask_mem:";
    const bool verbose = of_cpus ? server->info.verbose_cpus : server->info.verbose_memory;
    struct buffer masks = {0};
    for (size_t i = 0; i < server->layout.task_count && masks.length <= LONGEST_LIST; i++) {
        const struct slot *slot = &server->layout.slots[i];
        char *mask = NULL;
        hwloc_bitmap_taskset_asprintf(&mask, of_cpus ? slot->cpus : slot->memory_nodes);
        buffer_printf(&masks, "%s%s", i ? "," : "", (char *)must(mask));
        free(mask);
    }
    const char *const suffixes[] = {"", "_VERBOSE", "_TYPE", "_LIST"};
    char *whole = xasprintf("%s,%s%s", verbose ? "verbose" : "quiet", type, buffer_text(&masks));
    const char *const values[] = {whole, verbose ? "verbose" : "quiet", type, masks.data};
    for (size_t i = 0; i < LENGTH_OF(suffixes) && masks.length <= LONGEST_LIST; i++) {
        char *name = xasprintf("%s%s", prefix, suffixes[i]);
        variable_set(environment, name, values[i]);
        free(name);
    }
    free(whole);
    buffer_free(&masks);
}

static void describe_node(const struct server *server, struct variables *environment)
{
    const struct layout *layout = &server->layout;
    variable_set(environment, "SLURMD_NODENAME", server->host->name);
    variable_set_number(environment, "SLURM_NODEID", server->node_number);
    /* As under srun, threads that the step holds and leaves idle count too. */
    hwloc_bitmap_t cpus = must(hwloc_bitmap_dup(layout->step_cpus));
    machine_add_siblings(server->host->machine, cpus);
    size_t cpu_count = (size_t)hwloc_bitmap_weight(cpus);
    if (layout->cpus_are_cores)
        cpu_count = machine_count_cores(server->host->machine, cpus);
    variable_set_number(environment, "SLURM_CPUS_ON_NODE", cpu_count);
    hwloc_bitmap_free(cpus);
    struct buffer list = {0};
    for (size_t i = 0; i < layout->task_count; i++)
        buffer_printf(&list, "%s%u", i ? "," : "", server->tasks[i].rank);
    set_from_buffer(environment, "SLURM_GTIDS", &list);
    describe_masks(server, true, environment);
    if (layout->slots[0].memory_policy != MEMORY_DEFAULT)
        describe_masks(server, false, environment);
}

/* Scripts name a folder of the node's own in TMPDIR, and count on srun to make it. */
void environment_provide_tmpdir(struct server *server, struct variables *environment)
{
    const char *folder = variable_value(environment, "TMPDIR");
    if (!folder || *folder != '/' || access(folder, W_OK | X_OK) == 0)
        return;
    char *inside = xasprintf("%s/", folder);
    filename_make_folders(inside, S_IRWXU);
    free(inside);
    if (access(folder, W_OK | X_OK) == 0 || strcmp(folder, FALLBACK_DIRECTORY) == 0)
        return;
    server_note(server, "cannot make TMPDIR=%s, so the tasks get %s", folder, FALLBACK_DIRECTORY);
    variable_set(environment, "TMPDIR", FALLBACK_DIRECTORY);
}

void environment_of_part(const struct server *server, size_t part, const struct task *helped,
                         struct variables *environment)
{
    inherit(server, &server->launch.programs[part], helped, environment);
    describe_step(server, part, environment);
    describe_node(server, environment);
}

void environment_of_task(const struct task *task, struct variables *environment)
{
    variable_set_number(environment, "SLURM_PROCID", task->rank);
    variable_set_number(environment, "SLURM_LOCALID", task->local_rank);
}
