/* What signals mean on a node, as a table of stories. No process is started.
 *
 * An outcome lists what the policy did, each with its time. Deadlines are met as the clock passes
 * them. */
#include "pmix_server/step/signal_policy.h"
#include "tests/tap.h"

#include <math.h>
#include <signal.h>
#include <stdlib.h>

enum { KILL_WAIT = 30, MAX_EVENTS = 6 };

// clang-format off
#define AGENT(seconds, signal) {SIGNAL_AT_AGENT, seconds, {.number = (signal)}, true}
#define SERVER(seconds, signal) {SIGNAL_AT_SERVER, seconds, {.number = (signal)}, true}
#define ENDS(seconds, signal, origin) {SIGNAL_BY_ORDER, seconds, {signal, true, origin}, true}
#define PASSES(seconds, signal, origin) {SIGNAL_BY_ORDER, seconds, {signal, false, origin}, true}
// clang-format on

static const struct signal_story {
    const char *claim;
    struct signal_event events[MAX_EVENTS];
    const char *outcome;
    bool is_without_slurm;
} stories[] = {
    {"pxrun's own order is obeyed at once",
     {ENDS(1, SIGTERM, SIGNAL_ORDERED)},
     .outcome = "1:ending 1:groups-TERM"},
    {"a user's SIGTERM waits a moment for Slurm's",
     {ENDS(1, SIGTERM, SIGNAL_RELAYED)},
     .outcome = "1.3:ending 1.3:groups-TERM"},
    {"but not where there is no Slurm",
     {ENDS(1, SIGTERM, SIGNAL_RELAYED)},
     "1:ending 1:groups-TERM",
     true},
    {"nor before the tasks exist",
     {{SIGNAL_BY_ORDER, 1, {SIGTERM, true, SIGNAL_RELAYED}, false}},
     .outcome = "1:ending 1:groups-TERM"},
    {"a user's SIGUSR1 does not wait",
     {PASSES(1, SIGUSR1, SIGNAL_RELAYED)},
     .outcome = "1:groups-USR1"},
    {"what only the agent got goes to the tasks' own processes",
     {AGENT(1, SIGUSR1)},
     .outcome = "1.2:tasks-USR1"},
    {"what the server got, the tasks have had",
     {SERVER(1, SIGUSR1), AGENT(1, SIGUSR1)},
     .outcome = ""},
    {"in either order", {AGENT(1, SIGUSR1), SERVER(1.1, SIGUSR1)}, .outcome = ""},
    {"a signal that came to the client too is sent once",
     {PASSES(1, SIGUSR1, SIGNAL_RELAYED_FROM_SLURM), AGENT(2, SIGUSR1)},
     .outcome = "2.5:tasks-USR1"},
    {"one that came to the client alone is sent",
     {PASSES(1, SIGUSR1, SIGNAL_RELAYED_FROM_SLURM)},
     .outcome = "2.5:groups-USR1"},
    {"two that are seconds apart are two",
     {AGENT(1, SIGUSR1), PASSES(5, SIGUSR1, SIGNAL_RELAYED_FROM_SLURM)},
     .outcome = "1.2:tasks-USR1 6.5:groups-USR1"},
    {"SIGTERM alone is not the job's end, and the client's still ends the step",
     {SERVER(1, SIGTERM), ENDS(1, SIGTERM, SIGNAL_RELAYED_FROM_SLURM)},
     .outcome = "2.5:ending"},
    {"with SIGCONT it is, and the client's order is dropped",
     {SERVER(1, SIGTERM), SERVER(1, SIGCONT), ENDS(1, SIGTERM, SIGNAL_RELAYED_FROM_SLURM)},
     .outcome = "1:job-ends"},
    {"a client that dies with the job leaves the tasks all of KillWait",
     {ENDS(1, SIGKILL, SIGNAL_RELAYED), SERVER(2, SIGCONT), SERVER(2, SIGTERM)},
     .outcome = "2:job-ends 37:kill"},
    {"one that dies alone does not", {ENDS(1, SIGKILL, SIGNAL_RELAYED)}, .outcome = "2.5:kill"},
    {"a kill that is ordered does not overtake what is held",
     {ENDS(1, SIGTERM, SIGNAL_RELAYED), ENDS(1.1, SIGKILL, SIGNAL_ORDERED)},
     .outcome = "1.1:ending 1.1:groups-TERM 1.1:kill"},
    {"tasks that Ctrl-Z has stopped are woken to save their work",
     {PASSES(1, SIGSTOP, SIGNAL_ORDERED), ENDS(2, SIGTERM, SIGNAL_ORDERED)},
     .outcome = "1:groups-STOP 2:ending 2:groups-TERM 2:groups-CONT"},
    {"at the job's end, tasks that have not started never do",
     {{SIGNAL_AT_SERVER, 1, {.number = SIGCONT}, false},
      {SIGNAL_AT_SERVER, 1, {.number = SIGTERM}, false}},
     .outcome = "1:job-ends 1:ending"},
};

static void apply(struct signal_policy *policy, const struct signal_event *event,
                  struct buffer *outcome)
{
    static const char *const kinds[] = {[SIGNAL_GROUPS] = "groups-",
                                        [SIGNAL_TASKS] = "tasks-",
                                        [SIGNAL_ASKS_END] = "ending",
                                        [SIGNAL_FORCES_END] = "kill",
                                        [SIGNAL_ENDS_JOB] = "job-ends"};
    static const char *const signals[NSIG] = {
        [0] = "", [SIGTERM] = "TERM", [SIGUSR1] = "USR1", [SIGSTOP] = "STOP", [SIGCONT] = "CONT"};
    signal_policy_apply(policy, event);
    for (struct signal_action action; signal_policy_next_action(policy, &action);)
        buffer_printf(outcome, "%s%g:%s%s", outcome->length ? " " : "", event->now,
                      kinds[action.kind], signals[action.number]);
}

static void pass_time(struct signal_policy *policy, double until, struct buffer *outcome)
{
    for (double due; (due = signal_policy_deadline(policy)) < until;)
        apply(policy, &(struct signal_event){.way = SIGNAL_DEADLINE, .now = due}, outcome);
}

int main(void)
{
    for (size_t i = 0; i < LENGTH_OF(stories); i++) {
        const struct signal_story *story = &stories[i];
        struct signal_policy *policy = signal_policy_create(!story->is_without_slurm, KILL_WAIT);
        struct buffer outcome = {0};
        for (size_t k = 0; k < MAX_EVENTS && story->events[k].now > 0; k++) {
            pass_time(policy, story->events[k].now, &outcome);
            apply(policy, &story->events[k], &outcome);
        }
        pass_time(policy, INFINITY, &outcome);
        tap_same_text(buffer_text(&outcome), story->outcome, "%s", story->claim);
        buffer_free(&outcome);
        signal_policy_destroy(policy);
    }
    return tap_done();
}
