/* The back end in which srun carries out the plan. The agents' step servers run the step as usual,
 * with its input, output, signals and MPI. They only leave the forking to a helper for each task,
 * which srun starts, so that the ranks are in Slurm's step. docs/backends.md has the picture.
 *
 *  1. The step servers are launched, and each says NODE_LISTENING. Meanwhile --bcast copies.
 *  2. srun is started. Each server says NODE_CALLED when its helpers have come, and starts its
 * tasks.
 *  3. The servers hang up on their helpers and say NODE_DONE, and srun ends. The last NODE_DONE is
 *     kept from the hub until then, so that the plugins have finished when pxrun returns. */
#include "common/memory.h"
#include "common/process.h"
#include "launcher/hub/agents/agents.h"
#include "launcher/hub/backend/backend.h"
#include "launcher/hub/backend/runner.h"
#include "launcher/hub/command.h"
#include "launcher/hub/lifecycle.h"
#include "launcher/slurm/agents_step.h"
#include "launcher/slurm/broadcast.h"
#include "launcher/slurm/command.h"
#include "launcher/slurm/task_step.h"

#include <inttypes.h>
#include <signal.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>

static const double SECONDS_BEFORE_NOTE = 30;

/* What srun prints has no back-pressure. */
enum { MOST_PRINTED = 16 << 20 };

struct srun_step {
    struct step *step;
    bool serves_cray_pmi;
    struct runner *sbcast, *srun; /* while they run */
    struct task_step_command command;
    char *input;                    /* as the first node to listen has named it */
    bool *has_called;               /* by node */
    size_t listening, called, done; /* counts of nodes */
    struct step_node *last_node;    /* whose NODE_DONE is kept back */
    bool a_task_failed;
    bool is_cancelled, has_told_why; /* by Slurm */
    size_t printed;
    ev_timer note;
};

static bool all_have_called(const struct srun_step *run)
{
    return run->called == run->step->plan->node_count;
}

static void on_note_due(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    const struct srun_step *run = timer->data;
    const struct step *step = run->step;
    const char *ending = "; Ctrl-C or pxrun --cancel ends the wait";
    if (run->sbcast) {
        command_note(step->command, NOTE_WAITING, "--bcast is still copying the program%s", ending);
    } else if (run->last_node) {
        command_note(step->command, NOTE_WAITING,
                     "the tasks have ended, but Slurm's step has not yet%s", ending);
    } else if (run->srun && !all_have_called(run)) {
        size_t first = 0;
        while (run->has_called[first])
            first++;
        command_note(step->command, NOTE_WAITING, "srun has yet to start the tasks on %s%s%s",
                     step_node_name(&step->nodes[first]),
                     run->called + 1 < step->plan->node_count ? " and other nodes" : "", ending);
    }
}

static void note_if_slow(struct srun_step *run)
{
    ev_timer_stop(run->step->hub->loop, &run->note);
    ev_timer_set(&run->note, SECONDS_BEFORE_NOTE, 0);
    ev_timer_start(run->step->hub->loop, &run->note);
}

/* Only the node can tell whether it was called: its word may still be on the way. */
static void give_up_on_calls(const struct srun_step *run, size_t node)
{
    if (!run->has_called[node] && !run->step->nodes[node].done)
        step_node_send(&run->step->nodes[node], &(struct message){.type = STEP_UNCALLED});
}

/* Returns whether the line was about failed tasks. Of ranks, pxrun gives its own account. */
static bool take_failed_tasks(const struct srun_step *run, const char *line)
{
    const struct step *step = run->step;
    struct strings names = {0};
    task_step_failed_nodes(line, &names);
    for (size_t i = 0; i < names.count && !all_have_called(run); i++)
        for (size_t node = 0; node < step->plan->node_count; node++)
            if (strcmp(step_node_name(&step->nodes[node]), names.items[i]) == 0)
                give_up_on_calls(run, node);
    const bool named_any = names.count > 0;
    strings_free(&names);
    return named_any;
}

/* What a TaskProlog or a plugin prints for a task. */
static void pass_output(struct command *command, const char *line)
{
    char *text = xasprintf("%s\n", line);
    const struct output_chunk chunk = {STREAM_OUTPUT, {text, strlen(text)}};
    command_tell(command, &(struct message){TELL_OUTPUT, .output = chunk});
    if (command->connection)
        command->unwritten += chunk.data.length;
    free(text);
}

static void on_said(void *owner, enum stream stream, const char *line)
{
    struct srun_step *run = owner;
    struct command *command = run->step->command;
    /* How it takes being stopped is no news. But why a task failed may come after that it did. */
    if (runner_is_stopped(run->sbcast) ||
        (runner_is_stopped(run->srun) && !task_step_is_error_of_node(line)))
        return;
    const enum srun_news news = stream == STREAM_ERROR ? agents_step_read(line) : SRUN_SAYS_NOTHING;
    if (news == SRUN_ABORTED) {
        run->is_cancelled = true; /* told at srun's end, unless a reason has come by then */
        return;
    }
    run->has_told_why |= news == SRUN_CANCELLED;
    if (stream == STREAM_ERROR && (take_failed_tasks(run, line) || task_step_is_noise(line)))
        return;
    if (run->printed > MOST_PRINTED)
        return;
    run->printed += strlen(line) + 1;
    if (run->printed > MOST_PRINTED) {
        command_apply(command, (struct exit_event){.kind = EVENT_OUTPUT_LOST,
                                                   .step = &run->step->exit,
                                                   .text = "Slurm's plugins have printed too much",
                                                   .status = STATUS_FAILED});
    } else if (stream == STREAM_OUTPUT) {
        pass_output(command, line);
    } else {
        const bool is_grave =
            news == SRUN_ERROR || news == SRUN_CANCELLED || news == SRUN_TASK_FAILED;
        command_note(command, is_grave ? NOTE_ERROR : NOTE_REMARK, "%s", line);
    }
}

static void fail_with_end(const struct srun_step *run, const char *what, int wait_status,
                          const char *when)
{
    struct command *command = run->step->command;
    if (exit_policy_is_doomed(command->exit))
        return;
    struct error error;
    char *how = describe_end(wait_status);
    fail(&error, "%s %s%s", what, how, when);
    free(how);
    command_fail(command, &error);
}

static void on_srun_ended(void *owner, int wait_status)
{
    struct srun_step *run = owner;
    run->srun = NULL;
    /* Only the first node gives the reason, and not if its tasks are gone before it hears. */
    if (run->is_cancelled && !run->has_told_why)
        command_note(run->step->command, NOTE_ERROR, "Slurm has cancelled the step");
    if (run->called == 0 && wait_status != 0)
        fail_with_end(run, "Slurm's srun", wait_status, " before the tasks had started");
    else if (run->last_node && wait_status != 0 && !run->a_task_failed)
        fail_with_end(run, "Slurm's srun", wait_status, ", although the tasks had succeeded");
    for (size_t node = 0; node < run->step->plan->node_count; node++)
        give_up_on_calls(run, node);
    if (run->last_node)
        lifecycle_finish_node(run->last_node);
}

static struct runner *start_command(struct srun_step *run, const struct strings *argv,
                                    const struct runner_handlers *handlers)
{
    const struct step *step = run->step;
    struct buffer line = {0};
    for (size_t i = 0; i < argv->count; i++)
        buffer_printf(&line, " %s", argv->items[i]);
    command_note(step->command, NOTE_STAGE, "running%s", buffer_text(&line));
    buffer_free(&line);

    const struct runner_command command = {argv, &step->launch.helpers.environment,
                                           step->launch.programs[0].directory};
    struct error error;
    struct runner *runner = runner_start(step->hub->loop, &command, handlers, run, &error);
    if (!runner)
        command_fail(step->command, &error);
    return runner;
}

static void start_srun_if_due(struct srun_step *run)
{
    static const struct runner_handlers handlers = {on_said, on_srun_ended};
    const struct step *step = run->step;
    const struct submission *submission = &step->command->submission;
    if (run->listening < step->plan->node_count || run->sbcast || run->done > 0 ||
        exit_policy_is_doomed(step->command->exit))
        return;
    const struct task_step wanted = {.facts = agents_facts(step->hub->agents),
                                     .plan = step->plan,
                                     .launch = &step->launch,
                                     .request = &submission->backend,
                                     .name = submission->label,
                                     .input = run->input,
                                     .serves_cray_pmi = run->serves_cray_pmi};
    struct error error;
    if (task_step_command(&wanted, &run->command, &error))
        run->srun = start_command(run, &run->command.argv, &handlers);
    else
        command_fail(step->command, &error);
    note_if_slow(run);
}

static void on_sbcast_ended(void *owner, int wait_status)
{
    struct srun_step *run = owner;
    run->sbcast = NULL;
    if (wait_status != 0)
        fail_with_end(run, "--bcast: Slurm's sbcast", wait_status, "");
    start_srun_if_due(run);
}

/* Slurm runs the site's TaskProlog and TaskEpilog for the helpers, and serves Cray's PMI. */
static void adapt_launch(struct srun_step *run)
{
    struct step *step = run->step;
    struct launch *launch = &step->launch;
    free(launch->site.task_prolog);
    free(launch->site.task_epilog);
    launch->site.task_prolog = launch->site.task_epilog = NULL;
    run->serves_cray_pmi = launch->pals;
    launch->offer_mpi &= !launch->pals;
    launch->pals = false;

    uint64_t random;
    randombytes_buf(&random, sizeof random);
    struct helper_setup *helpers = &launch->helpers;
    schema_free(&helper_setup_schema, helpers);
    helpers->name = xasprintf(PACKAGE "-%016" PRIx64, random);
    helpers->relay_signals =
        !task_step_signals_descendants(&agents_facts(step->hub->agents)->config);
    task_step_environment(step->hub->job.id, &launch->programs[0],
                          &step->command->submission.backend, &helpers->environment);
}

static void launch(struct step *step)
{
    static const struct runner_handlers handlers = {on_said, on_sbcast_ended};
    struct srun_step *run = xcalloc(1, sizeof *run);
    run->step = step;
    run->has_called = xcalloc(step->plan->node_count, sizeof *run->has_called);
    ev_init(&run->note, on_note_due);
    run->note.data = run;
    step->backend_state = run;
    adapt_launch(run);

    const struct broadcast *broadcast = &step->command->submission.backend.broadcast;
    struct strings sbcast = {0};
    if (broadcast->source && !step_is_spawned(step))
        broadcast_plan(broadcast, &agents_facts(step->hub->agents)->config, step->hub->job.id,
                       step_number(step), &step->launch, &sbcast);
    agents_backend.launch(step);
    if (sbcast.count > 0) {
        run->sbcast = start_command(run, &sbcast, &handlers);
        note_if_slow(run);
    }
    strings_free(&sbcast);
}

static void send_signal(struct step *step, const struct signal_order *order)
{
    const struct srun_step *run = step->backend_state;
    agents_backend.signal(step, order);
    if (run->last_node && order->ends_step)
        runner_stop(run->srun);
}

static void send_message(struct step *step, const uint32_t agents[], size_t count,
                         const struct message *message)
{
    agents_backend.send(step, agents, count, message);
}

static void take_listening(struct srun_step *run, const struct step_node *node, const char *input)
{
    if (!run->input)
        run->input = xstrdup(input);
    if (strcmp(input, run->input) != 0) {
        struct error error;
        fail(&error,
             "srun needs one path on all nodes, but %s has %s and another %s; is a /dev/shm "
             "read-only?",
             step_node_name(node), input, run->input);
        command_fail(run->step->command, &error);
    }
    run->listening++;
    start_srun_if_due(run);
}

/* Returns whether to keep it back. srun would wait for ever for a node that was lost. */
static bool take_done(struct srun_step *run, struct step_node *node)
{
    if (++run->done < run->step->plan->node_count || !run->srun)
        return false;
    if (!all_have_called(run))
        runner_stop(run->srun);
    run->last_node = node;
    lifecycle_vacate_node(node);
    note_if_slow(run);
    return true;
}

static bool intercept(struct step_node *node, const struct message *message)
{
    struct srun_step *run = node->step->backend_state;
    switch (message->type) {
    case NODE_LISTENING:
        take_listening(run, node, message->text.text);
        return true;
    case NODE_CALLED:
        run->has_called[node - node->step->nodes] = true;
        run->called++;
        return true;
    case NODE_ENDS:
        for (size_t i = 0; i < message->ends.count; i++)
            run->a_task_failed |= message->ends.ends[i].wait_status != 0;
        return false;
    case NODE_DONE:
        return take_done(run, node);
    default:
        return false;
    }
}

static void end(struct step *step)
{
    struct srun_step *run = step->backend_state;
    agents_backend.end(step);
    runner_abandon(run->sbcast);
    runner_abandon(run->srun);
    ev_timer_stop(step->hub->loop, &run->note);
    task_step_command_free(&run->command);
    free(run->input);
    free(run->has_called);
    free(run);
    step->backend_state = NULL;
}

const struct backend srun_backend = {.name = SLURM_SRUN,
                                     .launch = launch,
                                     .signal = send_signal,
                                     .send = send_message,
                                     .intercept = intercept,
                                     .end = end};
