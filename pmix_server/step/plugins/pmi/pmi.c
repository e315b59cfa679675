/* PMI-1 and PMI-2, which MPICH and its relatives speak. Clients take an inherited socket if there
 * is one (PMI_FD), and else connect to a port (PMI_PORT). The port is the default: many clients
 * shut their socket down when they finalize, so an inherited one serves only one program. */
#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/step/plugins/mpi.h"
#include "pmix_server/step/plugins/pmi/pmi_connection.h"
#include "pmix_server/step/plugins/pmi/pmi_job.h"

#include <stdlib.h>
#include <string.h>

enum { PMI_DESCRIPTOR = FIRST_PASSED_FD };

static struct loopback listener = {.protocol = "PMI", .admit = pmi_admit};

/* As under srun. */
static bool uses_inherited_socket(const struct server *server)
{
    const char *type = plugin_option(&server->launch, "mpi");
    return type && strcmp(type, "pmi2") == 0;
}

/* Cray's PMI has its own meaning for some of the variables. */
static bool is_wanted(const struct server *server)
{
    return mpi_is_offered(server) && !server->launch.pals;
}

static bool prepare(struct server *server, struct error *error)
{
    return uses_inherited_socket(server) || loopback_open(&listener, server, error);
}

/* Intel MPI would guess each rank's node from Slurm's variables, as if all nodes had equally many.
 * Where it cannot be given the whole map, its ranks have to compare host names. */
static void choose_intel_node_map(const struct server *server, struct variables *environment)
{
    char *mapping = taskmap_whole_for_pmi(&server->info.map, PMI_MAX_VALUE);
    variable_suggest(environment, "I_MPI_NODEMAP_ALGORITHM",
                     mapping ? "pmi_process_mapping" : "pmi_alltoall");
    free(mapping);
}

static void step_environment(const struct server *server, struct variables *environment)
{
    if (uses_inherited_socket(server)) {
        variable_set_number(environment, "PMI_FD", PMI_DESCRIPTOR);
    } else {
        char *address = xasprintf("127.0.0.1:%u", listener.port);
        variable_set(environment, "PMI_PORT", address);
        free(address);
    }
    variable_set_number(environment, "PMI_SIZE", server->info.map.task_count);
    variable_set_number(environment, "PMI_JOBID", server->info.number);
    if (plugin_option(&server->launch, SETTING_PMI_SPAWNER))
        variable_set(environment, "PMI_SPAWNED", "1");
    else if (variable_value(environment, "PMI_SPAWNED"))
        variable_set(environment, "PMI_SPAWNED", NULL);
    /* MPICH 5 aborts when it is offered PMIx as well, unless it is told which to take. */
    variable_suggest(environment, "MPIR_CVAR_PMI_VERSION", "1");
    choose_intel_node_map(server, environment);
    /* Slurm's libpmi.so can talk only to srun. */
    const char *library = variable_value(environment, "I_MPI_PMI_LIBRARY");
    if (library && starts_with(basename(library), "libpmi.so"))
        variable_set(environment, "I_MPI_PMI_LIBRARY", NULL);
}

static void task_environment(const struct task *task, struct variables *environment)
{
    variable_set_number(environment, "PMI_RANK", task->rank);
    if (!uses_inherited_socket(task->server))
        variable_set_number(environment, "PMI_ID", task->rank);
}

static bool before_exec(struct task *task, struct exec_plan *plan, struct error *error)
{
    if (!uses_inherited_socket(task->server))
        return true;
    const int fd = pmi_open_socket(task, error);
    return fd >= 0 && exec_plan_pass(plan, fd, PMI_DESCRIPTOR, error);
}

static void task_ended(struct task *task, const struct rusage *usage, struct task_end *end)
{
    (void)usage;
    pmi_serve_pending(task);
    const bool has_broken_pipe = shell_status(end->wait_status) == STATUS_SIGNALLED + SIGPIPE;
    if (uses_inherited_socket(task->server) && has_broken_pipe && task->rank == 0 &&
        mpi_phase_of(task) == PHASE_FINALIZED)
        server_note(task->server, "if a second MPI program died of SIGPIPE, leave out --mpi=pmi2: "
                                  "its socket serves only the first");
}

static bool forget(struct server *server)
{
    (void)server;
    loopback_pause(&listener);
    pmi_close_all();
    return true;
}

const struct plugin pmi_plugin = {
    .name = "pmi",
    .is_wanted = is_wanted,
    .prepare = prepare,
    .step_environment = step_environment,
    .task_environment = task_environment,
    .before_exec = before_exec,
    .task_ended = task_ended,
    .forget = forget,
};
