#include "launcher/client/job.h"

#include "common/hostlist.h"
#include "common/limits.h"
#include "common/memory.h"
#include "common/number.h"

#include <sched.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static uint64_t outer_step;
static char *outer_agent;

void job_leave_outer_step(void)
{
    const char *changes = getenv(VARIABLE_CHANGES);
    if (!changes)
        return;
    number_parse(getenv(VARIABLE_STEP), UINT64_MAX, &outer_step);
    const char *agent = getenv(VARIABLE_AGENT);
    outer_agent = agent ? xstrdup(agent) : NULL;
    struct strings names = {0};
    strings_split(&names, changes, " ");
    unsetenv(VARIABLE_CHANGES);
    for (size_t i = 0; i < names.count; i++) {
        char *saved_as = xasprintf(VARIABLE_BEFORE "%s", names.items[i]);
        const char *before = getenv(saved_as);
        if (before)
            setenv(names.items[i], before, true);
        else
            unsetenv(names.items[i]);
        unsetenv(saved_as);
        free(saved_as);
    }
    strings_free(&names);
}

uint64_t job_outer_step(void)
{
    return outer_step;
}

const char *job_outer_agent(void)
{
    return outer_agent;
}

static const char *variable(const char *name, const char *old_name)
{
    const char *value = getenv(name);
    if (!(value && *value) && old_name)
        value = getenv(old_name);
    return value && *value ? value : NULL;
}

static bool slurm_is_configured(void)
{
    static const char *const files[] = {"/etc/slurm/slurm.conf", "/etc/slurm-llnl/slurm.conf",
                                        "/run/slurm/conf/slurm.conf", "/usr/local/etc/slurm.conf"};
    bool found = variable("SLURM_CONF", "SLURM_CONF_SERVER") != NULL;
    for (size_t i = 0; i < LENGTH_OF(files) && !found; i++)
        found = access(files[i], F_OK) == 0;
    return found;
}

static char *this_host(void)
{
    char name[MAX_HOST_NAME + 1] = "";
    gethostname(name, sizeof name - 1);
    const char *known_to_slurm = variable("SLURMD_NODENAME", NULL);
    return known_to_slurm ? xstrdup(known_to_slurm) : xstrndup(name, strcspn(name, "."));
}

static bool names_only_this_host(const char *hosts)
{
    char *own = this_host();
    struct strings names = {0};
    bool only = hostlist_expand(&names, hosts, MAX_NODES, &(struct error){0});
    for (size_t i = 0; i < names.count; i++)
        only &= strcmp(names.items[i], names.items[0]) == 0;
    only = only && names.count > 0 &&
           (strcmp(names.items[0], own) == 0 || strcmp(names.items[0], "localhost") == 0);
    strings_free(&names);
    free(own);
    return only;
}

/* With no job, commands share a hub if they would start the same agents. */
static char *name_for_hosts(const struct hub_options *options)
{
    static const char *const visibility[] = {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES",
                                             "ZE_AFFINITY_MASK", "HWLOC_XMLFILE"};
    struct buffer identity = {0};
    pack_text(&identity, options->hosts);
    if (options->bootstrap == BOOTSTRAP_LOCAL) {
        cpu_set_t mask[MAX_CPUS / CPU_SETSIZE] = {0};
        sched_getaffinity(0, sizeof mask, mask);
        buffer_append(&identity, mask, sizeof mask);
        for (size_t i = 0; i < LENGTH_OF(visibility); i++)
            pack_text(&identity, getenv(visibility[i]));
    }
    unsigned char hash[crypto_generichash_BYTES_MIN];
    char hex[2 * sizeof hash + 1];
    crypto_generichash(hash, sizeof hash, (const unsigned char *)identity.data, identity.length,
                       NULL, 0);
    buffer_free(&identity);
    return xasprintf("pxrun/%u/%s", geteuid(), sodium_bin2hex(hex, sizeof hex, hash, sizeof hash));
}

static bool find_slurm_job(const char *id, struct job *job, struct error *error)
{
    struct hub_options *options = &job->options;
    const char *nodes = variable("SLURM_JOB_NODELIST", "SLURM_NODELIST");
    const char *cluster = variable("SLURM_CLUSTER_NAME", NULL);
    uint64_t number;
    if (!number_parse(id, UINT32_MAX, &number))
        return fail(error, "SLURM_JOB_ID=%s is no job number; unset it, or run inside salloc", id);
    if (!nodes)
        return fail(error,
                    "SLURM_JOB_ID=%s is set, but SLURM_JOB_NODELIST is not; "
                    "run pxrun in the shell that salloc or sbatch started",
                    id);
    if (options->bootstrap == BOOTSTRAP_AUTO)
        options->bootstrap = BOOTSTRAP_SRUN;
    options->hosts = options->bootstrap == BOOTSTRAP_LOCAL ? this_host() : xstrdup(nodes);
    job->id = xstrdup(id);
    job->socket_name = xasprintf("pxrun/%u/%.40s/%s", geteuid(), cluster ? cluster : "", id);
    return true;
}

static bool find_hosts(const struct options *options, struct job *job, struct error *error)
{
    const char *hosts = options->hub.hosts;
    enum bootstrap_method *method = &job->options.bootstrap;
    const bool starts_agents = options->action == ACTION_RUN || options->action == ACTION_PREVIEW;
    if (starts_agents && !outer_agent &&
        (*method == BOOTSTRAP_SRUN ||
         (*method == BOOTSTRAP_AUTO && (options->wants_new_job || slurm_is_configured()))))
        return fail(error,
                    "there is no job, and this looks like a login node. To get one, run\n    %s\n"
                    "or, to use this very machine, add --bootstrap=local",
                    options->salloc_line);
    if (*method == BOOTSTRAP_SSH && !hosts && starts_agents && !outer_agent)
        return fail_usage(error, "--bootstrap=ssh needs the hosts: add -w HOSTS");
    const bool here = !hosts || names_only_this_host(hosts);
    if (*method == BOOTSTRAP_AUTO)
        *method = here ? BOOTSTRAP_LOCAL : BOOTSTRAP_SSH;
    job->options.hosts = hosts && (here || *method == BOOTSTRAP_SSH) ? xstrdup(hosts) : this_host();
    job->socket_name = name_for_hosts(&job->options);
    return true;
}

bool job_find(const struct options *options, struct job *job, struct error *error)
{
    *job = (struct job){.options = options->hub};
    job->options.hosts = NULL;
    const char *id = variable("SLURM_JOB_ID", "SLURM_JOBID");
    return id ? find_slurm_job(id, job, error) : find_hosts(options, job, error);
}
