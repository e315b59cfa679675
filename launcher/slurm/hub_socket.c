/* A job's hub listens on pxrun/UID/CLUSTER/JOB, and its agents on that name with a suffix.
 *
 * A hub lives no longer than the login or the step of Slurm's in which it was started, and keeps
 * that command's hard limits. So only the job's own script or shell starts the job's hub. Any other
 * command uses that one if it is there, and else starts a hub under a name of its own:
 *
 *     JOB.STEP   for the tasks of that step of Slurm's
 *     JOB.sSID   for a session that has set SLURM_JOB_ID by hand
 *     JOB.pPID   for one command: a visitor through --jobid, or one with crippling limits */
#include "launcher/slurm/hub_socket.h"

#include "common/limits.h"
#include "common/memory.h"
#include "launcher/slurm/config.h"
#include "launcher/slurm/enclosing.h"
#include "launcher/slurm/job_shell.h"
#include "launcher/slurm/user_jobs.h"
#include "launcher/slurm/variables.h"
#include "wire/transport/rendezvous.h"

#include <ctype.h>
#include <inttypes.h>
#include <sched.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum piece { PIECE_PROGRAM, PIECE_USER, PIECE_CLUSTER, PIECE_JOB };

static int offered = -1;

/* Not every process of a job has it in a variable: none does under an old `srun --jobid`. */
static char *find_cluster_name(void)
{
    if (slurm_cluster_name())
        return xstrdup(slurm_cluster_name());
    struct buffer text = {0};
    if (!slurm_config_read_files(&text))
        slurm_config_ask_controller(&text);
    struct slurm_config config;
    slurm_config_init(&config);
    slurm_config_parse(&config, buffer_text(&text));
    char *name = xstrdup(config.cluster_name ? config.cluster_name : "");
    for (char *c = name; *c; c++)
        *c = (char)tolower((unsigned char)*c); /* as Slurm does */
    slurm_config_free(&config);
    buffer_free(&text);
    return name;
}

char *hub_socket_of_job(const char *job_id, bool is_named_by_option)
{
    struct buffer name = {0};
    char *cluster = find_cluster_name();
    buffer_printf(&name, "pxrun/%u/%.40s/%s", geteuid(), cluster, job_id);
    free(cluster);
    uint64_t step;
    const bool is_outside = !user_job_surrounds_process() && !job_outer_step();
    if ((is_outside && is_named_by_option) || (!job_outer_step() && job_shell_is_freer()))
        buffer_printf(&name, ".p%d", getpid());
    else if (job_is_in_slurm_step(&step))
        buffer_printf(&name, ".%" PRIu64, step);
    else if (is_outside)
        buffer_printf(&name, ".s%d", getsid(0));
    return buffer_take(&name);
}

static void append_text(struct buffer *identity, const char *text)
{
    buffer_printf(identity, "%s%s\n", text ? "=" : "", text ? text : "");
}

/* Commands share a hub if they would start the same agents. */
char *hub_socket_of_hosts(const struct hub_options *options)
{
    static const char *const visibility[] = {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES",
                                             "ZE_AFFINITY_MASK", "HWLOC_XMLFILE"};
    struct buffer identity = {0};
    append_text(&identity, options->hosts);
    if (options->bootstrap == BOOTSTRAP_LOCAL) {
        cpu_set_t mask[MAX_CPUS / CPU_SETSIZE] = {0};
        sched_getaffinity(0, sizeof mask, mask);
        buffer_append(&identity, mask, sizeof mask);
        for (size_t i = 0; i < LENGTH_OF(visibility); i++)
            append_text(&identity, getenv(visibility[i]));
    }
    unsigned char hash[crypto_generichash_BYTES_MIN];
    char hex[2 * sizeof hash + 1];
    crypto_generichash(hash, sizeof hash, (const unsigned char *)identity.data, identity.length,
                       NULL, 0);
    buffer_free(&identity);
    return xasprintf("pxrun/%u/%s", geteuid(), sodium_bin2hex(hex, sizeof hex, hash, sizeof hash));
}

/* The name from that piece on, or NULL if it has too few. */
static const char *find_piece(const char *name, enum piece piece)
{
    for (unsigned i = 0; name && i < piece; i++) {
        name = strchr(name, '/');
        if (name)
            name++;
    }
    return name;
}

bool hub_socket_is_private(const char *name)
{
    return strstr(strrchr(name, '/'), ".p") != NULL;
}

char *hub_socket_of_whole_job(const char *name)
{
    const char *job = strrchr(name, '/');
    return xstrndup(name, (size_t)(job - name) + strcspn(job, "."));
}

char *hub_socket_cluster(const char *name)
{
    const char *cluster = find_piece(name, PIECE_CLUSTER);
    if (!cluster || *cluster == '/')
        return NULL;
    return xstrndup(cluster, strcspn(cluster, "/"));
}

bool hub_socket_is_of_job(const char *name, const char *job_id)
{
    const char *job = find_piece(name, PIECE_JOB);
    if (!job_id)
        return !job || !isdigit((unsigned char)*job);
    return job && starts_with(job, job_id) && strchr("./+", job[strlen(job_id)]);
}

static int call_hub_or_agent(const char *name)
{
    char *agent = xasprintf("%s" AGENT_SOCKET_SUFFIX, name);
    int fd = rendezvous_call(name);
    if (fd < 0)
        fd = rendezvous_call(agent);
    if (fd < 0)
        fd = rendezvous_search(name);
    if (fd < 0)
        fd = rendezvous_search(agent);
    free(agent);
    return fd;
}

static int call_any_other_hub(const char *name_of_job)
{
    FILE *sockets = fopen("/proc/net/unix", "re");
    if (!sockets)
        return -1;
    char *wanted = xasprintf(" @%s.", name_of_job);
    int fd = -1;
    for (char line[512]; fd < 0 && fgets(line, sizeof line, sockets);) {
        line[strcspn(line, "\n")] = '\0';
        const char *found = strstr(line, wanted);
        if (found)
            fd = rendezvous_call(found + strlen(" @"));
    }
    free(wanted);
    fclose(sockets);
    return fd;
}

void hub_socket_offer(int fd)
{
    offered = fd;
}

int hub_socket_call(const struct job *job, bool only_asks)
{
    int fd = offered;
    offered = -1;
    if (fd < 0 && job_outer_agent())
        fd = rendezvous_call(job_outer_agent());
    if (fd < 0)
        fd = call_hub_or_agent(job->socket_name);
    if (fd >= 0 || !job->id)
        return fd;
    char *name_of_job = hub_socket_of_whole_job(job->socket_name);
    if (strcmp(name_of_job, job->socket_name) != 0)
        fd = call_hub_or_agent(name_of_job);
    /* A task that has lost the name of its agent is still in that agent's step. */
    if (fd < 0 && (only_asks || job_outer_step()))
        fd = call_any_other_hub(name_of_job);
    free(name_of_job);
    return fd;
}
