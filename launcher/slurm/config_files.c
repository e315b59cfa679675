/* Finds slurm.conf as srun does. Reading the files asks nothing of
 * the controller, and gives the very text that srun obeys. */
#include "launcher/slurm/config.h"

#include "common/memory.h"
#include "common/runner.h"
#include "common/slurm_syntax.h"
#include "launcher/slurm/executables.h"
#include "launcher/slurm/variables.h"

#include <limits.h>
#include <resolv.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

enum { SCONTROL_SECONDS = 30 };

/* PREFIX/etc/slurm.conf, where a Slurm with a prefix of its own has it by default. */
static const char *find_file_under_prefix(void)
{
    static char path[PATH_MAX];
    char *salloc = slurm_locate_command(SLURM_SALLOC);
    if (salloc)
        snprintf(path, sizeof path, "%.*s/../etc/slurm.conf", (int)(strrchr(salloc, '/') - salloc),
                 salloc);
    free(salloc);
    return access(path, F_OK) == 0 ? path : NULL;
}

static const char *find_main_file(void)
{
    static const char *const usual[] = {"/etc/slurm/slurm.conf", "/etc/slurm-llnl/slurm.conf",
                                        "/usr/local/etc/slurm.conf", "/run/slurm/conf/slurm.conf"};
    const char *named = getenv("SLURM_CONF");
    if (named && *named)
        return named;
    if ((named = find_file_under_prefix()))
        return named;
    for (size_t i = 0; i < LENGTH_OF(usual); i++)
        if (access(usual[i], F_OK) == 0)
            return usual[i];
    return NULL;
}

bool slurm_config_ask_controller(struct buffer *text)
{
    struct strings environment = {0};
    slurm_query_environment(&environment);
    const struct runner_spec question = {
        .environment = environment.items,
        .argv = (char *const[]){SLURM_SCONTROL, "show", "config", NULL},
        .seconds = SCONTROL_SECONDS};
    const bool answered = runner_capture(&question, text, &(struct error){0});
    strings_free(&environment);
    return answered;
}

/* Slurm's commands may have any path built in. A distribution's have a usual one, and without
 * that file can only ask DNS for a service in the search domain. */
static bool commands_may_know_more(void)
{
    char *salloc = slurm_locate_command(SLURM_SALLOC);
    bool may = salloc && strcmp(salloc, "/usr/bin/" SLURM_SALLOC) != 0;
    struct __res_state resolver = {0};
    if (salloc && !may && res_ninit(&resolver) == 0) {
        may = resolver.dnsrch[0] && *resolver.dnsrch[0];
        res_nclose(&resolver);
    }
    free(salloc);
    return may;
}

bool slurm_is_configured(void)
{
    static bool has_looked, is_configured;
    if (has_looked)
        return is_configured;
    const char *server = getenv("SLURM_CONF_SERVER");
    struct buffer text = {0};
    is_configured = (server && *server) || find_main_file() ||
                    (commands_may_know_more() && slurm_config_ask_controller(&text));
    has_looked = true;
    buffer_free(&text);
    return is_configured;
}

/* A login node that serves several clusters has the file of only one in the usual place. */
static bool is_of_this_cluster(const char *text)
{
    struct slurm_config config;
    slurm_config_init(&config);
    slurm_config_parse(&config, text);
    const char *ours = slurm_cluster_name();
    const bool is_ours =
        config.cluster_name && (!ours || strcasecmp(ours, config.cluster_name) == 0);
    slurm_config_free(&config);
    return is_ours;
}

bool slurm_config_read_files(struct buffer *text)
{
    const char *path = find_main_file();
    if (!path || !slurm_syntax_read_file(text, path) || !is_of_this_cluster(buffer_text(text)))
        return false;
    char *mpi_conf = path_beside(path, "mpi.conf");
    slurm_syntax_read_file(text, mpi_conf); /* most sites have none */
    free(mpi_conf);
    char *cgroup_conf = path_beside(path, "cgroup.conf");
    slurm_syntax_read_file(text, cgroup_conf);
    free(cgroup_conf);
    /* That file takes the place of the parameter. */
    char *topologies = path_beside(path, "topology.yaml");
    if (access(topologies, F_OK) == 0)
        buffer_printf(text, "TopologyPlugin=topology.yaml\n");
    free(topologies);
    return true;
}
