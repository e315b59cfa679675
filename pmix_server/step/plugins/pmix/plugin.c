/* PMIx. Tasks are given the port of a proxy (proxy.h), which starts libpmix's server when the
 * first of them calls (libpmix.h). What libpmix cannot answer comes back as upcalls (upcalls.h). */
#include "common/memory.h"
#include "pmix_server/step/plugins/mpi.h"
#include "pmix_server/step/plugins/pmix/libpmix.h"
#include "pmix_server/step/plugins/pmix/namespaces.h"
#include "pmix_server/step/plugins/pmix/proxy.h"

#include <stdlib.h>
#include <string.h>

static struct pmix_proxy *proxy;

static bool prepare(struct server *server, struct error *error)
{
    if (!server_make_folder(server, error))
        return false;
    proxy = pmix_proxy_open(server, error);
    return proxy != NULL;
}

/* PMIx_server_setup_fork would give these, but only from a running server, and that starts
 * when a task first calls. Clients of every version read them, so they do not change. */
static void describe_server(const struct server *server, struct variables *environment)
{
    static const char *const uri_names[] = {"PMIX_SERVER_URI41", "PMIX_SERVER_URI4",
                                            "PMIX_SERVER_URI3", "PMIX_SERVER_URI21",
                                            "PMIX_SERVER_URI2"};
    const pmix_proc_t self = namespace_server_proc(server);
    char *uri =
        xasprintf("%s.%u;tcp4://127.0.0.1:%u", self.nspace, self.rank, pmix_proxy_port(proxy));
    for (size_t i = 0; i < LENGTH_OF(uri_names); i++)
        variable_set(environment, uri_names[i], uri);
    free(uri);
    variable_set(environment, "PMIX_NAMESPACE", namespace_proc(server, server->info.id, 0).nspace);
    variable_set(environment, "PMIX_HOSTNAME", server->host->name);
    variable_set(environment, "PMIX_SECURITY_MODE", "native");
    variable_set(environment, "PMIX_GDS_MODULE", "hash");
    variable_set(environment, "PMIX_BFROP_BUFFER_TYPE", "PMIX_BFROP_BUFFER_NON_DESC");
    variable_set(environment, "PMIX_SERVER_TMPDIR", server->folder);
    variable_set(environment, "PMIX_SYSTEM_TMPDIR", server->folder);
    const char *version = PMIx_Get_version();
    version += strcspn(version, "0123456789");
    char *number = xstrndup(version, strcspn(version, " "));
    variable_set(environment, "PMIX_VERSION", number);
    free(number);
    /* Left to choose, a client first tries munge, which is slow and may complain. */
    variable_suggest(environment, "PMIX_MCA_psec", "native");
}

static void suit_open_mpi(const struct server *server, struct variables *environment)
{
    /* Its shared memory then goes when the step's folder does, however the ranks end. */
    static const char *const folders[] = {
        "OMPI_MCA_btl_vader_backing_directory", "OMPI_MCA_btl_sm_backing_directory",
        "OMPI_MCA_osc_sm_backing_directory", "OMPI_MCA_osc_rdma_backing_directory"};
    for (size_t i = 0; i < LENGTH_OF(folders); i++)
        variable_suggest(environment, folders[i], server->folder);
    /* Version 4 runs as N jobs of one unless it knows the launcher, or is told not to guess. */
    if (!variable_value(environment, "SLURM_JOBID") ||
        !variable_value(environment, "SLURM_NODELIST")) {
        variable_suggest(environment, "OMPI_MCA_schizo", "ompi");
        variable_suggest(environment, "OMPI_MCA_orte_externally_bound", "1");
    }
}

static void step_environment(const struct server *server, struct variables *environment)
{
    describe_server(server, environment);
    suit_open_mpi(server, environment);
}

static void task_environment(const struct task *task, struct variables *environment)
{
    variable_set_number(environment, "PMIX_RANK", task->rank);
}

static bool take_message(struct server *server, const struct message *message)
{
    if (message->type == STEP_INTRODUCE)
        libpmix_introduce(server, &message->info);
    else if (message->type == STEP_FETCH)
        libpmix_fetch(server, message->call, message->rank.rank);
    else
        return false;
    return true;
}

const struct plugin pmix_plugin = {
    .name = "pmix",
    .is_wanted = mpi_is_offered,
    .prepare = prepare,
    .step_environment = step_environment,
    .task_environment = task_environment,
    .take_message = take_message,
};
