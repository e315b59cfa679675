/* PMIx. Tasks are given the port of a proxy (proxy.h), which starts libpmix's server when the
 * first of them calls (libpmix.h). What libpmix cannot answer comes back as upcalls (upcalls.h). */
#include "common/memory.h"
#include "pmix_server/step/plugins/mpi.h"
#include "pmix_server/step/plugins/pmix/direct_modex.h"
#include "pmix_server/step/plugins/pmix/events.h"
#include "pmix_server/step/plugins/pmix/job_control.h"
#include "pmix_server/step/plugins/pmix/known_steps.h"
#include "pmix_server/step/plugins/pmix/libpmix.h"
#include "pmix_server/step/plugins/pmix/namespaces.h"
#include "pmix_server/step/plugins/pmix/proc_table.h"
#include "pmix_server/step/plugins/pmix/process_sets.h"
#include "pmix_server/step/plugins/pmix/proxy.h"
#include "pmix_server/step/plugins/pmix/registration.h"
#include "pmix_server/step/plugins/pmix/shared_store.h"
#include "pmix_server/step/plugins/pmix/upcalls.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

static struct loopback listener = {.protocol = "PMIx", .admit = pmix_proxy_admit};

/* A client unpacks only what it reads from this store, so its version does not matter. A failure
 * is final, and is reported when the client calls. */
static void start_for_store(struct server *server)
{
    libpmix_start(server, true, &(struct error){0});
}

static void offer_upcalls(pmix_server_module_t *module)
{
    upcalls_offer_collectives(module);
    upcalls_offer_events(module);
    upcalls_offer_groups(module);
    upcalls_offer_job_control(module);
    upcalls_offer_queries(module);
    upcalls_offer_names(module);
    upcalls_offer_spawn(module);
}

static bool prepare(struct server *server, struct error *error)
{
    if (!server_make_folder(server, error) || !loopback_open(&listener, server, error))
        return false;
    libpmix_set_upcalls(offer_upcalls);
    shared_store_prepare(server, start_for_store);
    return true;
}

/* PMIx_server_setup_fork would give these, but only from a running server, and that starts
 * when a task first calls. Clients of every version read them, so they do not change. */
static void describe_server(const struct server *server, struct variables *environment)
{
    static const char *const uri_names[] = {"PMIX_SERVER_URI41", "PMIX_SERVER_URI4",
                                            "PMIX_SERVER_URI3", "PMIX_SERVER_URI21",
                                            "PMIX_SERVER_URI2"};
    const pmix_proc_t self = namespace_server_proc(server);
    char *uri = xasprintf("%s.%u;tcp4://127.0.0.1:%u", self.nspace, self.rank, listener.port);
    for (size_t i = 0; i < LENGTH_OF(uri_names); i++)
        variable_set(environment, uri_names[i], uri);
    free(uri);
    variable_set(environment, "PMIX_NAMESPACE", namespace_proc(server, server->info.id, 0).nspace);
    variable_set(environment, "PMIX_HOSTNAME", server->host->name);
    variable_set(environment, "PMIX_SECURITY_MODE", "native");
    variable_set(environment, "PMIX_BFROP_BUFFER_TYPE", "PMIX_BFROP_BUFFER_NON_DESC");
    variable_set(environment, "PMIX_SERVER_TMPDIR", server->folder);
    variable_set(environment, "PMIX_SYSTEM_TMPDIR", server->folder);
    variable_set(environment, "PMIX_VERSION", libpmix_version());
}

/* The caller's choice of these components was made for another server, and a client that cannot
 * use this one's fails in MPI_Init. Left to choose, it first tries munge, which may complain. */
static void choose_components(struct variables *environment)
{
    variable_set(environment, "PMIX_MCA_psec", "native");
    static const char *const choices[] = {"PMIX_MCA_gds", "PMIX_MCA_ptl", "PMIX_MCA_bfrops",
                                          "PMIX_MCA_preg", "PMIX_MCA_pcompress"};
    for (size_t i = 0; i < LENGTH_OF(choices); i++)
        if (variable_value(environment, choices[i]))
            variable_set(environment, choices[i], NULL);
}

static void suit_open_mpi(const struct server *server, struct variables *environment)
{
    /* Its shared memory then goes when the step's folder does, however the ranks end. */
    static const char *const folders[] = {
        "OMPI_MCA_btl_vader_backing_directory", "OMPI_MCA_btl_sm_backing_directory",
        "OMPI_MCA_osc_sm_backing_directory", "OMPI_MCA_osc_rdma_backing_directory"};
    for (size_t i = 0; i < LENGTH_OF(folders); i++)
        variable_suggest(environment, folders[i], server->folder);
    /* Omni-Path lets only processes with the same key talk, and version 5 makes none itself. */
    const struct step_info *info = &server->info;
    char *key = xasprintf("%016" PRIx64 "-%016" PRIx32, info->hub_id,
                          info->parent_step ? info->root_step : info->id);
    variable_suggest(environment, "OMPI_MCA_orte_precondition_transports", key);
    free(key);
    /* To reorder a graph it asks for every rank's node, and exits if it is not told. */
    if (!registration_has_all_ranks(server, info))
        variable_suggest(environment, "OMPI_MCA_topo", "^treematch");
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
    choose_components(environment);
    shared_store_describe(server, environment);
    suit_open_mpi(server, environment);
}

static void task_environment(const struct task *task, struct variables *environment)
{
    variable_set_number(environment, "PMIX_RANK", task->rank);
}

static void serve_fetch(struct server *server, const struct message *message)
{
    if (message->fetch.kind == FETCH_MODEX)
        direct_modex_serve(server, message->call, message->fetch.rank);
    else if (message->fetch.kind == FETCH_PROC_TABLE)
        proc_table_serve(server, message->call);
    else
        job_control_signal(server, message);
}

static bool take_message(struct server *server, const struct message *message)
{
    switch (message->type) {
    case STEP_INTRODUCE:
        mpi_meet_other_step();
        libpmix_introduce(server, &message->info);
        return true;
    case STEP_FETCH:
        serve_fetch(server, message);
        return true;
    case STEP_RANKS_GONE:
        events_report_gone(server, &message->gone);
        pmix_proxy_report_deaths(server);
        return true;
    default:
        return false;
    }
}

/* libpmix is never finalized: after a failed job that crashes it. */
static bool forget(struct server *server)
{
    shared_store_forget(server);
    loopback_pause(&listener);
    return !pmix_proxy_was_called() && !libpmix_has_started() && known_steps_count_others() == 0;
}

const struct plugin pmix_plugin = {
    .name = "pmix",
    .topics = (const struct topic *const[]){&event_topic, &process_set_topic, NULL},
    .is_wanted = mpi_is_offered,
    .prepare = prepare,
    .step_environment = step_environment,
    .task_environment = task_environment,
    .take_message = take_message,
    .forget = forget,
};
