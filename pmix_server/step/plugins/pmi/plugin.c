/* PMI-1 and PMI-2, which MPICH and its relatives speak on an inherited socket. */
#include "pmix_server/step/plugins/pmi/service.h"

#include <string.h>

enum { PMI_DESCRIPTOR = FIRST_PASSED_FD };

static struct pmi *service;

static bool prepare(struct server *server, struct error *error)
{
    (void)error;
    service = pmi_create(server);
    return true;
}

static void step_environment(const struct server *server, struct variables *environment)
{
    variable_set_number(environment, "PMI_FD", PMI_DESCRIPTOR);
    variable_set_number(environment, "PMI_SIZE", server->info.map.task_count);
    variable_set_number(environment, "PMI_JOBID", server->info.number);
    /* MPICH 5 aborts when it is offered PMIx as well, unless it is told which to take. */
    variable_suggest(environment, "MPIR_CVAR_PMI_VERSION", "1");
    /* Slurm's libpmi.so can talk only to srun. */
    const char *library = variable_value(environment, "I_MPI_PMI_LIBRARY");
    if (library && starts_with(basename(library), "libpmi.so"))
        variable_set(environment, "I_MPI_PMI_LIBRARY", NULL);
}

static void task_environment(const struct task *task, struct variables *environment)
{
    variable_set_number(environment, "PMI_RANK", task->rank);
}

static bool before_exec(struct task *task, struct exec_plan *plan, struct error *error)
{
    const int fd = pmi_attach(service, task, error);
    return fd >= 0 && exec_plan_pass(plan, fd, PMI_DESCRIPTOR, error);
}

static void task_ended(struct task *task, const struct rusage *usage, struct task_end *end)
{
    (void)usage, (void)end;
    pmi_serve_pending(service, task);
}

const struct plugin pmi_plugin = {
    .name = "pmi",
    .is_wanted = mpi_is_offered,
    .prepare = prepare,
    .step_environment = step_environment,
    .task_environment = task_environment,
    .before_exec = before_exec,
    .task_ended = task_ended,
};
