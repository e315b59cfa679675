#include "launcher/slurm/variables.h"

#include "common/environment.h"
#include "common/limits.h"
#include "common/memory.h"
#include "common/number.h"
#include "launcher/slurm/scan.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum variable_trait {
    FOR_AGENTS = 1 << 0,   /* what starts the agents gets it: see also agents_step_exports */
    FOR_SRUN = 1 << 1,     /* it does if it is srun */
    NOT_FOR_SRUN = 1 << 2, /* it does unless it is */
    JOB_SETS = 1 << 3,     /* every job sets it */
    JOB_MAY_SET = 1 << 4,  /* a job sets it if it asked for that */
    SHOWS_GPUS = 1 << 5,
    COUNTS_GPUS = 1 << 6,
};

/* A last '*' matches any rest, and the first row that matches counts. */
static const struct {
    const char *name;
    unsigned traits;
} variables[] = {
    /* Which job, and how to reach Slurm. */
    {"SLURM_JOB_ID", FOR_AGENTS | JOB_SETS},
    {"SLURM_JOBID", FOR_AGENTS | JOB_SETS},
    {"SLURM_CLUSTER_NAME", FOR_AGENTS | JOB_SETS},
    {"SLURM_CONF*", FOR_AGENTS | JOB_SETS},
    {"SLURM_JWT", FOR_AGENTS},
    {"SLURM_SACK_*", FOR_AGENTS},
    {"SLURM_STEPMGR", FOR_AGENTS | JOB_SETS},
    {"SLURM_WORKING_CLUSTER", FOR_AGENTS | JOB_SETS},

    /* Settings of the job that only a step of Slurm's can apply. */
    {"SLURM_ACCTG_FREQ", FOR_AGENTS | JOB_MAY_SET},
    {"SLURM_CPU_FREQ_REQ", FOR_AGENTS | JOB_MAY_SET},
    {"SLURM_GPU_FREQ", FOR_AGENTS | JOB_MAY_SET},
    {"SLURM_NETWORK", FOR_AGENTS | JOB_MAY_SET},
    {"SLURM_PROFILE", FOR_AGENTS | JOB_MAY_SET},

    /* What else describes the job. srun would take most of it for options. */
    {"SLURM_JOB_*", JOB_SETS},
    {"SLURM_CPUS_ON_NODE", JOB_SETS},
    {"SLURM_GTIDS", JOB_SETS},
    {"SLURM_LOCALID", JOB_SETS},
    {"SLURM_NNODES", JOB_SETS},
    {"SLURM_NODEID", JOB_SETS},
    {"SLURM_NODELIST", JOB_SETS},
    {"SLURM_PROCID", JOB_SETS},
    {"SLURM_TASK_PID", JOB_SETS},
    {"SLURM_TASKS_PER_NODE", JOB_SETS},
    {"SLURM_SUBMIT_*", JOB_SETS},
    {"SLURM_TOPOLOGY_*", JOB_SETS},
    {"SLURMD_NODENAME", JOB_SETS},
    {"SLURM_GPUS_ON_NODE", JOB_MAY_SET},
    {"SLURM_GPUS*", JOB_MAY_SET | COUNTS_GPUS},
    {"SLURM_NTASKS_PER_GPU", JOB_MAY_SET | COUNTS_GPUS},
    {"SLURM_TRES_BIND", JOB_MAY_SET | COUNTS_GPUS},
    {"SLURM_CPUS_PER_*", JOB_MAY_SET},
    {"SLURM_MEM_PER_*", JOB_MAY_SET},
    {"SLURM_NPROCS", JOB_MAY_SET},
    {"SLURM_NTASKS*", JOB_MAY_SET},
    {"SLURM_OVERCOMMIT", JOB_MAY_SET},
    {"SLURM_THREADS_PER_CORE", JOB_MAY_SET},
    {"SLURM_TRES_PER_TASK", JOB_MAY_SET},
    {"SLURM_*", 0},
    {"SLURMD_*", 0},
    {"SRUN_*", 0},

    /* Options of SPANK plugins, which could put the agents in a container. */
    {"_SLURM_SPANK_OPTION_*", 0},
    {"PYXIS_*", 0},

    /* Slurm sets these afresh on each node that has GPUs, and leaves them on any other. */
    {"CUDA_VISIBLE_DEVICES", NOT_FOR_SRUN | SHOWS_GPUS},
    {"GPU_DEVICE_ORDINAL", NOT_FOR_SRUN | SHOWS_GPUS},
    {"ROCR_VISIBLE_DEVICES", NOT_FOR_SRUN | SHOWS_GPUS},
    {"ZE_AFFINITY_MASK", NOT_FOR_SRUN | SHOWS_GPUS},

    /* One command's own, which must not shape the steps of others. */
    {"LD_LIBRARY_PATH", FOR_SRUN}, /* srun may need it */
    {"LD_AUDIT", 0},
    {"LD_PRELOAD", 0},
    {"PMI_*", 0},
    {"PMIX_*", 0},
    {"PXRUN_*", 0},
    {"SSH_CONNECTION", 0},
    {"TMPDIR", NOT_FOR_SRUN},

    {"*", FOR_AGENTS},
};

static unsigned traits_of(const char *entry)
{
    size_t row = 0;
    while (!entry_matches(entry, (const char *const[]){variables[row].name, NULL}))
        row++;
    return variables[row].traits;
}

bool slurm_counts_gpus(const struct strings *environment)
{
    for (size_t i = 0; i < environment->count; i++)
        if (traits_of(environment->items[i]) & COUNTS_GPUS)
            return true;
    return false;
}

void slurm_agents_environment(bool through_srun, struct strings *environment)
{
    const unsigned kept = FOR_AGENTS | (through_srun ? FOR_SRUN : NOT_FOR_SRUN);
    for (char **entry = environ; *entry; entry++)
        if (traits_of(*entry) & kept)
            strings_add(environment, *entry);
}

/* Up to 23.02 slurmd sets the variable too, to its own cluster. */
bool slurm_job_is_remote(void)
{
    return getenv("SLURM_WORKING_CLUSTER") && slurm_job_id() && !slurm_node_name();
}

void slurm_query_environment(struct strings *environment)
{
    static const char *const unwanted[] = {"SCONTROL_*", "SINFO_*",    "SQUEUE_*",
                                           "LD_AUDIT",   "LD_PRELOAD", NULL};
    for (char **entry = environ; *entry; entry++)
        if (!entry_matches(*entry, unwanted))
            strings_add(environment, *entry);
    /* Only srun reads the one variable, and the others only this one. */
    const char *working = getenv("SLURM_WORKING_CLUSTER");
    if (working && slurm_job_is_remote()) {
        char *name = xstrndup(working, strcspn(working, ":"));
        environment_set(environment, "SLURM_CLUSTERS", name);
        free(name);
    } else if (slurm_job_id()) {
        environment_unset(environment, "SLURM_CLUSTERS");
    }
}

enum slurm_variable_fate slurm_variable_fate(const char *name)
{
    const unsigned traits = traits_of(name);
    if (traits & JOB_SETS)
        return SLURM_SETS_IT;
    if (traits & JOB_MAY_SET)
        return SLURM_MAY_SET_IT;
    return traits & SHOWS_GPUS ? SLURM_SETS_IT_BY_NODE : SLURM_LEAVES_IT;
}

static const char *unless_empty(const char *value)
{
    return value && *value ? value : NULL;
}

static const char *either(const char *value, const char *otherwise)
{
    return unless_empty(value) ? value : unless_empty(otherwise);
}

const char *slurm_job_id(void)
{
    return either(getenv("SLURM_JOB_ID"), getenv("SLURM_JOBID"));
}

const char *slurm_job_partition(void)
{
    return unless_empty(getenv("SLURM_JOB_PARTITION"));
}

const char *slurm_node_name(void)
{
    return unless_empty(getenv("SLURMD_NODENAME"));
}

const char *slurm_cluster_name(void)
{
    return unless_empty(getenv("SLURM_CLUSTER_NAME"));
}

static uint64_t number_in(const struct strings *environment, const char *name)
{
    uint64_t number = 0;
    number_parse(environment_get(environment, name), UINT32_MAX, &number);
    return number;
}

/* A job submitted from a heterogeneous one inherits its variables, but has another number. */
size_t slurm_component_count(const struct strings *environment)
{
    const uint64_t leader = number_in(environment, "SLURM_JOB_ID_HET_GROUP_0");
    if (leader == 0 || leader != number_in(environment, "SLURM_JOB_ID"))
        return 0;
    return MIN(number_in(environment, "SLURM_HET_SIZE"), MAX_PARTS);
}

/* The length of X if the entry is X_HET_GROUP_n=VALUE, and otherwise 0. */
static size_t split_component(const char *entry, uint64_t *component, const char **value)
{
    static const char infix[] = "_HET_GROUP_";
    const char *found = memmem(entry, strcspn(entry, "="), infix, strlen(infix));
    if (!found || !starts_with(entry, "SLURM_"))
        return 0;
    *value = found + strlen(infix);
    if (!number_scan(value, MAX_PARTS, component) || !skip_prefix(value, "="))
        return 0;
    return (size_t)(found - entry);
}

/* A plain variable that any component has a form of is the first component's, or a sum. In a batch
 * script, so is all else that a job may ask for: SLURM_TRES_PER_TASK has no other form. */
void slurm_component_environment(const struct strings *environment, size_t component,
                                 struct strings *own)
{
    const bool describes_another = component > 0 && environment_get(environment, "SLURM_NODELIST");
    for (size_t i = 0; i < environment->count; i++) {
        const char *entry = environment->items[i];
        const bool is_plain = !strstr(entry, "_GROUP_");
        if (!(describes_another && is_plain && traits_of(entry) & JOB_MAY_SET))
            strings_add(own, entry);
    }
    struct strings replacements = {0};
    for (size_t i = 0; i < environment->count; i++) {
        uint64_t number;
        const char *value;
        const size_t length = split_component(environment->items[i], &number, &value);
        if (length == 0)
            continue;
        char *name = xstrndup(environment->items[i], length);
        environment_unset(own, name);
        if (number == component)
            environment_set(&replacements, name, value);
        free(name);
    }
    strings_add_all(own, replacements.items);
    strings_free(&replacements);
}

/* Reads "16(x2),5". Returns how many numbers it stands for, and stores the first `room`. */
static size_t expand_counts(const char *text, uint64_t counts[], size_t room)
{
    size_t total = 0;
    for (uint64_t count; text && number_scan(&text, UINT32_MAX, &count); skip_prefix(&text, ",")) {
        uint64_t repeats = 1;
        if (skip_prefix(&text, "(x") &&
            !(number_scan(&text, MAX_NODES, &repeats) && skip_prefix(&text, ")")))
            return 0;
        for (size_t i = total; i < total + repeats && i < room; i++)
            counts[i] = count;
        total += repeats;
    }
    return total;
}

static bool list_component(const struct strings *environment, unsigned component,
                           struct job_nodes *nodes, struct error *error)
{
    const char *hosts = either(environment_get(environment, "SLURM_JOB_NODELIST"),
                               environment_get(environment, "SLURM_NODELIST"));
    const size_t first = nodes->count;
    if (hosts && !job_nodes_add_list(nodes, component, hosts, error))
        return fail(error, "SLURM_JOB_NODELIST: %s", error->text);

    /* In a step of `srun --jobid`, the one variable is the step's and the other the job's. */
    const size_t count = nodes->count - first;
    uint64_t *cpus = xcalloc(count, sizeof *cpus);
    const bool lined_up = expand_counts(environment_get(environment, "SLURM_JOB_CPUS_PER_NODE"),
                                        cpus, count) == count;
    const char *hint = environment_get(environment, "SLURM_HINT");
    for (size_t i = 0; i < count; i++) {
        struct job_node *node = nodes->items[first + i];
        node->cpu_count = lined_up ? cpus[i] : 0;
        node->one_thread_per_core = number_in(environment, "SLURM_THREADS_PER_CORE") == 1 ||
                                    (hint && strcmp(hint, "nomultithread") == 0);
        node->memory_mib = number_in(environment, "SLURM_MEM_PER_NODE");
        if (!node->memory_mib)
            node->memory_mib = node->cpu_count * number_in(environment, "SLURM_MEM_PER_CPU");
    }
    free(cpus);
    return true;
}

bool slurm_list_nodes(const struct strings *environment, struct job_nodes *nodes,
                      struct error *error)
{
    const size_t component_count = slurm_component_count(environment);
    if (component_count == 0)
        return list_component(environment, 0, nodes, error);
    bool listed = true;
    for (unsigned component = 0; listed && component < component_count; component++) {
        struct strings own = {0};
        slurm_component_environment(environment, component, &own);
        listed = list_component(&own, component, nodes, error);
        strings_free(&own);
    }
    return listed;
}

static uint64_t own_number(const char *name)
{
    uint64_t number = 0;
    number_parse(getenv(name), UINT32_MAX, &number);
    return number;
}

/* Every job sets its tasks and its CPUs on each node, and what it asked for agrees with those. */
void slurm_unset_foreign_counts(void)
{
    const char *task_list = getenv("SLURM_TASKS_PER_NODE");
    const size_t count = expand_counts(task_list, NULL, 0);
    if (count == 0 || count > MAX_NODES)
        return;
    uint64_t *tasks = xcalloc(count, sizeof *tasks), *cpus = xcalloc(count, sizeof *cpus);
    expand_counts(task_list, tasks, count);
    expand_counts(getenv("SLURM_JOB_CPUS_PER_NODE"), cpus, count);
    uint64_t total = 0, most = 0;
    bool tasks_fit = true;
    for (size_t i = 0; i < count; i++) {
        total += tasks[i];
        most = MAX(most, tasks[i]);
        tasks_fit &= tasks[i] * own_number("SLURM_CPUS_PER_TASK") <= cpus[i];
    }
    if (own_number("SLURM_NTASKS") != total) {
        unsetenv("SLURM_NTASKS");
        unsetenv("SLURM_NPROCS");
    }
    if (own_number("SLURM_NTASKS_PER_NODE") != most)
        unsetenv("SLURM_NTASKS_PER_NODE");
    if (!tasks_fit && !getenv("SLURM_OVERCOMMIT")) {
        unsetenv("SLURM_CPUS_PER_TASK");
        unsetenv("SLURM_TRES_PER_TASK");
    }
    const uint64_t gpus = own_number("SLURM_GPUS");
    if (gpus > 0 && gpus < MAX(own_number("SLURM_GPUS_ON_NODE"), 1) + count - 1)
        unsetenv("SLURM_GPUS"); /* a job that asks so has at least one on each node */
    free(tasks);
    free(cpus);
}
