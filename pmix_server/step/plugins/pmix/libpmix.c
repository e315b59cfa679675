#include "pmix_server/step/plugins/pmix/libpmix.h"

#include "common/environment.h"
#include "common/memory.h"
#include "pmix_server/step/plugins/mpi.h"
#include "pmix_server/step/plugins/pmix/known_steps.h"
#include "pmix_server/step/plugins/pmix/registration.h"
#include "pmix_server/step/plugins/pmix/shared_store.h"
#include "pmix_server/step/plugins/pmix/upcalls.h"
#include "pmix_server/step/task_output.h"

#include <stdlib.h>
#include <unistd.h>

static struct {
    void (*offer)(pmix_server_module_t *module);
    pmix_status_t status; /* a failure is final */
    bool knows_step;
    unsigned port;
    size_t others_registered; /* of the known steps */
} library;

static pmix_status_t on_finalized(const pmix_proc_t *proc, void *task, pmix_op_cbfunc_t done,
                                  void *data)
{
    (void)proc, (void)done, (void)data;
    mpi_finalize(task);
    return PMIX_OPERATION_SUCCEEDED;
}

/* If the step ends, this is never answered: the caller is killed with the rest. */
static pmix_status_t on_abort(const pmix_proc_t *proc, void *task, int status, const char message[],
                              pmix_proc_t targets[], size_t target_count, pmix_op_cbfunc_t done,
                              void *data)
{
    (void)proc, (void)targets, (void)target_count, (void)done, (void)data;
    const char *reason = message && strcmp(message, "N/A") != 0 ? message : NULL;
    return mpi_abort(task, status, true, reason) ? PMIX_SUCCESS : PMIX_OPERATION_SUCCEEDED;
}

struct log_request {
    struct operation operation;
    const struct task *task;
    enum stream stream;
    char *text;
};

static void print_log(void *context, const struct reply *reply)
{
    struct log_request *request = context;
    char *rest = request->text;
    for (const char *line; rest && *rest && (line = strsep(&rest, "\n"));)
        output_say(request->task, request->stream, line);
    free(request->text);
    upcall_finish_operation(&request->operation, reply);
}

/* Open MPI 5 gives its error messages to the server to print. The answer must come later, since
 * libpmix holds a lock that answering takes. */
static void on_log(const pmix_proc_t *proc, const pmix_info_t entries[], size_t count,
                   const pmix_info_t info[], size_t info_count, pmix_op_cbfunc_t done, void *data)
{
    (void)info, (void)info_count;
    const char *output = upcall_text(entries, count, PMIX_LOG_STDOUT);
    const char *text = output ? output : upcall_text(entries, count, PMIX_LOG_STDERR);
    const struct task *task = proc ? server_task(hosted, proc->rank) : NULL;
    const struct log_request request = {
        .operation = {done, data, text ? PMIX_SUCCESS : PMIX_ERR_NOT_SUPPORTED},
        .task = task ? task : &hosted->tasks[0],
        .stream = output ? STREAM_OUTPUT : STREAM_ERROR,
        .text = text ? xstrdup(text) : NULL};
    calls_defer(hosted->calls, (struct callback){print_log, &request, sizeof request});
}

/* This process may have inherited the settings of whichever command started the agents. Ours are
 * the only ones that suit clients of every version. */
static void choose_settings(void)
{
    struct strings inherited = {0};
    strings_add_all(&inherited, environ);
    for (size_t i = 0; i < inherited.count; i++) {
        char *name = inherited.items[i];
        name[strcspn(name, "=")] = '\0';
        if (starts_with(name, "PMIX_"))
            unsetenv(name);
    }
    strings_free(&inherited);
    setenv("PMIX_MCA_gds", shared_store_modules(), true);
    setenv("PMIX_MCA_psec", "native", true);
}

static pmix_status_t initialize(struct server *server)
{
    /* A later libpmix copies a longer module than these headers know. */
    static struct {
        pmix_server_module_t module;
        void *later_members[32];
    } offered = {.module = {.client_finalized = on_finalized, .abort = on_abort, .log = on_log}};
    library.offer(&offered.module);
    hosted = server;

    choose_settings();
    static pmix_topology_t topology = {.source = "hwloc"};
    topology.topology = server->host->topology;
    const pmix_proc_t self = namespace_server_proc(server);
    const bool yes = true;
    static pmix_info_t info[8];
    PMIx_Info_load(&info[0], PMIX_SERVER_NSPACE, self.nspace, PMIX_STRING);
    PMIx_Info_load(&info[1], PMIX_SERVER_RANK, &self.rank, PMIX_PROC_RANK);
    PMIx_Info_load(&info[2], PMIX_HOSTNAME, server->host->name, PMIX_STRING);
    PMIx_Info_load(&info[3], PMIX_SERVER_TMPDIR, server->folder, PMIX_STRING);
    PMIx_Info_load(&info[4], PMIX_SYSTEM_TMPDIR, server->folder, PMIX_STRING);
    PMIx_Info_load(&info[5], PMIX_SERVER_SHARE_TOPOLOGY, &yes, PMIX_BOOL);
    PMIx_Info_load(&info[6], PMIX_HOSTNAME_KEEP_FQDN, &yes, PMIX_BOOL);
    /* By hand, since loading it would copy the whole topology. */
    info[7] = (pmix_info_t){.key = PMIX_TOPOLOGY2, .value = {PMIX_TOPO, {.topo = &topology}}};
    return PMIx_server_init(&offered.module, info, LENGTH_OF(info));
}

static pmix_status_t find_port(const struct server *server, unsigned *port)
{
    const pmix_proc_t proc = namespace_proc(server, server->info.id, server->tasks[0].rank);
    char **variables = NULL;
    const pmix_status_t status = PMIx_server_setup_fork(&proc, &variables);
    for (size_t i = 0; variables && variables[i]; i++) {
        if (starts_with(variables[i], "PMIX_SERVER_URI") && strrchr(variables[i], ':'))
            *port = (unsigned)strtoul(strrchr(variables[i], ':') + 1, NULL, 10);
        free(variables[i]);
    }
    free(variables);
    return status;
}

static void register_introduced(struct server *server)
{
    while (library.others_registered < known_steps_count_others()) {
        const pmix_status_t status =
            register_other_step(server, known_steps_other(library.others_registered++));
        if (status != PMIX_SUCCESS)
            server_note(server, "PMIx did not take the description of another step: %s",
                        PMIx_Error_string(status));
    }
}

void libpmix_set_upcalls(void (*offer)(pmix_server_module_t *module))
{
    library.offer = offer;
}

bool libpmix_start(struct server *server, bool with_distances, struct error *error)
{
    if (!hosted) {
        if (!host_find_devices(server->host, error))
            return false;
        library.status = initialize(server);
    }
    if (library.status == PMIX_SUCCESS && !library.knows_step) {
        library.knows_step = true;
        library.status = register_own_step(server, with_distances);
    }
    if (library.status == PMIX_SUCCESS && library.port == 0) {
        library.status = find_port(server, &library.port);
        register_introduced(server);
    }
    return library.status == PMIX_SUCCESS ||
           fail(error, "cannot start the PMIx server (see ulimit -u and -n): %s",
                PMIx_Error_string(library.status));
}

unsigned libpmix_port(void)
{
    return library.port;
}

void libpmix_deregister(const struct server *server)
{
    if (library.status == PMIX_SUCCESS && library.knows_step)
        PMIx_server_deregister_nspace(namespace_proc(server, server->info.id, 0).nspace, NULL,
                                      NULL);
    library.knows_step = false;
}

const char *libpmix_version(void)
{
    static char number[32];
    const char *text = PMIx_Get_version();
    text += strcspn(text, "0123456789");
    if (!*number)
        snprintf(number, sizeof number, "%.*s", (int)strcspn(text, " "), text);
    return number;
}

bool libpmix_has_started(void)
{
    return hosted != NULL;
}

void libpmix_introduce(struct server *server, const struct step_info *info)
{
    known_steps_add(info);
    if (hosted && library.status == PMIX_SUCCESS)
        register_introduced(server);
}
