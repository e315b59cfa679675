#include "launcher/hub/outcome.h"

#include "common/memory.h"
#include "common/process.h"
#include "launcher/hub/failures.h"
#include "launcher/hub/names.h"
#include "launcher/hub/spawn.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { NO_STATUS = -1, MAX_NOTES = 16 };

/* For the others to end too, when a rank exits with status 0 but without finalizing. */
static const double DESERTION_GRACE = 1.5;
/* For news of a rank's death to arrive, after a peer has aborted because of it. */
static const double ECHO_DELAY = 0.2;

/* A rank that others may wait for in vain. It outlives its step. */
struct desertion {
    struct task_end end;
    const char *node;
    bool spawned;
    uint32_t awaited_by; /* if not 0, it is missed only while this step waits for a name */
};

struct outcome {
    struct client *client;
    struct ev_loop *loop;
    bool ending, gave_up_waiting;
    int verdict;              /* a status that no task's overrules */
    bool verdict_may_be_echo; /* a rank failed, but perhaps because it had lost a peer */
    bool awaiting_cause;      /* and nothing has died of that yet */
    int highest_own;          /* of the tasks that ended by themselves */
    int highest_killed;       /* of those that pxrun ended */
    struct failures *failures;
    struct desertion latest_desertion;
    char *consequence;    /* why the other tasks were ended */
    struct strings notes; /* already passed on, from any node */
    ev_timer impatience, time_limit, stragglers, desertion, kill;
};

static void start_timer(struct outcome *outcome, ev_timer *timer, double seconds)
{
    if (ev_is_active(timer))
        return;
    ev_timer_set(timer, seconds, 0);
    ev_timer_start(outcome->loop, timer);
}

static void stop_timers(struct outcome *outcome)
{
    ev_timer *const timers[] = {&outcome->impatience, &outcome->time_limit, &outcome->stragglers,
                                &outcome->desertion, &outcome->kill};
    for (size_t i = 0; i < LENGTH_OF(timers); i++)
        ev_timer_stop(outcome->loop, timers[i]);
}

static void decide(struct outcome *outcome, int status)
{
    if (outcome->verdict == NO_STATUS)
        outcome->verdict = status;
}

void outcome_end(struct outcome *outcome, int signal_number)
{
    struct client *client = outcome->client;
    if (!outcome->ending)
        stop_timers(outcome);
    outcome->ending = true;
    outcome->awaiting_cause = false;
    if (client->own_step && client->own_step->state != STEP_IS_RUNNING) {
        decide(outcome, STATUS_SIGNALLED + signal_number);
        step_finish(client->own_step);
        return;
    }
    if (signal_number != SIGKILL)
        start_timer(outcome, &outcome->kill, client->policy.kill_wait);
    struct step *step;
    LIST_FOREACH (step, &client->steps, of_client)
        step_signal(step, signal_number, true);
}

void outcome_fault(struct outcome *outcome, const struct error *cause)
{
    /* Of many nodes with the same trouble, one tells the story. */
    if (outcome->verdict == NO_STATUS)
        client_note(outcome->client, NOTE_ERROR, "%s", cause->text);
    decide(outcome, MAX(outcome->highest_own, (int)cause->status));
    outcome_end(outcome, SIGKILL);
}

static void end_because(struct outcome *outcome, char *consequence)
{
    free(outcome->consequence);
    outcome->consequence = consequence;
    outcome_end(outcome, SIGKILL);
}

static void on_kill_due(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    outcome_end(timer->data, SIGKILL);
}

static void on_time_limit(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct outcome *outcome = timer->data;
    client_note(outcome->client, NOTE_ERROR, "the step has reached its time limit of %u s (--time)",
                outcome->client->policy.time_limit);
    outcome_end(outcome, SIGTERM);
}

static void on_stragglers(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct outcome *outcome = timer->data;
    end_because(outcome, xasprintf("they still ran %u s after the first task's end (--wait)",
                                   outcome->client->policy.wait));
}

static void on_impatience(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct outcome *outcome = timer->data;
    const struct step *step = outcome->client->own_step;
    if (!step || step->state != STEP_IS_WAITING)
        return;
    struct error error;
    fail(&error, "the step cannot start now (--immediate): %s", step->waiting.reason);
    outcome->gave_up_waiting = true;
    outcome_fault(outcome, &error);
}

static void end_for_desertion(struct outcome *outcome)
{
    const struct desertion *desertion = &outcome->latest_desertion;
    const struct task_end *end = &desertion->end;
    outcome->verdict_may_be_echo = !is_crash(end->wait_status);
    decide(outcome, end->wait_status ? shell_status(end->wait_status) : STATUS_FAILED);
    end_because(outcome,
                xasprintf("%srank %u on %s ended %s, and they would wait for it in vain "
                          "(-K0 lets them)",
                          desertion->spawned ? "spawned " : "", end->rank, desertion->node,
                          end->mpi == MPI_JOINED ? "before MPI_Finalize" : "without MPI_Init"));
}

static void on_desertion(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct outcome *outcome = timer->data;
    const uint32_t parent = outcome->latest_desertion.awaited_by;
    if (parent && !names_are_awaited(outcome->client->hub->names, parent))
        return;
    const struct step *step;
    LIST_FOREACH (step, &outcome->client->steps, of_client) {
        if (step->tasks_left > 0) {
            end_for_desertion(outcome);
            return;
        }
    }
}

/* Ranks wait for each other once one has joined. Parents wait for their children from the start,
 * unless those are not meant to use MPI. */
static void check_desertion(struct outcome *outcome, const struct step *step)
{
    if (outcome->ending || !step->has_deserter || !(step->joined_mpi || step->spawned) ||
        step->client->policy.bad_exit == BAD_EXIT_IGNORED)
        return;
    if (step->joined_mpi || !outcome_is_sealed(outcome))
        outcome->latest_desertion =
            (struct desertion){step->deserter, step_node_of(step, step->deserter.rank),
                               step->spawned, step->joined_mpi ? 0 : step->facts.parent_step};
    if (step->joined_mpi && step->deserter.wait_status != 0)
        end_for_desertion(outcome);
    else
        start_timer(outcome, &outcome->desertion, DESERTION_GRACE);
}

struct outcome *outcome_create(struct client *client)
{
    struct outcome *outcome = xcalloc(1, sizeof *outcome);
    *outcome = (struct outcome){.client = client,
                                .loop = client->hub->loop,
                                .verdict = NO_STATUS,
                                .failures = failures_create()};
    ev_init(&outcome->impatience, on_impatience);
    ev_init(&outcome->time_limit, on_time_limit);
    ev_init(&outcome->stragglers, on_stragglers);
    ev_init(&outcome->desertion, on_desertion);
    ev_init(&outcome->kill, on_kill_due);
    outcome->impatience.data = outcome->time_limit.data = outcome->stragglers.data = outcome;
    outcome->desertion.data = outcome->kill.data = outcome;
    return outcome;
}

void outcome_destroy(struct outcome *outcome)
{
    if (!outcome)
        return;
    stop_timers(outcome);
    failures_destroy(outcome->failures);
    free(outcome->consequence);
    strings_free(&outcome->notes);
    free(outcome);
}

void outcome_take_waiting(struct outcome *outcome, const struct step *step)
{
    const struct policy *policy = &outcome->client->policy;
    if (policy->immediate)
        start_timer(outcome, &outcome->impatience, policy->immediate_wait);
    if (!policy->immediate || policy->immediate_wait > 0)
        client_note(outcome->client, NOTE_WAITING, "step %" PRIu64 " is %s", step_number(step),
                    step->waiting.reason);
}

void outcome_start(struct outcome *outcome)
{
    if (outcome->client->policy.time_limit)
        start_timer(outcome, &outcome->time_limit, outcome->client->policy.time_limit);
}

void outcome_take_note(struct outcome *outcome, const char *node, const char *text)
{
    for (size_t i = 0; i < outcome->notes.count; i++)
        if (strcmp(outcome->notes.items[i], text) == 0 || i == MAX_NOTES)
            return;
    strings_add(&outcome->notes, text);
    client_note(outcome->client, NOTE_REMARK, "on %s: %s", node, text);
}

void outcome_take_joining(struct outcome *outcome, struct step *step)
{
    step->joined_mpi = true;
    check_desertion(outcome, step);
}

static void note_desertion(struct step *step, const struct task_end *end)
{
    const bool worse = !step->has_deserter || (end->wait_status && !step->deserter.wait_status);
    if (end->mpi == MPI_FINALIZED || end->killed_by_pxrun || !worse)
        return;
    step->has_deserter = true;
    step->deserter = *end;
    step->deserter.reason = "";
}

/* A crash closes the rank's connections a moment before its node can report it, so a peer's
 * complaint may get here first. */
static bool find_root_cause(struct outcome *outcome, const struct task_end *end)
{
    const bool died_first = outcome->awaiting_cause && end->wait_status && end->mpi == MPI_JOINED;
    if (!outcome->verdict_may_be_echo || !(died_first || is_crash(end->wait_status)))
        return false;
    outcome->verdict_may_be_echo = false;
    outcome->verdict = shell_status(end->wait_status);
    return true;
}

static void take_end(struct outcome *outcome, struct step *step, const struct task_end *end)
{
    const struct policy *policy = &outcome->client->policy;
    hwloc_bitmap_set(step->ended_ranks, end->rank);
    step->tasks_left--;
    if (spawn_take_end(step, end))
        return;
    int *highest = end->killed_by_pxrun ? &outcome->highest_killed : &outcome->highest_own;
    *highest = MAX(*highest, shell_status(end->wait_status));
    if (end->wait_status != 0)
        failures_add(outcome->failures, end, step_node_of(step, end->rank), step->spawned);
    if (find_root_cause(outcome, end))
        failures_blame_latest(outcome->failures);
    note_desertion(step, end);
    check_desertion(outcome, step);
    if (outcome->ending)
        return;
    if (end->wait_status != 0 && policy->bad_exit == BAD_EXIT_ENDS_STEP)
        end_because(outcome, xstrdup("another task failed (--kill-on-bad-exit)"));
    else if (policy->wait && !step->spawned && step->tasks_left > 0)
        start_timer(outcome, &outcome->stragglers, policy->wait);
}

void outcome_take_ends(struct outcome *outcome, struct step *step, struct reader *ends)
{
    while (ends->rest.length > 0) {
        const struct task_end end = task_end_unpack(ends, step->plan->task_count);
        if (ends->failed)
            return;
        take_end(outcome, step, &end);
    }
}

void outcome_take_abort(struct outcome *outcome, const struct step *step, struct reader *abort)
{
    const uint32_t rank = unpack_below(abort, step->plan->task_count);
    const int code = (int)unpack_u32(abort);
    const bool caller_waits = unpack_u32(abort);
    const char *message = unpack_text(abort);
    if (outcome->ending)
        return;
    client_note(outcome->client, NOTE_ERROR,
                "%srank %u on %s aborted the step with code %d%s%.500s",
                step->spawned ? "spawned " : "", rank, step_node_of(step, rank), code,
                *message ? ": " : "", message);
    /* An exit status has 8 bits, and code 256 is no success. */
    const int status = code & 0xff;
    outcome->verdict_may_be_echo = true;
    decide(outcome, code && !status ? STATUS_FAILED : status);
    if (!caller_waits) {
        outcome_end(outcome, SIGKILL);
        return;
    }
    stop_timers(outcome);
    outcome->ending = outcome->awaiting_cause = true;
    start_timer(outcome, &outcome->kill, ECHO_DELAY);
}

bool outcome_is_sealed(const struct outcome *outcome)
{
    return outcome->ending ||
           (ev_is_active(&outcome->desertion) && !outcome->latest_desertion.awaited_by);
}

int outcome_conclude(struct outcome *outcome)
{
    stop_timers(outcome);
    struct strings lines = {0};
    failures_summarize(outcome->failures, outcome->consequence, &lines);
    for (size_t i = 0; i < lines.count; i++)
        client_note(outcome->client, NOTE_ERROR, "%s", lines.items[i]);
    strings_free(&lines);
    return outcome->verdict != NO_STATUS ? outcome->verdict
           : outcome->highest_own        ? outcome->highest_own
                                         : outcome->highest_killed;
}

bool outcome_gave_up_waiting(const struct outcome *outcome)
{
    return outcome->gave_up_waiting;
}
