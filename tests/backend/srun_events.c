/* The srun back end as a table: what happens to a step of two nodes, and what the back end does.
 * The linker puts the functions below in place of those that start processes and reach agents. */
#include "common/memory.h"
#include "common/runner.h"
#include "launcher/hub/backend/backend.h"
#include "launcher/hub/command.h"
#include "launcher/slurm/task_step.h"
#include "tests/tap.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static struct buffer deeds; /* each ends in a semicolon */

static struct runner {
    const struct runner_handlers *handlers;
    void *owner;
} last_runner;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
__typeof__(runner_start) __wrap_runner_start;
__typeof__(runner_stop) __wrap_runner_stop, __wrap_runner_abandon;
__typeof__(agents_send) __wrap_agents_send;
__typeof__(agents_facts) __wrap_agents_facts;
__typeof__(task_step_command) __wrap_task_step_command;

struct runner *__wrap_runner_start(struct ev_loop *loop, const struct runner_spec *spec,
                                   const struct runner_handlers *handlers, void *owner)
{
    (void)loop;
    buffer_printf(&deeds, "start %s;", spec->name);
    last_runner = (struct runner){handlers, owner};
    return &last_runner;
}

void __wrap_runner_stop(struct runner *runner)
{
    if (runner)
        buffer_printf(&deeds, "stop;");
}

void __wrap_runner_abandon(struct runner *runner)
{
    if (runner)
        buffer_printf(&deeds, "abandon;");
}

void __wrap_agents_send(struct agents *agents, const struct frame *frame)
{
    (void)agents;
    if (frame->type == STEP_UNCALLED)
        buffer_printf(&deeds, "uncalled %u;", frame->first);
}

const struct slurm_facts *__wrap_agents_facts(const struct agents *agents)
{
    static const struct slurm_facts facts;
    (void)agents;
    return &facts;
}

bool __wrap_task_step_command(const struct task_step *step, struct task_step_command *command,
                              struct error *error)
{
    (void)step, (void)error;
    strings_add(&command->argv, "program");
    return true;
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

enum happening_kind {
    NOTHING,
    LISTENS,
    CALLED,
    TASK_FAILS,
    DONE,
    SAYS,
    PRINTS,
    FLOODS,
    ENDS,
    CANCEL
};

struct happening {
    enum happening_kind kind;
    unsigned node;
    const char *text; /* for ENDS, NULL means success */
};

#define BOTH_LISTEN                                                                                \
    {LISTENS, 0, "/a"},                                                                            \
    {                                                                                              \
        LISTENS, 1, "/a"                                                                           \
    }
#define BOTH_RUN                                                                                   \
    BOTH_LISTEN, {CALLED, 0, NULL},                                                                \
    {                                                                                              \
        CALLED, 1, NULL                                                                            \
    }
#define BOTH_DONE                                                                                  \
    {DONE, 0, NULL},                                                                               \
    {                                                                                              \
        DONE, 1, NULL                                                                              \
    }
#define STARTED "start Slurm's srun;"

static const struct {
    const char *claim;
    struct happening happenings[10];
    const char *deeds;
} cases[] = {
    {"srun waits for every node to listen", {{LISTENS, 0, "/a"}}, ""},
    {"the last node is done only when srun has ended",
     {BOTH_RUN, BOTH_DONE, {ENDS, 0, NULL}},
     STARTED "vacated 1;done 1;"},
    {"an srun that fails after its tasks fails the step, which may then be signalled",
     {BOTH_RUN, BOTH_DONE, {ENDS, 0, "it failed"}, {CANCEL, 0, NULL}},
     STARTED "vacated 1;fault it failed, although the tasks had succeeded;done 1;"},
    {"a task's failure explains srun's",
     {BOTH_RUN, {TASK_FAILS, 0, NULL}, BOTH_DONE, {ENDS, 0, "it failed"}},
     STARTED "vacated 1;done 1;"},
    {"an srun that fails at once frees the nodes from their wait",
     {BOTH_LISTEN, {SAYS, 0, "srun: error: no step"}, {ENDS, 0, "it failed"}},
     STARTED "error srun: error: no step;uncalled 0;uncalled 1;"
             "fault it failed before the tasks had started;"},
    {"tasks that fail on one node free that node alone",
     {BOTH_LISTEN, {SAYS, 0, "srun: error: n2: task 1: Exited with exit code 1"}},
     STARTED "uncalled 1;abandon;"},
    {"an srun whose tasks never called is stopped, and then only its nodes are heard",
     {BOTH_LISTEN,
      BOTH_DONE,
      {SAYS, 0, "srun: forcing job termination"},
      {SAYS, 0, "error: plugin"}},
     STARTED "stop;vacated 1;error error: plugin;abandon;"},
    {"a cancel stops an srun that outlasts its tasks",
     {BOTH_RUN, BOTH_DONE, {CANCEL, 0, NULL}},
     STARTED "vacated 1;stop;abandon;"},
    {"Slurm's cancel is told if it gives no reason",
     {BOTH_RUN, {SAYS, 0, "srun: Job step aborted"}, {ENDS, 0, "it failed"}},
     STARTED "cancelled 0;error Slurm has cancelled the step;"},
    {"a reason that comes late is told instead",
     {BOTH_RUN,
      {SAYS, 0, "srun: Job step aborted"},
      {SAYS, 0, "*** STEP 1.2"},
      {ENDS, 0, "it failed"}},
     STARTED "error *** STEP 1.2;cancelled 0;"},
    {"a plugin's output is passed on, and srun's noise is not",
     {BOTH_RUN, {PRINTS, 0, "hello"}, {SAYS, 0, "srun: Force Terminated job 1"}, {ENDS, 0, NULL}},
     STARTED "output hello\n;"},
    {"too much output is lost output, once",
     {BOTH_RUN, {FLOODS, 0, NULL}, {PRINTS, 0, "more"}, {ENDS, 0, NULL}},
     STARTED "lost Slurm's plugins have printed too much;"},
    {"nodes that name different paths start no srun",
     {{LISTENS, 0, "/a"}, {LISTENS, 1, "/b"}},
     "fault srun needs one path on all nodes, but n2 has /b and another /a; is a /dev/shm "
     "read-only?;"},
};

static void say(int stream, char *line)
{
    last_runner.handlers->said(last_runner.owner, stream, line);
    free(line);
}

static void let_happen(struct step *step, const struct happening *what)
{
    struct step_node *node = &step->nodes[what->node];
    struct task_end failure = {.wait_status = 1};
    struct error error = {0};
    switch (what->kind) {
    case LISTENS:
        srun_backend.intercept(node, &(struct message){NODE_LISTENING, .text = {what->text}});
        break;
    case CALLED:
    case DONE:
        srun_backend.intercept(
            node, &(struct message){.type = what->kind == DONE ? NODE_DONE : NODE_CALLED});
        break;
    case TASK_FAILS:
        srun_backend.intercept(node, &(struct message){NODE_ENDS, .ends = {1, &failure}});
        break;
    case SAYS:
    case PRINTS:
        say(what->kind == SAYS ? STDERR_FILENO : STDOUT_FILENO, xstrdup(what->text));
        break;
    case FLOODS:
        say(STDOUT_FILENO, xasprintf("%*s", 17 << 20, ""));
        break;
    case ENDS:
        fail(&error, "%s", what->text ? what->text : "");
        last_runner.handlers->ended(last_runner.owner,
                                    &(struct runner_end){.error = what->text ? &error : NULL});
        break;
    case CANCEL:
        srun_backend.signal(step, &(struct signal_order){SIGKILL, true, SIGNAL_ORDERED});
        break;
    case NOTHING:
        break;
    }
}

static void list_events(struct hub *hub)
{
    static const char *const names[] = {"error",     "output",  "lost", "fault",
                                        "cancelled", "vacated", "done"};
    const struct backend_event *events = (const struct backend_event *)hub->backend_events.data;
    for (size_t i = 0; i < hub->backend_events.length / sizeof *events; i++) {
        if (!events[i].text)
            buffer_printf(&deeds, "%s %zu;", names[events[i].kind], events[i].node);
        else if (events[i].kind != BACKEND_NOTE || events[i].note == NOTE_ERROR)
            buffer_printf(&deeds, "%s %s;", names[events[i].kind], events[i].text);
        free(events[i].text);
    }
    buffer_free(&hub->backend_events);
}

static void run_case(struct hub *hub, size_t number)
{
    struct command command = {.exit = exit_policy_create(&(struct policy){0}, 0)};
    hwloc_bitmap_t none = must(hwloc_bitmap_alloc());
    const struct layout layout = {.claim = {none, none, 0}};
    struct step step = {.hub = hub, .command = &command, .state = STEP_IS_RUNNING, .info.id = 1};
    struct step_node nodes[] = {{.step = &step, .agent = 0, .layout = &layout},
                                {.step = &step, .agent = 1, .layout = &layout}};
    step.nodes = nodes;
    step.agents = (uint32_t[]){0, 1};
    step.plan = &(struct plan){.node_count = LENGTH_OF(nodes)};
    step.launch.program_count = 1;
    step.launch.programs = xcalloc(1, sizeof *step.launch.programs);
    strings_add(&step.launch.programs[0].argv, "x");

    srun_backend.launch(&step);
    for (size_t i = 0; i < LENGTH_OF(cases[number].happenings); i++) {
        let_happen(&step, &cases[number].happenings[i]);
        list_events(hub);
    }
    srun_backend.end(&step);
    tap_same_text(buffer_text(&deeds), cases[number].deeds, "%s", cases[number].claim);
    buffer_free(&deeds);
    launch_free(&step.launch);
    hwloc_bitmap_free(none);
    exit_policy_destroy(command.exit);
}

int main(void)
{
    static struct node nodes[] = {{.name = "n1"}, {.name = "n2"}};
    static struct allocation allocation = {.node_count = LENGTH_OF(nodes), .nodes = nodes};
    static struct hub hub = {.allocation = &allocation, .job.id = "1"};
    hub.loop = ev_loop_new(EVFLAG_NOENV);
    hub.steps = steps_create();
    for (size_t i = 0; i < LENGTH_OF(cases); i++)
        run_case(&hub, i);
    return tap_done();
}
