#include "launcher/front/job.h"

#include "common/hostlist.h"
#include "common/limits.h"
#include "common/memory.h"
#include "common/number.h"
#include "launcher/slurm/config.h"
#include "launcher/slurm/hub_socket.h"
#include "launcher/slurm/variables.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static char *this_host(void)
{
    char name[MAX_HOST_NAME + 1] = "";
    gethostname(name, sizeof name - 1);
    const char *known_to_slurm = slurm_node_name();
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

/* The hub asks Slurm for the job's nodes, so a job's number is all that it takes. */
static bool find_slurm_job(const char *id, bool is_named_by_option, struct job *job,
                           struct error *error)
{
    struct hub_options *options = &job->options;
    uint64_t number;
    if (!number_parse(id, UINT32_MAX, &number))
        return fail(error, "SLURM_JOB_ID=%s is no job number; unset it, or run inside salloc", id);
    if (options->bootstrap == BOOTSTRAP_AUTO)
        options->bootstrap = BOOTSTRAP_SRUN;
    options->hosts = options->bootstrap == BOOTSTRAP_LOCAL ? this_host() : xstrdup("");
    job->id = xstrdup(id);
    job->socket_name = hub_socket_of_job(id, is_named_by_option);
    return true;
}

bool job_needs_allocation(const struct options *options)
{
    const enum bootstrap_method method = options->hub.bootstrap;
    if (slurm_job_id() || job_outer_agent())
        return false;
    return method == BOOTSTRAP_SRUN ||
           (method == BOOTSTRAP_AUTO && (options->wants_new_job || slurm_is_configured()));
}

static bool find_hosts(const struct options *options, struct job *job, struct error *error)
{
    const char *hosts = options->hub.hosts;
    enum bootstrap_method *method = &job->options.bootstrap;
    const bool starts_agents = options->action == ACTION_RUN || options->action == ACTION_PREVIEW;
    if (starts_agents && job_needs_allocation(options))
        return fail(error,
                    "there is no job, and this looks like a login node. To get one, run\n    %s\n"
                    "or, to use this very machine, add --bootstrap=local%s",
                    options->salloc_line,
                    options->action == ACTION_PREVIEW ? ". A plan needs no job with --topology=FILE"
                                                      : "");
    if (*method == BOOTSTRAP_SSH && !hosts && starts_agents && !job_outer_agent())
        return fail_usage(error, "--bootstrap=ssh needs the hosts: add -w HOSTS");
    const bool here = !hosts || names_only_this_host(hosts);
    if (*method == BOOTSTRAP_AUTO)
        *method = here ? BOOTSTRAP_LOCAL : BOOTSTRAP_SSH;
    job->options.hosts = hosts && (here || *method == BOOTSTRAP_SSH) ? xstrdup(hosts) : this_host();
    job->socket_name = hub_socket_of_hosts(&job->options);
    return true;
}

bool job_find(const struct options *options, struct job *job, struct error *error)
{
    *job = (struct job){.options = options->hub};
    job->options.hosts = NULL;
    if (options->hub.debug_directory)
        job->options.debug_directory = xstrdup(options->hub.debug_directory);
    const char *id = slurm_job_id();
    return id ? find_slurm_job(id, options->job_id != NULL, job, error)
              : find_hosts(options, job, error);
}
