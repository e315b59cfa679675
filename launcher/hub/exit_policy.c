/* The status is the highest of the tasks', as under srun, unless something gives a verdict: a
 * fault, an abort, or an MPI rank that ends early. The first verdict stands, with one exception.
 * When a rank crashes, its peers notice at once, and may abort or exit before its own node has
 * reported. So a verdict that came from a rank yields to a crash of another.
 *
 * Status 0 needs every task to have ended with 0, before pxrun told it to end, and all output to
 * have arrived. A step that falls short of that fails, unless MPI_Abort with code 0 ended it before
 * anything had gone wrong. */
#include "launcher/hub/exit_policy.h"

#include "common/process.h"
#include "launcher/hub/failures.h"
#include "wire/proto/signal_delays.h"

#include <assert.h>
#include <math.h>
#include <stdlib.h>

enum { NO_STATUS = -1 };

/* For the others to end too, when a rank is gone without finalizing but has not failed. */
static const double EARLY_EXIT_GRACE = 1.5;
/* For news of a rank's death to arrive, after a peer has aborted because of it. */
static const double ROOT_CAUSE_DELAY = 0.2;
/* For the others to say why, when a task has failed. The first to exit may only be a victim. */
static const double LAST_WORDS_GRACE = 3;
/* A failure is reported by itself if the step goes on for this long. */
static const double FAILURE_REPORT_DELAY = 1;
/* A failure so soon after a user's signal that asked for no end may still be its doing. */
static const double SIGNAL_AFTERMATH = 60;
/* A node that has not obeyed SIGKILL by then is worth a word. */
static const double SLOW_KILL_SECONDS = 10;
/* A job that outlives the site's KillWait by this much was only warned. */
static const double JOB_END_MARGIN = 15;

enum deadline {
    DEADLINE_IMMEDIATE,
    DEADLINE_TIME_LIMIT,
    DEADLINE_STRAGGLERS,
    DEADLINE_EARLY_EXIT,
    DEADLINE_PEER,
    DEADLINE_FAILURE_REPORT,
    DEADLINE_LAST_WORDS,
    DEADLINE_KILL,
    DEADLINE_SLOW_KILL,
    DEADLINE_GIVE_UP,
    DEADLINE_JOB_LIVES_ON,
    DEADLINE_COUNT,
};

struct exit_policy {
    struct policy policy;
    uint32_t node_timeout;
    enum exit_state state;
    double deadlines[DEADLINE_COUNT];

    size_t tasks_left; /* launched, and not known to have ended */
    int highest_own;   /* status of the tasks that ended by themselves */
    int highest_killed;
    int ending_signal;
    bool output_lost, outlived_node, lost_share, gave_up_waiting;

    int verdict;
    struct {
        bool exists;
        uint32_t step, rank;
    } verdict_rank; /* if the verdict is a rank's, and may yield to a crash */
    enum step_result result;
    enum step_result result_of_warning; /* RESULT_OK if there was none */

    struct exit_step missed; /* the latest step with a rank that others may wait for in vain */
    char *failed_peer;
    struct failures *failures;
    char *consequence; /* why the other tasks were killed */
    char *first_message;
    const char *failed_node; /* of what that says */
    bool has_failure, was_signalled;
    bool has_left_at_warning; /* the first failure came after Slurm's signal */
    double signalled_at;
    double time_limit_at; /* kept while the job seems to be ending */
};

/* One application of the policy. */
struct turn {
    struct exit_policy *exit;
    const struct exit_event *event;
    struct exit_actions actions;
};

static void clear_deadlines(struct exit_policy *exit)
{
    for (size_t i = 0; i < DEADLINE_COUNT; i++)
        exit->deadlines[i] = INFINITY;
}

static bool is_set(const struct exit_policy *exit, enum deadline deadline)
{
    return isfinite(exit->deadlines[deadline]);
}

static void set_deadline(struct turn *turn, enum deadline deadline, double seconds)
{
    if (!is_set(turn->exit, deadline))
        turn->exit->deadlines[deadline] = turn->event->now + seconds;
}

/* Deadlines belong to the state that set them. */
static void advance(struct exit_policy *exit, enum exit_state state)
{
    assert(state > exit->state);
    exit->state = state;
    clear_deadlines(exit);
}

static void say(struct turn *turn, char *message)
{
    assert(!turn->actions.message);
    turn->actions.message = message;
    if (turn->exit->first_message)
        return;
    turn->exit->first_message = xstrdup(message);
    turn->exit->failed_node = turn->event->node;
}

static void decide(struct exit_policy *exit, int status)
{
    if (exit->verdict == NO_STATUS)
        exit->verdict = status;
}

static void decide_for_rank(struct exit_policy *exit, int status, uint32_t step, uint32_t rank)
{
    if (exit->verdict != NO_STATUS)
        return;
    exit->verdict = status;
    exit->verdict_rank.exists = true;
    exit->verdict_rank.step = step;
    exit->verdict_rank.rank = rank;
}

static void set_result(struct exit_policy *exit, enum step_result result)
{
    if (exit->result == RESULT_OK)
        exit->result = result;
}

static void give_up(struct turn *turn)
{
    advance(turn->exit, EXIT_OVER);
    turn->actions.gives_up = true;
}

static void end_tasks(struct turn *turn, int number, enum signal_origin origin)
{
    struct exit_policy *exit = turn->exit;
    if (!exit->ending_signal)
        exit->ending_signal = number;
    if (exit->state == EXIT_WAITING) {
        decide(exit, STATUS_SIGNALLED + number);
        give_up(turn);
        return;
    }
    turn->actions.sends_signal = true;
    turn->actions.signal = (struct signal_order){number, true, origin};

    if (number != SIGKILL) {
        if (exit->state == EXIT_RUNNING)
            advance(exit, EXIT_ENDING);
        if (exit->state == EXIT_ENDING)
            set_deadline(turn, DEADLINE_KILL, exit->policy.kill_wait);
    } else if (exit->state < EXIT_KILLING) {
        advance(exit, EXIT_KILLING);
        const double allowance = origin == SIGNAL_ORDERED ? 0 : seconds_of_ms(RELAY_ALLOWANCE_MS);
        set_deadline(turn, DEADLINE_GIVE_UP, exit->node_timeout + allowance);
        if (exit->node_timeout > SLOW_KILL_SECONDS)
            set_deadline(turn, DEADLINE_SLOW_KILL, SLOW_KILL_SECONDS);
    }
}

static void kill_because(struct turn *turn, char *consequence)
{
    free(turn->exit->consequence);
    turn->exit->consequence = consequence;
    set_result(turn->exit, RESULT_FAILED);
    if (turn->exit->policy.grants_last_words && turn->event->kind == EVENT_TASK_ENDED)
        set_deadline(turn, DEADLINE_LAST_WORDS, LAST_WORDS_GRACE);
    else
        end_tasks(turn, SIGKILL, SIGNAL_ORDERED);
}

static void take_fault(struct turn *turn, char *message, int status, enum step_result result)
{
    struct exit_policy *exit = turn->exit;
    if (exit->result == RESULT_INTERRUPTED &&
        (result == RESULT_LOST || status == STATUS_SIGNALLED + SIGKILL)) {
        free(message);
        message = xstrdup("Slurm has ended the job, and killed the tasks that were left");
    }
    /* Of many nodes with the same trouble, one tells the story. */
    if (exit->verdict == NO_STATUS)
        say(turn, message);
    else
        free(message);
    decide(exit, MAX(exit->highest_own, status));
    /* As the job ends, the nodes go one by one, while the tasks of others still save their work. */
    if (exit->result == RESULT_INTERRUPTED)
        return;
    set_result(exit, result);
    turn->actions.fails_peers = true;
    end_tasks(turn, SIGKILL, result == RESULT_LOST ? SIGNAL_RELAYED : SIGNAL_ORDERED);
}

/* Under --no-kill the node's tasks never end, so they set off neither -K nor -W. */
static void take_lost_node(struct turn *turn, const struct exit_event *event)
{
    struct exit_policy *exit = turn->exit;
    if (!exit->policy.no_kill || exit->state != EXIT_RUNNING) {
        take_fault(turn, xstrdup(event->text), event->status, RESULT_LOST);
        return;
    }
    say(turn, xasprintf("%s; the other tasks go on (--no-kill)", event->text));
    exit->outlived_node = true;
}

static void end_for_early_exit(struct turn *turn)
{
    struct exit_policy *exit = turn->exit;
    const struct early_exit *end = &exit->missed.early_exit;
    const int status = end->wait_status ? shell_status(end->wait_status) : STATUS_FAILED;
    if (is_crash(end->wait_status))
        decide(exit, status);
    else
        decide_for_rank(exit, status, exit->missed.id, end->rank);

    const char *what = "ended before MPI_Finalize, and the others might wait for it for ever; with "
                       "-K0 they run on";
    if (end->under_wrapper)
        what = "lost its MPI process before MPI_Finalize, though the script that started it still "
               "runs; with -K0 the others run on";
    else if (end->mpi == MPI_UNUSED && end->wait_status != 0)
        what = "failed before MPI_Init, which the others cannot finish without it";
    else if (end->mpi == MPI_UNUSED)
        what = "ended without MPI_Init, which the others cannot finish without it; if the tasks "
               "are independent programs, give --mpi=none";
    turn->actions.fails_peers = true;
    kill_because(turn, xasprintf("%srank %u on %s %s", exit->missed.parent_id ? "spawned " : "",
                                 end->rank, end->node, what));
}

/* Ranks wait for each other once one has joined. Parents wait for their children from the start,
 * unless those are not meant to use MPI. */
static void check_early_exit(struct turn *turn, const struct exit_step *step)
{
    struct exit_policy *exit = turn->exit;
    const bool is_missed = step->has_early_exit && (step->joined_mpi || step->parent_id);
    const bool may_go_on = exit->state == EXIT_RUNNING || is_set(exit, DEADLINE_JOB_LIVES_ON);
    if (!is_missed || !may_go_on || exit->policy.bad_exit == BAD_EXIT_IGNORED)
        return;
    if (step->joined_mpi || !exit_policy_is_doomed(exit))
        exit->missed = *step;
    if (exit->state != EXIT_RUNNING)
        return;
    if (step->joined_mpi && step->early_exit.wait_status != 0)
        end_for_early_exit(turn);
    else
        set_deadline(turn, DEADLINE_EARLY_EXIT, EARLY_EXIT_GRACE);
}

static void note_early_exit(struct exit_step *step, struct early_exit end)
{
    if (step->is_interactive && end.mpi == MPI_UNUSED)
        return;
    const struct early_exit *known = &step->early_exit;
    const bool is_worse = end.wait_status != 0 && known->wait_status == 0;
    if (!step->has_early_exit || is_worse)
        step->early_exit = end;
    step->has_early_exit = true;
}

/* Whether this end is what made the verdict's rank fail. What becomes of that rank itself, or of
 * any that has aborted, is no news: MPI_Abort may return, and the rank crash. */
static bool is_root_cause(const struct exit_policy *exit, const struct exit_event *event)
{
    const struct task_end *end = event->end;
    if (!exit->verdict_rank.exists || end->aborted ||
        (exit->verdict_rank.step == event->step->id && exit->verdict_rank.rank == end->rank))
        return false;
    const bool died_before_the_kill =
        exit->state == EXIT_ABORTING && end->wait_status != 0 && end->mpi == MPI_JOINED;
    return died_before_the_kill || is_crash(end->wait_status);
}

/* What the others exit with meanwhile is only a consequence. */
static void end_for_bad_exit(struct turn *turn)
{
    struct exit_policy *exit = turn->exit;
    const struct task_end *end = turn->event->end;
    const bool is_implied = exit->policy.grants_last_words;
    if (is_implied && is_crash(end->wait_status))
        decide(exit, shell_status(end->wait_status));
    else if (is_implied)
        decide_for_rank(exit, shell_status(end->wait_status), turn->event->step->id, end->rank);
    if (!exit->consequence)
        kill_because(turn,
                     xasprintf("another task failed%s", is_implied ? "" : " (--kill-on-bad-exit)"));
}

static bool follows_signal(const struct turn *turn)
{
    return turn->exit->result_of_warning != RESULT_OK ||
           turn->event->now < turn->exit->signalled_at + SIGNAL_AFTERMATH;
}

/* After a signal, some tasks leave while others still save their work. The -K of --retries and
 * --torch must not cut that short. */
static bool is_bad_exit(const struct turn *turn)
{
    const struct policy *policy = &turn->exit->policy;
    const int status = turn->event->end->wait_status;
    const bool is_excused = policy->grants_last_words && follows_signal(turn) && !is_crash(status);
    return status != 0 && policy->bad_exit == BAD_EXIT_ENDS_STEP && !is_excused;
}

static void take_task_end(struct turn *turn)
{
    struct exit_policy *exit = turn->exit;
    const struct task_end *end = turn->event->end;
    struct exit_step *step = turn->event->step;
    assert(exit->tasks_left > 0);
    exit->tasks_left--;

    const bool is_first_failure =
        end->wait_status != 0 && !end->killed_by_pxrun && !exit->has_failure;
    exit->has_failure |= is_first_failure;
    exit->has_left_at_warning |=
        is_first_failure &&
        (exit->result == RESULT_INTERRUPTED || exit->result_of_warning == RESULT_INTERRUPTED);
    exit->was_signalled |= is_first_failure && follows_signal(turn);
    int *highest = end->killed_by_pxrun ? &exit->highest_killed : &exit->highest_own;
    *highest = MAX(*highest, shell_status(end->wait_status));
    if (end->wait_status != 0)
        failures_add(exit->failures, end, turn->event->node, step->parent_id != 0);
    if (is_root_cause(exit, turn->event)) {
        exit->verdict_rank.exists = false;
        exit->verdict = shell_status(end->wait_status);
        failures_blame_latest(exit->failures);
    }
    if (end->mpi != MPI_FINALIZED && !end->killed_by_pxrun)
        note_early_exit(step, (struct early_exit){end->rank, turn->event->node, end->wait_status,
                                                  end->mpi, false});
    /* Whatever the reason, its peers in other steps will not hear from it again. */
    turn->actions.fails_peers = end->mpi == MPI_JOINED && end->wait_status != 0;
    check_early_exit(turn, step);

    if (exit->state != EXIT_RUNNING)
        return;
    if (is_first_failure && !exit->policy.in_list)
        set_deadline(turn, DEADLINE_FAILURE_REPORT, FAILURE_REPORT_DELAY);
    if (is_bad_exit(turn))
        end_for_bad_exit(turn);
    else if (exit->policy.oom_ends_step && end->ran_out_of_memory)
        kill_because(turn, xstrdup("another task ran out of memory (--oom-kill-step)"));
    else if (exit->policy.wait && !step->parent_id && exit->tasks_left > 0)
        set_deadline(turn, DEADLINE_STRAGGLERS, exit->policy.wait);
}

static void take_abort(struct turn *turn)
{
    struct exit_policy *exit = turn->exit;
    const struct exit_event *event = turn->event;
    const struct rank_abort *abort = event->abort;
    if (exit->state != EXIT_RUNNING)
        return;
    say(turn, xasprintf("%srank %u on %s aborted the step with code %d%s%.500s",
                        event->step->parent_id ? "spawned " : "", abort->rank, event->node,
                        abort->code, *abort->message ? ": " : "", abort->message));

    /* An exit status has 8 bits, and code 256 is no success. */
    int status = abort->code & 0xff;
    if (abort->code != 0 && status == 0)
        status = STATUS_FAILED;
    else if (abort->code == 0)
        status = exit->highest_own;
    decide_for_rank(exit, status, event->step->id, abort->rank);
    turn->actions.fails_peers = true;
    if (abort->waits) {
        advance(exit, EXIT_ABORTING);
        set_deadline(turn, DEADLINE_KILL, ROOT_CAUSE_DELAY);
    } else {
        end_tasks(turn, SIGKILL, SIGNAL_ORDERED);
    }
}

static void take_hang(struct turn *turn)
{
    struct exit_policy *exit = turn->exit;
    const struct exit_event *event = turn->event;
    struct buffer text = {0};
    buffer_printf(&text, "no rank has written output or a file for %u s (--hang-timeout)",
                  exit->policy.hang_timeout);
    if (event->node)
        buffer_printf(&text, ", and the stack of %srank %u on %s stands out",
                      event->step && event->step->parent_id ? "spawned " : "", event->rank,
                      event->node);
    say(turn, buffer_take(&text));
    decide(exit, STATUS_HUNG);
    set_result(exit, RESULT_HUNG);
    turn->actions.fails_peers = true;
    end_tasks(turn, SIGKILL, SIGNAL_ORDERED);
}

static void take_peer_failure(struct turn *turn)
{
    struct exit_policy *exit = turn->exit;
    if (exit->state != EXIT_RUNNING || exit->policy.bad_exit == BAD_EXIT_IGNORED ||
        exit->failed_peer)
        return;
    exit->failed_peer = xstrdup(turn->event->text);
    set_deadline(turn, DEADLINE_PEER, EARLY_EXIT_GRACE);
}

/* Slurm kills the tasks after the site's KillWait, and nothing here may cut that short. */
static void take_job_ending(struct turn *turn)
{
    struct exit_policy *exit = turn->exit;
    if (exit->result == RESULT_OK || exit->result == RESULT_CANCELLED)
        exit->result = RESULT_INTERRUPTED;
    if (!exit->ending_signal)
        exit->ending_signal = SIGTERM;
    if (exit->state == EXIT_RUNNING) {
        exit->time_limit_at = exit->deadlines[DEADLINE_TIME_LIMIT];
        advance(exit, EXIT_ENDING);
        set_deadline(turn, DEADLINE_JOB_LIVES_ON, (double)turn->event->count + JOB_END_MARGIN);
    } else if (exit->state == EXIT_ENDING) {
        exit->deadlines[DEADLINE_KILL] = INFINITY;
    }
}

/* `sbatch --signal=TERM` and the start of a preemption's grace look just like the job's end. */
static void go_on_after_warning(struct turn *turn)
{
    struct exit_policy *exit = turn->exit;
    if (exit->result != RESULT_INTERRUPTED || exit->tasks_left == 0)
        return;
    exit->state = EXIT_RUNNING;
    exit->result = RESULT_OK;
    exit->result_of_warning = RESULT_INTERRUPTED;
    exit->ending_signal = 0;
    exit->deadlines[DEADLINE_TIME_LIMIT] = exit->time_limit_at;
    const struct policy *policy = &exit->policy;
    if (exit->verdict != NO_STATUS)
        kill_because(turn, xstrdup("the step failed after Slurm's signal"));
    else if (exit->missed.joined_mpi && exit->missed.early_exit.wait_status != 0)
        end_for_early_exit(turn);
    else if (exit->has_failure && policy->bad_exit == BAD_EXIT_ENDS_STEP &&
             !policy->grants_last_words)
        kill_because(turn, xstrdup("another task failed (--kill-on-bad-exit)"));
}

/* The tasks may go on, and their status stands. But a task that exits with 0 after such a signal
 * may only have saved its work. From a user, other signals than these ask for something else. */
static void take_signal(struct exit_policy *exit, const struct signal_order *signal)
{
    const int number = signal->number;
    const bool is_from_slurm = signal->origin == SIGNAL_RELAYED_FROM_SLURM;
    const bool asks_to_end =
        number == SIGTERM || number == SIGINT || number == SIGHUP || number == SIGQUIT;
    if (is_from_slurm && signal_warns_of_end(number) &&
        (exit->result == RESULT_OK || exit->result == RESULT_CANCELLED))
        exit->result_of_warning = RESULT_INTERRUPTED;
    else if (asks_to_end && exit->state != EXIT_WAITING && exit->result == RESULT_OK &&
             exit->result_of_warning == RESULT_OK)
        exit->result_of_warning = RESULT_CANCELLED;
}

static void meet_deadline(struct turn *turn, enum deadline deadline)
{
    struct exit_policy *exit = turn->exit;
    const struct exit_event *event = turn->event;
    switch (deadline) {
    case DEADLINE_IMMEDIATE:
        exit->gave_up_waiting = true;
        take_fault(turn, xasprintf("the step cannot start now (--immediate): %s", event->text),
                   STATUS_FAILED, RESULT_FAILED);
        break;
    case DEADLINE_TIME_LIMIT:
        say(turn, xasprintf("the step has reached its time limit of %u s (--time)",
                            exit->policy.time_limit));
        set_result(exit, RESULT_TIMEOUT);
        end_tasks(turn, SIGTERM, SIGNAL_ORDERED);
        break;
    case DEADLINE_STRAGGLERS:
        kill_because(turn, xasprintf("they still ran %u s after the first task's end (--wait)",
                                     exit->policy.wait));
        break;
    case DEADLINE_EARLY_EXIT:
        if (exit->tasks_left > 0 && (exit->missed.joined_mpi || event->parent_waits))
            end_for_early_exit(turn);
        break;
    case DEADLINE_PEER:
        if (exit->tasks_left == 0)
            break;
        decide(exit, STATUS_FAILED);
        turn->actions.fails_peers = true;
        kill_because(turn, xasprintf("MPI has connected them to %s, which has failed; with -K0 "
                                     "they run on",
                                     exit->failed_peer));
        break;
    case DEADLINE_FAILURE_REPORT:
        if (exit->tasks_left > 0 && !exit_policy_is_doomed(exit) &&
            !is_set(exit, DEADLINE_EARLY_EXIT) && exit->result_of_warning == RESULT_OK)
            turn->actions.message = failures_report_first(exit->failures);
        break;
    case DEADLINE_LAST_WORDS:
        if (exit->tasks_left > 0)
            end_tasks(turn, SIGKILL, SIGNAL_ORDERED);
        break;
    case DEADLINE_KILL:
        end_tasks(turn, SIGKILL, SIGNAL_ORDERED);
        break;
    case DEADLINE_SLOW_KILL:
        if (event->text)
            turn->actions.message =
                xasprintf("still waiting for the killed tasks to end on %s; pxrun leaves them "
                          "after %u s (--node-timeout)",
                          event->text, exit->node_timeout);
        break;
    case DEADLINE_GIVE_UP:
        if (!event->text)
            break; /* the tasks are gone, and only a slow reader keeps their output */
        say(turn, xasprintf("the step has not ended on %s %u s after SIGKILL (--node-timeout), so "
                            "pxrun leaves it; the node, its agent or a file system is stuck",
                            event->text, exit->node_timeout));
        exit->output_lost = true;
        give_up(turn);
        break;
    case DEADLINE_JOB_LIVES_ON:
        go_on_after_warning(turn);
        break;
    case DEADLINE_COUNT:
        assert(false);
    }
}

static enum deadline next_deadline(const struct exit_policy *exit)
{
    enum deadline next = 0;
    for (enum deadline other = 1; other < DEADLINE_COUNT; other++)
        if (exit->deadlines[other] < exit->deadlines[next])
            next = other;
    return next;
}

struct exit_actions exit_policy_apply(struct exit_policy *exit, const struct exit_event *event)
{
    struct turn turn = {.exit = exit, .event = event};
    if (exit->state == EXIT_OVER)
        return turn.actions;

    switch (event->kind) {
    case EVENT_MUST_WAIT:
        if (exit->state == EXIT_WAITING && exit->policy.immediate)
            set_deadline(&turn, DEADLINE_IMMEDIATE, exit->policy.immediate_wait);
        break;
    case EVENT_LAUNCHED:
        exit->tasks_left += event->count;
        if (exit->state != EXIT_WAITING)
            break;
        advance(exit, EXIT_RUNNING);
        if (exit->policy.time_limit)
            set_deadline(&turn, DEADLINE_TIME_LIMIT, exit->policy.time_limit);
        break;
    case EVENT_JOINED:
        event->step->joined_mpi = true;
        check_early_exit(&turn, event->step);
        break;
    case EVENT_TASK_ENDED:
        take_task_end(&turn);
        break;
    case EVENT_UNWANTED:
        assert(exit->tasks_left >= event->count);
        exit->tasks_left -= event->count;
        break;
    case EVENT_RANK_LOST:
        note_early_exit(event->step,
                        (struct early_exit){event->rank, event->node, 0, MPI_JOINED, true});
        check_early_exit(&turn, event->step);
        break;
    case EVENT_RANK_ABSENT:
        note_early_exit(event->step,
                        (struct early_exit){event->rank, event->node, 0, MPI_UNUSED, false});
        check_early_exit(&turn, event->step);
        break;
    case EVENT_ABORT:
        take_abort(&turn);
        break;
    case EVENT_PEER_FAILED:
        take_peer_failure(&turn);
        break;
    case EVENT_OUTPUT_LOST:
        if (!exit->output_lost)
            say(&turn, xstrdup(event->text));
        exit->output_lost = true;
        break;
    case EVENT_FAULT:
        take_fault(&turn, xstrdup(event->text), event->status, RESULT_FAILED);
        break;
    case EVENT_NODE_LOST:
        take_lost_node(&turn, event);
        break;
    case EVENT_SHARE_LOST:
        exit->lost_share = true;
        break;
    case EVENT_ERROR_TAIL:
        if (!exit->has_left_at_warning)
            failures_take_tail(exit->failures, event->tail, event->step->parent_id != 0);
        break;
    case EVENT_HUNG:
        take_hang(&turn);
        break;
    case EVENT_SIGNALLED:
        if (signal_warns_of_end(event->signal.number))
            exit->signalled_at = event->now;
        take_signal(exit, &event->signal);
        break;
    case EVENT_END:
        exit->was_signalled = true;
        take_signal(exit, &event->signal);
        /* The job's end has told the tasks already. A second Ctrl-C still counts. */
        if (exit->result == RESULT_INTERRUPTED && event->signal.origin != SIGNAL_ORDERED)
            break;
        set_result(exit, RESULT_CANCELLED);
        end_tasks(&turn, event->signal.number, event->signal.origin);
        break;
    case EVENT_JOB_ENDING:
        take_job_ending(&turn);
        break;
    case EVENT_DEADLINE: {
        const enum deadline deadline = next_deadline(exit);
        if (exit->deadlines[deadline] <= event->now) {
            exit->deadlines[deadline] = INFINITY;
            meet_deadline(&turn, deadline);
        }
        break;
    }
    }
    return turn.actions;
}

struct exit_policy *exit_policy_create(const struct policy *policy, uint32_t node_timeout)
{
    struct exit_policy *exit = xcalloc(1, sizeof *exit);
    *exit = (struct exit_policy){.policy = *policy,
                                 .node_timeout = node_timeout,
                                 .verdict = NO_STATUS,
                                 .signalled_at = -INFINITY,
                                 .failures = failures_create()};
    clear_deadlines(exit);
    return exit;
}

void exit_policy_destroy(struct exit_policy *exit)
{
    if (!exit)
        return;
    failures_destroy(exit->failures);
    free(exit->failed_peer);
    free(exit->consequence);
    free(exit->first_message);
    free(exit);
}

double exit_policy_deadline(const struct exit_policy *exit)
{
    return exit->deadlines[next_deadline(exit)];
}

uint32_t exit_policy_awaited_parent(const struct exit_policy *exit)
{
    return exit->missed.joined_mpi ? 0 : exit->missed.parent_id;
}

enum exit_state exit_policy_state(const struct exit_policy *exit)
{
    return exit->state;
}

bool exit_policy_is_doomed(const struct exit_policy *exit)
{
    return exit->state > EXIT_RUNNING || is_set(exit, DEADLINE_LAST_WORDS) ||
           (is_set(exit, DEADLINE_EARLY_EXIT) && exit->missed.joined_mpi);
}

bool exit_policy_has_bound(const struct exit_policy *exit)
{
    return exit_policy_is_doomed(exit) || is_set(exit, DEADLINE_IMMEDIATE) ||
           is_set(exit, DEADLINE_TIME_LIMIT) || is_set(exit, DEADLINE_STRAGGLERS);
}

/* At the job's end the status stays the tasks' own, as under srun. */
static bool has_only_obeyed(const struct exit_policy *exit)
{
    return exit->ending_signal && exit->result != RESULT_INTERRUPTED &&
           exit->verdict == NO_STATUS && exit->highest_own == 0 && exit->highest_killed == 0 &&
           exit->tasks_left == 0 && !exit->output_lost;
}

static int final_status(const struct exit_policy *exit)
{
    if (exit->verdict != NO_STATUS && (exit->verdict != 0 || !exit->output_lost))
        return exit->verdict;
    if (exit->highest_own != 0)
        return exit->highest_own;
    if (exit->highest_killed != 0)
        return exit->highest_killed;
    if (exit->ending_signal && (exit->tasks_left > 0 || has_only_obeyed(exit)))
        return STATUS_SIGNALLED + exit->ending_signal;
    return exit->tasks_left > 0 || exit->output_lost ? STATUS_FAILED : 0;
}

struct exit_summary exit_policy_summarize(const struct exit_policy *exit)
{
    struct exit_summary summary = {.status = final_status(exit),
                                   .result = exit->result,
                                   .gave_up_waiting = exit->gave_up_waiting,
                                   .first_failure = exit->first_message};
    summary.only_lost_output = exit->output_lost && exit->result == RESULT_OK &&
                               !exit->has_failure && exit->tasks_left == 0;
    if (exit->result_of_warning != RESULT_OK && summary.result != RESULT_INTERRUPTED)
        summary.result = exit->result_of_warning;
    if (summary.result == RESULT_OK && summary.status != 0)
        summary.result = exit->outlived_node ? RESULT_LOST : RESULT_FAILED;
    if (summary.result == RESULT_FAILED && exit->lost_share)
        summary.result = RESULT_LOST;
    summary.was_signalled = exit->was_signalled || exit->result_of_warning != RESULT_OK ||
                            exit->result == RESULT_INTERRUPTED;
    summary.failed_node =
        exit->first_message ? exit->failed_node : failures_first_node(exit->failures);
    failures_summarize(exit->failures, exit->consequence, &summary.lines);
    if (exit->tasks_left > 0 && !exit->ending_signal)
        strings_adopt(&summary.lines,
                      xasprintf("%zu of its tasks %s", exit->tasks_left,
                                exit->outlived_node ? "were lost with their nodes" : "never ran"));
    if (has_only_obeyed(exit) && !exit->policy.in_list)
        strings_adopt(&summary.lines,
                      xasprintf("its tasks exited with 0, but had been told to end by signal %d, "
                                "so the status is %d",
                                exit->ending_signal, summary.status));
    summary.lead = exit->has_left_at_warning              ? "after Slurm's signal, "
                   : failures_are_several(exit->failures) ? "first failure: "
                                                          : "";
    if (!summary.first_failure && summary.lines.count > 0 && !exit->has_left_at_warning)
        summary.first_failure = summary.lines.items[0];
    return summary;
}
