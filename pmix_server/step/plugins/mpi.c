/* The hub ends a step whose ranks would wait for ever. It sees tasks end, but not the programs
 * inside them, so this file counts each task's programs and reports two more cases:
 *  - a program is gone without finalizing, while the wrapper around it lives on;
 *  - a task has ended, while another has begun a further program.
 * Neither is reported where nobody can be waiting, nor for what a user runs in a --pty shell. */
#include "pmix_server/step/plugins/mpi.h"

#include "common/log.h"
#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/step/calls.h"

#include <stdatomic.h>
#include <stdlib.h>

/* For a task to end along with its program. Its status then says more than we could. */
static const double WRAPPER_DELAY = 0.5;

/* One task's programs. The counts only grow. */
struct programs {
    const struct task *task;
    uint32_t joined, left;
    _Atomic uint32_t finalized;
    uint32_t excused;           /* left without finalizing, and harmed nobody */
    _Atomic bool is_in_shell;   /* the latest */
    enum mpi_protocol protocol; /* likewise */
    _Atomic bool has_aborted;
    bool waits, has_ended, is_dismissed; /* the task */
    int exit_code;
    ev_timer loss;
};

static struct mpi {
    struct programs *tasks; /* by local rank */
    uint32_t most_joined;   /* of one task's programs */
    bool knows_other_steps;
    bool reported_absence;
    bool released; /* no node will ask for this one's data any more */
} mpi;

bool mpi_is_offered(const struct server *server)
{
    return server->launch.offer_mpi;
}

static struct programs *programs_of(const struct task *task)
{
    return &mpi.tasks[task->local_rank];
}

static uint32_t count_settled(const struct programs *programs)
{
    return programs->finalized + programs->excused;
}

static bool has_lost_one(const struct programs *programs)
{
    return programs->left > count_settled(programs);
}

static enum mpi_state state_of(const struct programs *programs)
{
    if (programs->joined == 0)
        return MPI_UNUSED;
    return count_settled(programs) < programs->joined ? MPI_JOINED : MPI_FINALIZED;
}

/* A task that has ended with fewer programs than `count`, or NULL. */
static const struct programs *find_absent(const struct server *server, uint32_t count)
{
    for (size_t i = 0; i < server->layout.task_count; i++)
        if (mpi.tasks[i].has_ended && mpi.tasks[i].joined < count)
            return &mpi.tasks[i];
    return NULL;
}

/* The hub knows by itself what to make of a task that ended in any other state. If all tasks
 * here have ended, it fails the fence of the further program. */
static void report_if_absent(const struct programs *programs)
{
    struct server *server = programs->task->server;
    if (!programs->has_ended || programs->joined >= mpi.most_joined ||
        state_of(programs) != MPI_FINALIZED || mpi.reported_absence || server->launch.pty)
        return;
    mpi.reported_absence = true;
    server_send(server, &(struct message){NODE_RANK_ABSENT, .rank = {programs->task->rank}});
}

bool mpi_join(const struct task *task, enum mpi_protocol protocol, bool is_in_shell)
{
    struct server *server = task->server;
    struct programs *programs = programs_of(task);
    const struct programs *absent = is_in_shell ? find_absent(server, programs->joined + 1) : NULL;
    if (absent) {
        server_note(server,
                    "this MPI program cannot join the step's other tasks: rank %u has ended",
                    absent->task->rank);
        return false;
    }

    programs->joined++;
    programs->protocol = protocol;
    programs->is_in_shell = is_in_shell;
    log_debug("rank %u has joined MPI program %u", task->rank, programs->joined);
    if (mpi.most_joined == 0)
        server_send(server, &(struct message){.type = NODE_JOINED});
    if (programs->joined > mpi.most_joined) {
        mpi.most_joined = programs->joined;
        for (size_t i = 0; i < server->layout.task_count; i++)
            report_if_absent(&mpi.tasks[i]);
    }
    return true;
}

void mpi_finalize(const struct task *task)
{
    log_debug("rank %u has finalized MPI", task->rank);
    programs_of(task)->finalized++;
}

static void on_loss_due(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct programs *programs = timer->data;
    const struct task *task = programs->task;
    struct server *server = task->server;
    if (programs->has_ended || programs->is_dismissed || !has_lost_one(programs))
        return;

    const bool may_be_awaited =
        server->info.map.task_count > 1 || server->info.parent_step || mpi.knows_other_steps;
    if (may_be_awaited && !programs->is_in_shell) {
        server_send(server, &(struct message){NODE_RANK_LOST, .rank = {task->rank}});
        return;
    }
    programs->excused = programs->left - programs->finalized;
}

bool mpi_leave(const struct task *task)
{
    struct programs *programs = programs_of(task);
    programs->left++;
    programs->waits = false;
    if (!has_lost_one(programs))
        return true;
    log_debug("rank %u has left MPI without finalizing", task->rank);
    if (!ev_is_active(&programs->loss)) {
        ev_timer_set(&programs->loss, WRAPPER_DELAY, 0);
        ev_timer_start(task->server->loop, &programs->loss);
    }
    return false;
}

bool mpi_abort(const struct task *task, int status, bool waits, const char *message)
{
    if (programs_of(task)->is_in_shell)
        return false;
    programs_of(task)->has_aborted = true;
    const struct rank_abort abort = {
        .rank = task->rank, .code = status, .waits = waits, .message = message};
    calls_post(task->server->calls, &(struct message){NODE_ABORT, .abort = abort});
    return true;
}

void mpi_dismiss(const struct task *task)
{
    if (mpi.tasks)
        programs_of(task)->is_dismissed = true;
}

bool mpi_is_in_use(const struct task *task)
{
    const struct programs *programs = programs_of(task);
    return programs->joined > MAX(programs->left, count_settled(programs));
}

void mpi_meet_other_step(void)
{
    mpi.knows_other_steps = true;
}

void mpi_set_waiting(const struct task *task, bool waits)
{
    programs_of(task)->waits = waits;
}

enum mpi_phase mpi_phase_of(const struct task *task)
{
    if (!mpi.tasks || programs_of(task)->joined == 0)
        return PHASE_BEFORE_INIT;
    const struct programs *programs = programs_of(task);
    if (has_lost_one(programs))
        return PHASE_LOST;
    if (state_of(programs) == MPI_FINALIZED)
        return PHASE_FINALIZED;
    return programs->waits ? PHASE_IN_FENCE : PHASE_RUNNING;
}

enum mpi_protocol mpi_protocol_of(const struct task *task)
{
    return mpi.tasks ? programs_of(task)->protocol : MPI_BY_PMIX;
}

int mpi_exit_code(const struct task *task)
{
    return mpi.tasks ? programs_of(task)->exit_code : 0;
}

static bool prepare(struct server *server, struct error *error)
{
    (void)error;
    mpi.tasks = xcalloc(server->layout.task_count, sizeof *mpi.tasks);
    for (size_t i = 0; i < server->layout.task_count; i++) {
        struct programs *programs = &mpi.tasks[i];
        programs->task = &server->tasks[i];
        ev_init(&programs->loss, on_loss_due);
        programs->loss.data = programs;
    }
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
    struct programs *programs = programs_of(task);
    programs->has_ended = true;
    programs->exit_code = shell_status(end->wait_status);
    end->mpi = programs->is_dismissed ? MPI_FINALIZED : state_of(programs);
    end->aborted = programs->has_aborted;
    report_if_absent(programs);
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
    return mpi.most_joined == 0 || mpi.released;
}

static bool forget(struct server *server)
{
    (void)server;
    if (mpi.most_joined > 0)
        return false;
    free(mpi.tasks);
    mpi = (struct mpi){0};
    return true;
}

const struct plugin mpi_plugin = {
    .name = "mpi",
    .is_wanted = mpi_is_offered,
    .prepare = prepare,
    .step_environment = step_environment,
    .task_ended = task_ended,
    .take_message = take_message,
    .may_exit = may_exit,
    .forget = forget,
};
