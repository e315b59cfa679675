/* srun has two ways to give a step the whole job and still let other steps run.
 *
 * --external-launcher, since 23.11, is made for this. But up to 23.11.6 it sets up no Slingshot
 * network, and it always drops --no-kill, so that one failed node ends the agents on all. Slurm
 * does not tell whether the job would live on. So it is only for a job of one node, and for one
 * whose record did not come.
 *
 * --overlap gives all CPUs, and the GPUs if their number on each node is named. Where they are held
 * unevenly, a total would fail or silently give too few. But Slurm counts no GPUs by the socket for
 * a step, and gives one that asks for that all that the job has. The hub checks what arrives. */
#include "launcher/slurm/agents_step.h"

#include "common/environment.h"
#include "common/memory.h"
#include "launcher/slurm/gres.h"
#include "launcher/slurm/version.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_WITH_EXTERNAL_LAUNCHER = SLURM_RELEASE(23, 11, 7),
    FIRST_WITH_OOM_KILL_STEP = SLURM_RELEASE(24, 11, 0),
    DEEPEST_SLINGSHOT = 1024,
    DEEPEST_FOR_AGENTS = 128, /* 768 of a NIC's 2,048 portal table entries */
};

struct spread {
    uint64_t least, most;
};

bool agents_step_is_external(unsigned version)
{
    return version >= FIRST_WITH_EXTERNAL_LAUNCHER;
}

/* Those of one component that the job still has. */
static struct node_range nodes_of(const struct job_nodes *nodes, unsigned component)
{
    struct node_range range = {0};
    for (size_t i = 0; i < nodes->count; i++) {
        if (nodes->items[i]->component != component || nodes->items[i]->lost)
            continue;
        if (range.count++ == 0)
            range.items = &nodes->items[i];
    }
    return range;
}

static struct spread spread_of(struct node_range nodes, const char *name)
{
    struct spread spread = {.least = UINT64_MAX};
    for (size_t i = 0; i < nodes.count; i++) {
        const uint64_t count = gres_count(nodes.items[i]->gres, name);
        spread.least = MIN(spread.least, count);
        spread.most = MAX(spread.most, count);
    }
    return spread;
}

/* Whether one of the options, such as --tres-per-task=gres/nic=1, has a count of the resource. */
static bool is_counted_by(const struct strings *options, const char *name)
{
    for (size_t i = 0; i < options->count; i++) {
        const char *option = options->items[i];
        if ((starts_with(option, "--gres=") || starts_with(option, "--tres-per-task=")) &&
            strstr(option, name))
            return true;
    }
    return false;
}

void srun_ask_for_devices(struct node_range nodes, bool with_gpus, const struct strings *options,
                          struct strings *argv)
{
    struct strings names = {0};
    for (size_t i = 0; i < nodes.count; i++)
        gres_list_names(nodes.items[i]->gres, &names);
    struct buffer list = {0};
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i];
        const uint64_t count = spread_of(nodes, name).least;
        if (count > 0 && (with_gpus || strcmp(name, "gpu") != 0) && !is_counted_by(options, name))
            buffer_printf(&list, ",%s:%" PRIu64, name, count);
    }
    for (size_t i = 0; i < options->count; i++)
        if (starts_with(options->items[i], "--gres="))
            buffer_printf(&list, ",%s", options->items[i] + strlen("--gres="));
    if (list.length > 0)
        strings_adopt(argv, xasprintf("--gres=%s", buffer_text(&list) + strlen(",")));
    buffer_free(&list);
    strings_free(&names);
}

static void exclude_unreachable(const struct job_nodes *nodes, struct strings *argv)
{
    struct buffer names = {0};
    for (size_t i = 0; i < nodes->count; i++)
        if (nodes->items[i]->is_unreachable)
            buffer_printf(&names, ",%s", nodes->items[i]->name);
    if (names.length > 0)
        strings_adopt(argv, xasprintf("--exclude=%s", buffer_text(&names) + strlen(",")));
    buffer_free(&names);
}

static void ask_for_whole_job(const struct slurm_facts *facts, struct node_range nodes,
                              struct strings *argv)
{
    const bool must_outlive_nodes = facts->nodes.count > 1 && facts->has_record;
    strings_adopt(argv, xasprintf("--nodes=%zu", nodes.count));
    exclude_unreachable(&facts->nodes, argv);
    if (agents_step_is_external(facts->version) && !must_outlive_nodes) {
        strings_split(argv, "--ntasks-per-node=1 --external-launcher", " ");
        return;
    }
    strings_adopt(argv, xasprintf("--ntasks=%zu", nodes.count));
    strings_add(argv, "--overlap");
    const struct spread gpus = spread_of(nodes, "gpu");
    const bool is_even = gpus.least == gpus.most;
    if (!is_even)
        strings_add(argv, "--gpus-per-socket=1");
    if (gpus.most > 0)
        srun_ask_for_devices(nodes, is_even, &(struct strings){0}, argv);
}

void srun_reserve_slingshot(uint64_t depth, const char *network, struct strings *argv)
{
    struct buffer option = {0};
    if (depth > 0 && !(network && strstr(network, "depth=")))
        buffer_printf(&option, ",depth=%" PRIu64, MIN(depth, DEEPEST_SLINGSHOT));
    if (network && *network)
        buffer_printf(&option, ",%s", network);
    if (option.length > 0)
        strings_adopt(argv, xasprintf("--network=%s", buffer_text(&option) + strlen(",")));
    buffer_free(&option);
}

/* Slingshot reserves a NIC's resources by the CPUs of the step's tasks, of which there is one. What
 * the agents reserve, no step of Slurm's beside them can. Where every step that uses the fabric is
 * one of those, they reserve no more than one task's share. */
static uint64_t depth_for_agents(const struct slurm_config *config, struct node_range nodes)
{
    uint64_t depth = 0;
    for (size_t i = 0; !slurm_config_defaults_to_cray(config) && i < nodes.count; i++)
        depth = MAX(depth, nodes.items[i]->cpu_count);
    return MIN(depth, DEEPEST_FOR_AGENTS);
}

void agents_step_exports(const struct strings *environment, struct strings *exports)
{
    /* What a site's scripts count on, and settings of the agents' libraries. */
    static const char *const wanted[] = {
        "PATH",         "HOME",          "USER",         "LOGNAME", "HWLOC_*",
        "ASAN_OPTIONS", "UBSAN_OPTIONS", "LSAN_OPTIONS", "SLURM*",  NULL};
    for (size_t i = 0; i < environment->count; i++)
        if (entry_matches(environment->items[i], wanted))
            strings_add(exports, environment->items[i]);
}

/* srun itself may need any of the caller's variables. The agents serve other commands too, so they
 * get almost none, and whatever else they find is Slurm's doing. */
static void limit_exports(const struct strings *environment, struct strings *argv)
{
    struct strings exports = {0};
    agents_step_exports(environment, &exports);
    struct buffer option = {0};
    buffer_printf(&option, "--export=SLURM_JOB_ID");
    for (size_t i = 0; i < exports.count; i++) {
        const char *entry = exports.items[i];
        if (!starts_with(entry, "SLURM")) /* srun always passes those on */
            buffer_printf(&option, ",%.*s", (int)strcspn(entry, "="), entry);
    }
    strings_adopt(argv, buffer_take(&option));
    strings_free(&exports);
}

void agents_step_command(const struct slurm_facts *facts, unsigned component,
                         const struct strings *environment, struct strings *argv)
{
    const struct node_range nodes = nodes_of(&facts->nodes, component);
    strings_add(argv, facts->srun);
    strings_split(argv, "--job-name=pxrund --cpu-bind=none --mpi=none", " ");
    limit_exports(environment, argv);
    /* The agents get the node's own limits, and each step brings its caller's. */
    strings_add(argv, "--propagate=NONE");
    /* Each step of pxrun's runs the site's SrunProlog and SrunEpilog itself. */
    strings_split(argv, "--prolog=none --epilog=none", " ");
    /* No default of the site may let one agent or one task take the others with it. */
    strings_split(argv, "--no-kill --kill-on-bad-exit=0 --wait=0", " ");
    if (facts->version >= FIRST_WITH_OOM_KILL_STEP)
        strings_add(argv, "--oom-kill-step=0");
    if (job_nodes_component_count(&facts->nodes) > 1)
        strings_adopt(argv, xasprintf("--het-group=%u", component));
    if (slurm_config_has_slingshot(&facts->config))
        srun_reserve_slingshot(depth_for_agents(&facts->config, nodes),
                               environment_get(environment, "SLURM_NETWORK"), argv);
    ask_for_whole_job(facts, nodes, argv);
}
