/* How a step ends, as a table of stories. No process is started.
 *
 * A story is a list of events, and its outcome a list of what the policy did, each with its time.
 * Deadlines are met as the clock passes them. */
#include "launcher/hub/exit_policy.h"
#include "launcher/records/step_record.h"
#include "tests/tap.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>

enum { KILL_WAIT = 30, NODE_TIMEOUT = 60, MAX_EVENTS = 8 };

#define EXITED(status) W_EXITCODE(status, 0)
#define AT(seconds, ...)                                                                           \
    {                                                                                              \
        .now = (seconds), .kind = __VA_ARGS__                                                      \
    }
#define LAUNCH(tasks) AT(0, EVENT_LAUNCHED, .count = (tasks))
#define JOIN AT(0, EVENT_JOINED)
#define ENDS(seconds, ...)                                                                         \
    AT(seconds, EVENT_TASK_ENDED, .end = &(const struct task_end){__VA_ARGS__})
#define OWN(seconds, rank, wait_status, mpi)                                                       \
    ENDS(seconds, rank, wait_status, mpi, false, "", "", false, false)
#define KILLED(seconds, rank, wait_status)                                                         \
    ENDS(seconds, rank, wait_status, MPI_JOINED, true, "", "", false, false)
#define OUT_OF_MEMORY(seconds, rank)                                                               \
    ENDS(seconds, rank, SIGKILL, MPI_UNUSED, false, "", "out of memory", false, true)
#define ABORTS(seconds, rank, code, waits)                                                         \
    AT(seconds, EVENT_ABORT, .abort = &(const struct rank_abort){rank, code, waits, ""})
#define END(seconds, number, origin) AT(seconds, EVENT_END, .signal = {number, true, origin})
#define GETS(seconds, number, origin)                                                              \
    AT(seconds, EVENT_SIGNALLED, .signal = {number, false, origin})
#define UNTIL(seconds) AT(seconds, EVENT_DEADLINE)

static const struct story {
    const char *claim;
    struct policy policy;
    struct exit_event events[MAX_EVENTS];
    const char *outcome;
} stories[] = {
    {"tasks that all succeed give 0",
     {0},
     {LAUNCH(2), OWN(1, 0, 0, MPI_UNUSED), OWN(2, 1, 0, MPI_UNUSED)},
     "ok 0"},
    {"the highest status wins, and nobody is killed",
     {0},
     {LAUNCH(3), OWN(1, 0, EXITED(3), MPI_UNUSED), OWN(2, 1, EXITED(7), MPI_UNUSED),
      OWN(90, 2, 0, MPI_UNUSED)},
     "failed 7"},
    {"-K ends the rest, and keeps the failure's status",
     {.bad_exit = BAD_EXIT_ENDS_STEP},
     {LAUNCH(2), OWN(1, 0, EXITED(3), MPI_UNUSED), KILLED(2, 1, SIGKILL)},
     "1:KILL failed 3"},
    {"a task that runs out of memory ends alone",
     {0},
     {LAUNCH(2), OUT_OF_MEMORY(1, 0), OWN(9, 1, 0, MPI_UNUSED)},
     "failed 137"},
    {"with --oom-kill-step it ends the rest, as no other death does",
     {.oom_ends_step = true},
     {LAUNCH(3), OWN(1, 0, SIGKILL, MPI_UNUSED), OUT_OF_MEMORY(2, 1), KILLED(3, 2, SIGKILL)},
     "2:KILL failed 137"},
    {"-W counts from the first end",
     {.wait = 5},
     {LAUNCH(3), OWN(1, 0, 0, MPI_UNUSED), OWN(4, 1, 0, MPI_UNUSED), KILLED(7, 2, SIGKILL)},
     "6:KILL failed 137"},
    {"-t sends SIGTERM, and SIGKILL after --kill-wait",
     {.time_limit = 10},
     {LAUNCH(1), KILLED(41, 0, SIGKILL)},
     "10:TERM 40:KILL timeout 137"},
    {"-t counts from the launch, not from the wait before it",
     {.time_limit = 10},
     {AT(0, EVENT_MUST_WAIT), AT(50, EVENT_LAUNCHED, .count = 1), OWN(59, 0, 0, MPI_UNUSED)},
     "ok 0"},
    {"-I gives up in the queue",
     {.immediate = true, .immediate_wait = 2},
     {AT(0, EVENT_MUST_WAIT), UNTIL(5)},
     "2:over failed 1"},
    {"-I has no say once the step runs",
     {.immediate = true, .immediate_wait = 2},
     {AT(0, EVENT_MUST_WAIT), AT(1, EVENT_LAUNCHED, .count = 1), OWN(9, 0, 0, MPI_UNUSED)},
     "ok 0"},
    {"a step that is cancelled in the queue ends at once",
     {0},
     {END(1, SIGTERM, SIGNAL_ORDERED)},
     "1:over cancelled 143"},
    {"one that is cancelled before its tasks start does not succeed",
     {0},
     {LAUNCH(2), END(1, SIGTERM, SIGNAL_RELAYED)},
     "1:TERM cancelled 143"},
    {"nor does one whose tasks are never heard of",
     {0},
     {LAUNCH(2), OWN(1, 0, 0, MPI_UNUSED)},
     "failed 1"},
    {"tasks that catch SIGTERM decide the status",
     {0},
     {LAUNCH(1), END(1, SIGTERM, SIGNAL_RELAYED), KILLED(9, 0, 75 << 8)},
     "1:TERM cancelled 75"},
    {"but they cannot make it 0",
     {0},
     {LAUNCH(1), END(1, SIGTERM, SIGNAL_RELAYED), KILLED(9, 0, 0)},
     "1:TERM cancelled 143"},
    {"lost output fails the step, but kills nobody",
     {0},
     {LAUNCH(1), AT(1, EVENT_OUTPUT_LOST, .text = "full"), OWN(99, 0, 0, MPI_UNUSED)},
     "failed 1"},
    {"a failed MPI rank ends the rest at once, not after --kill-wait",
     {0},
     {LAUNCH(2), JOIN, OWN(1, 0, EXITED(5), MPI_JOINED), KILLED(2, 1, SIGKILL)},
     "1:KILL 1:peers failed 5"},
    {"one that leaves with 0 gives the rest a moment",
     {0},
     {LAUNCH(2), JOIN, OWN(1, 0, 0, MPI_JOINED), KILLED(3, 1, SIGKILL)},
     "2.5:KILL 2.5:peers failed 1"},
    {"in which they may end as well",
     {0},
     {LAUNCH(2), JOIN, OWN(1, 0, 0, MPI_JOINED), OWN(2, 1, 0, MPI_JOINED), UNTIL(9)},
     "ok 0"},
    {"a rank that left before anyone joined is missed from then on",
     {0},
     {LAUNCH(2), OWN(1, 0, 0, MPI_UNUSED), AT(20, EVENT_JOINED), KILLED(22, 1, SIGKILL)},
     "21.5:KILL 21.5:peers failed 1"},
    {"-K0 lets them wait",
     {.bad_exit = BAD_EXIT_IGNORED},
     {LAUNCH(2), JOIN, OWN(1, 0, 0, MPI_JOINED), OWN(99, 1, 0, MPI_FINALIZED)},
     "ok 0"},
    {"a rank that dies under a wrapper ends the step",
     {0},
     {LAUNCH(1), JOIN, AT(1, EVENT_RANK_LOST), KILLED(3, 0, SIGKILL)},
     "2.5:KILL 2.5:peers failed 1"},
    {"with the wrapper's status, if that follows",
     {0},
     {LAUNCH(2), JOIN, AT(1, EVENT_RANK_LOST), OWN(2, 0, EXITED(9), MPI_JOINED),
      KILLED(3, 1, SIGKILL)},
     "2:KILL 2:peers failed 9"},
    {"an abort gives its code",
     {0},
     {LAUNCH(1), JOIN, ABORTS(1, 0, 7, true), KILLED(2, 0, SIGKILL)},
     "1:peers 1.2:KILL failed 7"},
    {"code 256 is no success",
     {0},
     {LAUNCH(1), JOIN, ABORTS(1, 0, 256, false), KILLED(2, 0, SIGKILL)},
     "1:KILL 1:peers failed 1"},
    {"an abort outranks the same rank's crash",
     {0},
     {LAUNCH(1), JOIN, ABORTS(1, 0, 7, false), OWN(1.1, 0, SIGSEGV, MPI_JOINED)},
     "1:KILL 1:peers failed 7"},
    {"but yields to another's, which caused it",
     {0},
     {LAUNCH(2), JOIN, ABORTS(1, 0, 7, true), OWN(1.1, 1, SIGSEGV, MPI_JOINED),
      KILLED(2, 0, SIGKILL)},
     "1:peers 1.2:KILL failed 139"},
    {"unless that one had aborted too",
     {0},
     {LAUNCH(2), JOIN, ABORTS(1, 0, 7, false), ABORTS(1, 1, 7, false),
      ENDS(1.1, .rank = 1, .wait_status = SIGSEGV, .mpi = MPI_JOINED, .start_failure = "",
           .cause = "", .aborted = true),
      KILLED(2, 0, SIGKILL)},
     "1:KILL 1:peers failed 7"},
    {"an abort with code 0 is a success",
     {0},
     {LAUNCH(1), JOIN, ABORTS(1, 0, 0, false), KILLED(2, 0, SIGKILL)},
     "1:KILL 1:peers ok 0"},
    {"but hides no earlier failure",
     {0},
     {LAUNCH(2), JOIN, OWN(1, 1, EXITED(4), MPI_FINALIZED), ABORTS(2, 0, 0, false),
      KILLED(3, 0, SIGKILL)},
     "2:KILL 2:peers failed 4"},
    {"a step fails with one that MPI connected it to",
     {0},
     {LAUNCH(1), JOIN, AT(1, EVENT_PEER_FAILED, .text = "7"), KILLED(3, 0, SIGKILL)},
     "2.5:KILL 2.5:peers failed 1"},
    {"unless it was finishing anyway",
     {0},
     {LAUNCH(1), JOIN, AT(1, EVENT_PEER_FAILED, .text = "7"), OWN(2, 0, 0, MPI_FINALIZED),
      UNTIL(9)},
     "ok 0"},
    {"a lost node ends the step",
     {0},
     {LAUNCH(2), AT(1, EVENT_NODE_LOST, .status = 1, .text = "n2"), KILLED(2, 0, SIGKILL)},
     "1:KILL lost 1"},
    {"but not under --no-kill, whatever -K and -W say",
     {.no_kill = true, .bad_exit = BAD_EXIT_ENDS_STEP, .wait = 5},
     {LAUNCH(2), AT(1, EVENT_NODE_LOST, .status = 1, .text = "n2"), OWN(99, 0, 0, MPI_UNUSED)},
     "lost 1"},
    {"at the job's end nothing cuts a checkpoint short",
     {.bad_exit = BAD_EXIT_ENDS_STEP, .time_limit = 10},
     {LAUNCH(3), JOIN, AT(1, EVENT_JOB_ENDING, .count = 200),
      END(1, SIGTERM, SIGNAL_RELAYED_FROM_SLURM), END(2, SIGKILL, SIGNAL_RELAYED),
      OWN(3, 0, EXITED(2), MPI_UNUSED), AT(4, EVENT_NODE_LOST, .status = 1, .text = "n1"),
      OWN(200, 1, 0, MPI_FINALIZED)},
     "interrupted 2"},
    {"but if the job lives on, a rank that has failed meanwhile ends the step",
     {0},
     {LAUNCH(2), JOIN, AT(1, EVENT_JOB_ENDING, .count = 30), OWN(3, 0, EXITED(9), MPI_JOINED),
      KILLED(47, 1, SIGKILL)},
     "3:peers 46:KILL interrupted 9"},
    {"and so does its time limit",
     {.time_limit = 60},
     {LAUNCH(1), AT(1, EVENT_JOB_ENDING, .count = 30), KILLED(61, 0, SIGTERM)},
     "60:TERM interrupted 143"},
    {"the job's end stops a --kill-wait that the client's signal began",
     {0},
     {LAUNCH(1), END(1, SIGTERM, SIGNAL_RELAYED), AT(2, EVENT_JOB_ENDING), KILLED(200, 0, 0)},
     "1:TERM interrupted 0"},
    {"a task that leaves with 0 at Slurm's warning is not ok",
     {0},
     {LAUNCH(1), GETS(1, SIGUSR1, SIGNAL_RELAYED_FROM_SLURM), OWN(90, 0, 0, MPI_UNUSED)},
     "interrupted 0"},
    {"nor is it called failed if it leaves with another status",
     {0},
     {LAUNCH(1), GETS(1, SIGTERM, SIGNAL_RELAYED_FROM_SLURM), OWN(2, 0, EXITED(75), MPI_UNUSED)},
     "interrupted 75"},
    {"a warning keeps neither -K nor -t from acting",
     {.time_limit = 10},
     {LAUNCH(1), GETS(1, SIGTERM, SIGNAL_RELAYED_FROM_SLURM), KILLED(41, 0, SIGKILL)},
     "10:TERM 40:KILL interrupted 137"},
    {"a suspension warns of nothing",
     {0},
     {LAUNCH(1), GETS(1, SIGCONT, SIGNAL_RELAYED_FROM_SLURM), OWN(2, 0, 0, MPI_UNUSED)},
     "ok 0"},
    {"a user's SIGINT that is only passed on still asks the tasks to end",
     {0},
     {LAUNCH(1), GETS(1, SIGINT, SIGNAL_RELAYED), OWN(2, 0, 0, MPI_UNUSED)},
     "cancelled 0"},
    {"a user's SIGUSR1 does not",
     {0},
     {LAUNCH(1), GETS(1, SIGUSR1, SIGNAL_ORDERED), OWN(2, 0, 0, MPI_UNUSED)},
     "ok 0"},
    {"a node that ignores SIGKILL is left after --node-timeout",
     {0},
     {LAUNCH(1), END(1, SIGKILL, SIGNAL_ORDERED), UNTIL(99)},
     "1:KILL 61:over cancelled 137"},
    {"but a slow reader may take its time",
     {0},
     {LAUNCH(1), END(1, SIGKILL, SIGNAL_ORDERED), KILLED(2, 0, SIGKILL), UNTIL(99)},
     "1:KILL cancelled 137"},
};

struct telling {
    struct exit_policy *exit;
    struct exit_step step;
    struct buffer outcome;
    size_t task_count, exit_count;
    bool has_failed_peers;
};

static void apply(struct telling *telling, struct exit_event event)
{
    event.step = &telling->step;
    event.node = "n1";
    telling->task_count += event.count;
    telling->exit_count += event.kind == EVENT_TASK_ENDED;
    const struct exit_actions actions = exit_policy_apply(telling->exit, &event);
    if (actions.sends_signal)
        buffer_printf(&telling->outcome, "%g:%s ", event.now,
                      actions.signal.number == SIGKILL ? "KILL" : "TERM");
    if (actions.fails_peers && telling->step.joined_mpi && !telling->has_failed_peers) {
        buffer_printf(&telling->outcome, "%g:peers ", event.now);
        telling->has_failed_peers = true;
    }
    if (actions.gives_up)
        buffer_printf(&telling->outcome, "%g:over ", event.now);
    free(actions.message);
}

static bool is_busy(const struct telling *telling)
{
    return telling->task_count == 0 || telling->exit_count < telling->task_count;
}

static void tell(const struct story *story)
{
    struct policy policy = story->policy;
    policy.kill_wait = KILL_WAIT;
    struct telling telling = {.exit = exit_policy_create(&policy, NODE_TIMEOUT), .step.id = 1};
    for (size_t i = 0; i < MAX_EVENTS; i++) {
        const struct exit_event *event = &story->events[i];
        if (i > 0 && event->kind == EVENT_MUST_WAIT)
            break; /* the zeroed rest */
        while (exit_policy_deadline(telling.exit) <= event->now)
            apply(&telling, (struct exit_event){.kind = EVENT_DEADLINE,
                                                .now = exit_policy_deadline(telling.exit),
                                                .text = is_busy(&telling) ? "n1" : NULL});
        apply(&telling, *event);
    }

    struct exit_summary summary = exit_policy_summarize(telling.exit);
    buffer_printf(&telling.outcome, "%s %d", step_result_name(summary.result), summary.status);
    tap_same_text(buffer_text(&telling.outcome), story->outcome, "%s", story->claim);
    strings_free(&summary.lines);
    buffer_free(&telling.outcome);
    exit_policy_destroy(telling.exit);
}

int main(void)
{
    for (size_t i = 0; i < LENGTH_OF(stories); i++)
        tell(&stories[i]);
    return tap_done();
}
