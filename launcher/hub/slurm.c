#include "launcher/hub/slurm.h"

#include "common/environment.h"
#include "common/hostlist.h"
#include "common/limits.h"
#include "common/memory.h"
#include "common/number.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { FIRST_WITH_EXTERNAL_LAUNCHER = 2311 };

static void replace_text(char **place, const char *text)
{
    free(*place);
    *place = text ? xstrdup(text) : NULL;
}

static void take_grant(const struct strings *fields, grant_finder *find, void *context)
{
    struct strings names = {0};
    hostlist_expand(&names, environment_get(fields, "Nodes"), MAX_NODES, &(struct error){0});
    for (size_t i = 0; i < names.count; i++) {
        struct grant *grant = find(context, names.items[i]);
        if (!grant)
            continue;
        replace_text(&grant->cpu_ids, environment_get(fields, "CPU_IDs"));
        replace_text(&grant->gres, environment_get(fields, "GRES"));
        number_parse(environment_get(fields, "Mem"), UINT32_MAX, &grant->memory_mib);
    }
    strings_free(&names);
}

/* An array's or a heterogeneous job's number shows several jobs. */
void slurm_parse_job(const char *text, const char *job_id, grant_finder *find, void *context)
{
    struct strings lines = {0};
    strings_split(&lines, text, "\n");
    bool ours = false;
    for (size_t i = 0; i < lines.count; i++) {
        struct strings fields = {0};
        strings_split(&fields, lines.items[i], " ");
        if (starts_with(lines.items[i], "JobId="))
            ours = strcmp(environment_get(&fields, "JobId"), job_id) == 0;
        else if (ours && fields.count > 0 && starts_with(fields.items[0], "Nodes="))
            take_grant(&fields, find, context);
        strings_free(&fields);
    }
    strings_free(&lines);
}

static bool skip(const char **cursor, const char *expected)
{
    const bool there = starts_with(*cursor, expected);
    *cursor += there ? strlen(expected) : 0;
    return there;
}

void slurm_parse_cpu_counts(const char *text, struct grant grants[], size_t count)
{
    uint64_t cpus;
    for (size_t node = 0; number_scan(&text, MAX_CPUS, &cpus); skip(&text, ",")) {
        uint64_t repeats = 1;
        if (skip(&text, "(x") && !(number_scan(&text, MAX_NODES, &repeats) && skip(&text, ")")))
            return;
        for (; repeats > 0 && node < count; repeats--)
            grants[node++].cpu_count = cpus;
    }
}

unsigned slurm_parse_version(const char *text)
{
    text += strcspn(text, "0123456789");
    uint64_t year, month;
    return number_scan(&text, 99, &year) && skip(&text, ".") && number_scan(&text, 12, &month)
               ? (unsigned)(100 * year + month)
               : 0;
}

/* `indexes` is as in "0-1,3)". */
static void name_gpus(struct machine *machine, const char *type, const char *indexes)
{
    for (uint64_t first, last; number_scan(&indexes, MAX_GPUS, &first); skip(&indexes, ",")) {
        if (!skip(&indexes, "-") || !number_scan(&indexes, MAX_GPUS, &last))
            last = first;
        for (; first <= last && first < machine->gpu_count; first++)
            replace_text(&machine->gpus[first].type, type);
    }
}

uint64_t slurm_parse_gpus(const char *gres, struct machine *machine)
{
    uint64_t total = 0;
    for (const char *next = gres; next && (next = strstr(next, "gpu"));) {
        const bool starts_entry = next == gres || next[-1] == ',';
        next += strlen("gpu");
        const char *indexes = strstr(next, "(IDX:");
        if (!starts_entry || *next != ':' || !indexes)
            continue;
        char *type = xstrndup(next + 1, (size_t)(indexes - next - 1)); /* "a100:2" or "2" */
        char *colon = strrchr(type, ':');
        uint64_t count = 0;
        number_parse(colon ? colon + 1 : type, MAX_GPUS, &count);
        total += count;
        if (machine && colon && *type != '(') {
            *colon = '\0';
            name_gpus(machine, type, indexes + strlen("(IDX:"));
        }
        free(type);
    }
    return total;
}

bool slurm_needs_grants(unsigned version)
{
    return version < FIRST_WITH_EXTERNAL_LAUNCHER;
}

bool slurm_add_options(struct strings *argv, unsigned version, const struct grant grants[],
                       size_t node_count)
{
    /* No site default may let one lost agent take the others with it. */
    strings_split(argv,
                  "--job-name=pxrund --export=ALL --cpu-bind=none --mpi=none --no-kill "
                  "--kill-on-bad-exit=0 --wait=0",
                  " ");
    strings_adopt(argv, xasprintf("--nodes=%zu", node_count));
    if (!slurm_needs_grants(version)) {
        strings_split(argv, "--ntasks-per-node=1 --external-launcher", " ");
        return true;
    }
    strings_adopt(argv, xasprintf("--ntasks=%zu", node_count));
    const uint64_t on_first = slurm_parse_gpus(grants[0].gres, NULL);
    uint64_t total = 0;
    bool even = true;
    for (size_t i = 0; i < node_count; i++) {
        const uint64_t gpus = slurm_parse_gpus(grants[i].gres, NULL);
        total += gpus;
        even &= gpus == on_first;
    }
    /* With --overlap, a total either fails or silently gives too few. */
    if (even)
        strings_add(argv, "--overlap");
    else
        strings_add(argv, "--gpu-bind=none");
    if (total > 0)
        strings_adopt(argv, even ? xasprintf("--gres=gpu:%" PRIu64, on_first)
                                 : xasprintf("--gpus=%" PRIu64, total));
    return even;
}

void slurm_clean_environment(struct strings *environment)
{
    static const char *const dropped[] = {"SLURM_*",    "SLURMD_*",       "SRUN_*",
                                          "PMIX_*",     "PMI_*",          "PXRUN_*",
                                          "LD_PRELOAD", "SSH_CONNECTION", NULL};
    /* How to reach Slurm, and settings of the job that only a real step can apply. */
    static const char *const kept[] = {
        "SLURM_JOB_ID",  "SLURM_JOBID",        "SLURM_CONF*",           "SLURM_JWT",
        "SLURM_SACK_*",  "SLURM_GPU_FREQ",     "SLURM_PROFILE",         "SLURM_ACCTG_FREQ",
        "SLURM_NETWORK", "SLURM_CPU_FREQ_REQ", "SLURM_WORKING_CLUSTER", NULL};
    for (char **entry = environ; *entry; entry++)
        if (!entry_matches(*entry, dropped) || entry_matches(*entry, kept))
            strings_add(environment, *entry);
}
