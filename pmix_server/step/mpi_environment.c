#include "pmix_server/step/mpi_environment.h"

#include "common/memory.h"
#include "pmix_server/pmix/gate.h"
#include "pmix_server/pmix/jobs.h"

#include <stdlib.h>
#include <string.h>

/* PMIx_server_setup_fork would give these, but only from a running server, and that starts
 * when a task first calls. Clients of every version read them, so they do not change. */
static void offer_pmix(const struct server *server, struct variables *environment)
{
    static const char *const uri_names[] = {"PMIX_SERVER_URI41", "PMIX_SERVER_URI4",
                                            "PMIX_SERVER_URI3", "PMIX_SERVER_URI21",
                                            "PMIX_SERVER_URI2"};
    const pmix_proc_t self = jobs_server_name(server);
    char *uri =
        xasprintf("%s.%u;tcp4://127.0.0.1:%u", self.nspace, self.rank, gate_port(server->gate));
    for (size_t i = 0; i < LENGTH_OF(uri_names); i++)
        variable_set(environment, uri_names[i], uri);
    free(uri);
    variable_set(environment, "PMIX_NAMESPACE", jobs_proc(server, server->facts.id, 0).nspace);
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

static void offer_pmi(const struct server *server, struct variables *environment)
{
    variable_set_number(environment, "PMI_FD", PMI_DESCRIPTOR);
    variable_set_number(environment, "PMI_SIZE", server->facts.map.task_count);
    variable_set_number(environment, "PMI_JOBID", server->facts.number);
    /* MPICH 5 aborts when it is offered PMIx as well, unless it is told which to take. */
    variable_suggest(environment, "MPIR_CVAR_PMI_VERSION", "1");
    /* Slurm's libpmi.so can talk only to srun. */
    const char *library = variable_value(environment, "I_MPI_PMI_LIBRARY");
    if (library && starts_with(basename(library), "libpmi.so"))
        variable_set(environment, "I_MPI_PMI_LIBRARY", NULL);
}

/* A rank that spins keeps the CPU from the very rank that it waits for. */
static void yield_when_idle(struct variables *environment)
{
    variable_suggest(environment, "OMPI_MCA_mpi_yield_when_idle", "1");
    variable_suggest(environment, "MPIR_CVAR_ENABLE_HEAVY_YIELD", "1");
    variable_suggest(environment, "I_MPI_THREAD_YIELD", "2");
}

void mpi_environment_of_step(const struct server *server, struct variables *environment)
{
    if (server->launch.offer_mpi) {
        offer_pmix(server, environment);
        offer_pmi(server, environment);
        suit_open_mpi(server, environment);
        if (server->layout.oversubscribed)
            yield_when_idle(environment);
    }
    if (server->launch.torch) {
        variable_set_number(environment, "WORLD_SIZE", server->facts.map.task_count);
        variable_set_number(environment, "LOCAL_WORLD_SIZE", server->layout.task_count);
        variable_set(environment, "MASTER_ADDR", server->master_address);
        variable_set_number(environment, "MASTER_PORT", server->master_port);
    }
}

void mpi_environment_of_task(const struct task *task, struct variables *environment)
{
    if (task->server->launch.offer_mpi) {
        variable_set_number(environment, "PMIX_RANK", task->rank);
        variable_set_number(environment, "PMI_RANK", task->rank);
    }
    if (task->server->launch.torch) {
        variable_set_number(environment, "RANK", task->rank);
        variable_set_number(environment, "LOCAL_RANK", task->local_rank);
    }
}
