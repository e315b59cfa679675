/* The back end in which srun carries out the plan. The agents' step servers run the step as usual,
 * with its input, output, signals and MPI. They only leave the forking to a helper for each task,
 * which srun starts, so that the ranks are in Slurm's step. docs/backends.md has the picture.
 *
 *  1. The step servers are launched, and each says NODE_LISTENING.
 *  2. srun is started. Each server says NODE_CALLED when its helpers have come, and starts its
 *     tasks.
 *  3. The servers hang up on their helpers and say NODE_DONE, and srun ends. The last NODE_DONE is
 *     kept from the hub until then, so that the plugins have finished when pxrun returns. */
#include "common/memory.h"
#include "common/process.h"
#include "common/runner.h"
#include "launcher/hub/agents/agents.h"
#include "launcher/hub/backend/backend.h"
#include "launcher/hub/command.h"
#include "launcher/slurm/executables.h"
#include "launcher/slurm/srun_words.h"
#include "launcher/slurm/task_step.h"

#include <fcntl.h>
#include <inttypes.h>
#include <signal.h>
#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static const double SECONDS_BEFORE_NOTE = 30;

/* What srun prints has no back-pressure. */
enum { MOST_PRINTED = 16 << 20 };

struct srun_step {
    struct step *step;
    bool serves_cray_pmi;
    struct runner *srun; /* while it runs */
    struct task_step_command command;
    char *input;                    /* as the first node to listen has named it */
    bool *has_called;               /* by node */
    size_t listening, called, done; /* counts of nodes */
    struct step_node *last_node;    /* whose NODE_DONE is kept back */
    bool a_task_failed, has_failed, has_stopped_srun;
    struct srun_words words;
    size_t printed;
    ev_timer note;
};

static bool all_have_called(const struct srun_step *run)
{
    return run->called == run->step->plan->node_count;
}

/* These two take over the text. */
static void queue_note(const struct srun_step *run, enum note_kind kind, char *text)
{
    backend_queue(run->step, (struct backend_event){BACKEND_NOTE, .note = kind, .text = text});
}

static void queue_fault(struct srun_step *run, char *text)
{
    run->has_failed = true;
    backend_queue(run->step, (struct backend_event){BACKEND_FAULT, .text = text});
}

static void queue_for_node(const struct step_node *node, enum backend_event_kind kind)
{
    backend_queue(node->step,
                  (struct backend_event){kind, .node = (size_t)(node - node->step->nodes)});
}

static void on_note_due(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    const struct srun_step *run = timer->data;
    const struct step *step = run->step;
    struct buffer text = {0};
    if (run->last_node) {
        buffer_printf(&text, "the tasks have ended, but Slurm's step has not yet");
    } else if (run->srun && !all_have_called(run)) {
        size_t first = 0;
        while (run->has_called[first])
            first++;
        buffer_printf(&text, "srun has yet to start the tasks on %s%s",
                      step_node_name(&step->nodes[first]),
                      run->called + 1 < step->plan->node_count ? " and other nodes" : "");
    } else {
        return;
    }
    buffer_printf(&text, "; Ctrl-C or pxrun --cancel ends the wait");
    queue_note(run, NOTE_WAITING, buffer_take(&text));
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

static void take_failed_tasks(const struct srun_step *run, const struct strings *names)
{
    const struct step *step = run->step;
    for (size_t i = 0; i < names->count && !all_have_called(run); i++)
        for (size_t node = 0; node < step->plan->node_count; node++)
            if (strcmp(step_node_name(&step->nodes[node]), names->items[i]) == 0)
                give_up_on_calls(run, node);
}

/* Standard output is what a TaskProlog or a plugin prints for a task. */
static void pass_on(struct srun_step *run, int stream, enum srun_news news, const char *line)
{
    if (run->printed > MOST_PRINTED)
        return;
    run->printed += strlen(line) + 1;
    const bool is_grave = news != SRUN_REMARK && news != SRUN_QUEUED && news != SRUN_UNQUEUED;
    if (run->printed > MOST_PRINTED)
        backend_queue(run->step, (struct backend_event){
                                     BACKEND_OUTPUT_LOST,
                                     .text = xstrdup("Slurm's plugins have printed too much")});
    else if (stream == STDOUT_FILENO)
        backend_queue(run->step,
                      (struct backend_event){BACKEND_OUTPUT, .text = xasprintf("%s\n", line)});
    else
        queue_note(run, is_grave ? NOTE_ERROR : NOTE_REMARK, xstrdup(line));
}

static void on_said(void *owner, int stream, char *line)
{
    struct srun_step *run = owner;
    struct strings failed = {0};
    struct srun_words words = run->words;
    const enum srun_news news =
        stream == STDERR_FILENO ? srun_words_take(&words, line, &failed) : SRUN_REMARK;
    /* How it takes being stopped is no news. But why a task failed may come after that it did. */
    if (!run->has_stopped_srun || news == SRUN_ERROR_OF_NODE) {
        run->words = words;
        take_failed_tasks(run, &failed);
        /* Of ranks and nodes, pxrun gives its own account. */
        if (failed.count == 0 && news != SRUN_NOISE && news != SRUN_ABORTED)
            pass_on(run, stream, news, line);
    }
    strings_free(&failed);
}

static void on_srun_ended(void *owner, const struct runner_end *end)
{
    struct srun_step *run = owner;
    run->srun = NULL;
    if (run->words.is_cancelled && !run->has_stopped_srun)
        queue_for_node(run->step->nodes, BACKEND_CANCELLED);
    /* Only the first node gives the reason, and not if its tasks are gone before it hears. */
    if (run->words.is_cancelled && !run->words.has_told_why)
        queue_note(run, NOTE_ERROR, xstrdup("Slurm has cancelled the step"));
    if (end->error && run->called == 0)
        queue_fault(run, xasprintf("%s before the tasks had started", end->error->text));
    else if (end->error && run->last_node && !run->a_task_failed)
        queue_fault(run, xasprintf("%s, although the tasks had succeeded", end->error->text));
    for (size_t node = 0; node < run->step->plan->node_count; node++)
        give_up_on_calls(run, node);
    if (run->last_node)
        queue_for_node(run->last_node, BACKEND_NODE_DONE);
}

/* srun passes on the end of its input, which crashes slurmstepd where the tasks read files instead
 * (22.05 to 26.05). A pipe that is open both ways never ends, even if the hub does. Under
 * LaunchParameters=test_exec, srun also takes this file for the program, and wants it executable.
 */
static int open_endless_input(void)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return -1;
    fchmod(ends[0], S_IRWXU);
    char *path = xasprintf("/proc/self/fd/%d", ends[0]);
    const int fd = open(path, O_RDWR | O_CLOEXEC);
    free(path);
    close(ends[0]);
    close(ends[1]);
    return fd;
}

static void start_srun(struct srun_step *run)
{
    static const struct runner_handlers handlers = {on_said, on_srun_ended};
    const struct strings *argv = &run->command.argv;
    const struct step *step = run->step;
    struct buffer line = {0};
    buffer_printf(&line, "running");
    for (size_t i = 0; i < argv->count; i++)
        buffer_printf(&line, " %s", argv->items[i]);
    queue_note(run, NOTE_STAGE, buffer_take(&line));
    note_if_slow(run);

    struct runner_spec spec = {.argv = argv->items,
                               .name = "Slurm's srun",
                               .environment = step->launch.helpers.environment.items,
                               .directory = step->launch.programs[0].directory,
                               .fds = {open_endless_input()}};
    run->srun = runner_start(step->hub->loop, &spec, &handlers, run);
    close_once(&spec.fds[STDIN_FILENO]);
}

static void start_srun_if_due(struct srun_step *run)
{
    const struct step *step = run->step;
    const struct submission *submission = &step->command->submission;
    if (run->listening < step->plan->node_count || run->done > 0 || run->has_failed ||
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
        start_srun(run);
    else
        queue_fault(run, xstrdup(error.text));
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
    struct srun_step *run = xcalloc(1, sizeof *run);
    run->step = step;
    run->has_called = xcalloc(step->plan->node_count, sizeof *run->has_called);
    ev_init(&run->note, on_note_due);
    run->note.data = run;
    step->backend_state = run;
    adapt_launch(run);
    agents_backend.launch(step);
}

static void stop_srun(struct srun_step *run)
{
    run->has_stopped_srun = true;
    runner_stop(run->srun);
}

static void send_signal(struct step *step, const struct signal_order *order)
{
    struct srun_step *run = step->backend_state;
    agents_backend.signal(step, order);
    if (run->last_node && order->ends_step)
        stop_srun(run);
}

static void take_listening(struct srun_step *run, const struct step_node *node, const char *input)
{
    if (!run->input)
        run->input = xstrdup(input);
    if (strcmp(input, run->input) != 0)
        queue_fault(run, xasprintf("srun needs one path on all nodes, but %s has %s and another "
                                   "%s; is a /dev/shm read-only?",
                                   step_node_name(node), input, run->input));
    run->listening++;
    start_srun_if_due(run);
}

/* Returns whether to keep it back. srun would wait for ever for a node that was lost. */
static bool take_done(struct srun_step *run, struct step_node *node)
{
    if (++run->done < run->step->plan->node_count || !run->srun)
        return false;
    if (!all_have_called(run))
        stop_srun(run);
    run->last_node = node;
    queue_for_node(node, BACKEND_NODE_VACATED);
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
                                     .intercept = intercept,
                                     .end = end};
