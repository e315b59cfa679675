#include "pmix_server/step/plugins/mpi.h"

#include "common/log.h"
#include "common/memory.h"
#include "pmix_server/step/calls.h"

#include <stdatomic.h>

static struct {
    _Atomic enum mpi_state *states; /* by local rank */
    bool *waiting;
    _Atomic bool joined; /* by any task */
    bool released;       /* no node will ask for this one's data any more */
} mpi;

bool mpi_is_offered(const struct server *server)
{
    return server->launch.offer_mpi;
}

enum mpi_state mpi_state_of(const struct task *task)
{
    return mpi.states ? mpi.states[task->local_rank] : MPI_UNUSED;
}

void mpi_set_state(const struct task *task, enum mpi_state state)
{
    log_debug("rank %u has %s MPI", task->rank, state == MPI_JOINED ? "joined" : "finalized");
    mpi.states[task->local_rank] = state;
    if (!atomic_exchange(&mpi.joined, true))
        calls_post(task->server->calls, &(struct message){.type = NODE_JOINED});
}

void mpi_set_waiting(const struct task *task, bool waits)
{
    mpi.waiting[task->local_rank] = waits;
}

enum mpi_phase mpi_phase_of(const struct task *task)
{
    const enum mpi_state state = mpi_state_of(task);
    if (state == MPI_JOINED)
        return mpi.waiting[task->local_rank] ? PHASE_IN_FENCE : PHASE_RUNNING;
    return state == MPI_FINALIZED ? PHASE_FINALIZED : PHASE_BEFORE_INIT;
}

void mpi_abort(const struct task *task, int status, bool waits, const char *message)
{
    const struct rank_abort abort = {
        .rank = task->rank, .code = status, .waits = waits, .message = message};
    calls_post(task->server->calls, &(struct message){NODE_ABORT, .abort = abort});
}

static bool prepare(struct server *server, struct error *error)
{
    (void)error;
    mpi.states = xcalloc(server->layout.task_count, sizeof *mpi.states);
    mpi.waiting = xcalloc(server->layout.task_count, sizeof *mpi.waiting);
    return true;
}

/* A rank that spins keeps the CPU from the very rank that it waits for. */
static void step_environment(const struct server *server, struct variables *environment)
{
    if (!server->layout.oversubscribed)
        return;
    variable_suggest(environment, "OMPI_MCA_mpi_yield_when_idle", "1");
    variable_suggest(environment, "MPIR_CVAR_ENABLE_HEAVY_YIELD", "1");
    variable_suggest(environment, "I_MPI_THREAD_YIELD", "2");
}

static void task_ended(struct task *task, const struct rusage *usage, struct task_end *end)
{
    (void)usage;
    end->mpi = mpi_state_of(task);
}

static bool take_message(struct server *server, const struct message *message)
{
    (void)server;
    if (message->type != STEP_RELEASE)
        return false;
    mpi.released = true;
    return true;
}

/* Ranks elsewhere may yet ask for what the ranks here gave to PMIx. */
static bool may_exit(const struct server *server)
{
    (void)server;
    return !mpi.joined || mpi.released;
}

const struct plugin mpi_plugin = {
    .name = "mpi",
    .is_wanted = mpi_is_offered,
    .prepare = prepare,
    .step_environment = step_environment,
    .task_ended = task_ended,
    .take_message = take_message,
    .may_exit = may_exit,
};
