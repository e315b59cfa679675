#include "launcher/client/scripts.h"

#include "common/environment.h"
#include "common/memory.h"
#include "common/runner.h"
#include "launcher/slurm/variables.h"

#include <inttypes.h>
#include <stdlib.h>
#include <unistd.h>

enum { SECONDS_BEFORE_NOTE = 30 };
enum client_script { CLIENT_PROLOG, CLIENT_EPILOG, CLIENT_SCRIPT_COUNT };

struct scripts {
    struct ev_loop *loop;
    struct printer *printer;
    void (*ended)(void *owner, const char *failure);
    void *owner;
    struct {
        char *path; /* "" for none */
        bool is_users;
    } by_kind[CLIENT_SCRIPT_COUNT];
    struct strings command, environment;
    struct strings broadcast; /* it runs before the prolog */
    ev_timer slow_broadcast;
    enum client_script latest;
    struct runner *runner; /* NULL unless one is running */
};

static void set_number(struct strings *environment, const char *name, uint64_t number)
{
    char *value = xasprintf("%" PRIu64, number);
    environment_set(environment, name, value);
    free(value);
}

static void describe_step(struct strings *environment, const struct placed_step *step)
{
    strings_add_all(environment, environ);
    set_number(environment, "SLURM_STEP_ID", step->number);
    set_number(environment, "SLURM_STEPID", step->number);
    set_number(environment, "SLURM_NTASKS", step->map.task_count);
    set_number(environment, "SLURM_NPROCS", step->map.task_count);
    set_number(environment, "SLURM_STEP_NUM_TASKS", step->map.task_count);
    set_number(environment, "SLURM_NNODES", step->map.node_count);
    set_number(environment, "SLURM_STEP_NUM_NODES", step->map.node_count);
    environment_set(environment, "SLURM_STEP_NODELIST", step->node_list);
}

static void on_slow_broadcast(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    const struct scripts *scripts = timer->data;
    printer_note(scripts->printer, NOTE_WAITING,
                 "--bcast is still copying the program; Ctrl-C ends the wait");
}

struct scripts *scripts_create(struct ev_loop *loop, const struct placed_step *step,
                               const struct options *options, struct printer *printer,
                               void (*ended)(void *owner, const char *failure), void *owner)
{
    if (!*step->prolog && !*step->epilog && step->broadcast.count == 0)
        return NULL;
    struct scripts *scripts = xcalloc(1, sizeof *scripts);
    *scripts = (struct scripts){
        .loop = loop,
        .printer = printer,
        .ended = ended,
        .owner = owner,
        .by_kind = {[CLIENT_PROLOG] = {xstrdup(step->prolog), options->prolog != NULL},
                    [CLIENT_EPILOG] = {xstrdup(step->epilog), options->epilog != NULL}}};
    describe_step(&scripts->environment, step);
    strings_add_all(&scripts->broadcast, step->broadcast.items);
    ev_timer_init(&scripts->slow_broadcast, on_slow_broadcast, SECONDS_BEFORE_NOTE, 0);
    scripts->slow_broadcast.data = scripts;
    return scripts;
}

void scripts_destroy(struct scripts *scripts)
{
    if (!scripts)
        return;
    runner_forget(scripts->runner, 0);
    ev_timer_stop(scripts->loop, &scripts->slow_broadcast);
    strings_free(&scripts->broadcast);
    for (size_t i = 0; i < CLIENT_SCRIPT_COUNT; i++)
        free(scripts->by_kind[i].path);
    strings_free(&scripts->command);
    strings_free(&scripts->environment);
    free(scripts);
}

static void on_ended(void *owner, const struct runner_end *end)
{
    struct scripts *scripts = owner;
    const bool is_users = scripts->by_kind[scripts->latest].is_users;
    scripts->runner = NULL;
    if (end->error)
        printer_note(scripts->printer, is_users ? NOTE_ERROR : NOTE_REMARK, "%s", end->error->text);
    scripts->ended(scripts->owner, end->error && is_users ? "its prolog failed" : NULL);
}

static bool start(struct scripts *scripts, enum client_script kind)
{
    static const struct runner_handlers handlers = {.ended = on_ended};
    static const char *const options[] = {"--prolog", "--epilog"};
    static const char *const parameters[] = {"the site's SrunProlog", "the site's SrunEpilog"};
    const char *path = scripts->by_kind[kind].path;
    if (!*path)
        return false;
    runner_forget(scripts->runner, SIGTERM); /* a prolog whose step is over without it */
    scripts->latest = kind;

    struct strings argv = {0};
    strings_add(&argv, path);
    strings_add_all(&argv, scripts->command.items);
    char *name =
        xasprintf("%s=%s", (scripts->by_kind[kind].is_users ? options : parameters)[kind], path);
    const struct runner_spec spec = {.argv = argv.items,
                                     .name = name,
                                     .environment = scripts->environment.items,
                                     .fds = {0, STDOUT_FILENO, STDERR_FILENO}};
    scripts->runner = runner_start(scripts->loop, &spec, &handlers, scripts);
    free(name);
    strings_free(&argv);
    return true;
}

static void on_broadcast_ended(void *owner, const struct runner_end *end)
{
    struct scripts *scripts = owner;
    scripts->runner = NULL;
    ev_timer_stop(scripts->loop, &scripts->slow_broadcast);
    if (end->error)
        printer_note(scripts->printer, NOTE_ERROR, "%s", end->error->text);
    if (end->error || !start(scripts, CLIENT_PROLOG))
        scripts->ended(scripts->owner, end->error ? "--bcast failed" : NULL);
}

/* Here, since the hub may be on a host that has no such file, or another of that name. */
static void start_broadcast(struct scripts *scripts)
{
    static const struct runner_handlers handlers = {.ended = on_broadcast_ended};
    struct strings environment = {0};
    slurm_query_environment(&environment);
    const struct runner_spec spec = {.argv = scripts->broadcast.items,
                                     .name = "--bcast: Slurm's sbcast",
                                     .environment = environment.items};
    scripts->runner = runner_start(scripts->loop, &spec, &handlers, scripts);
    ev_timer_start(scripts->loop, &scripts->slow_broadcast);
    strings_free(&environment);
}

bool scripts_start_prolog(struct scripts *scripts, const struct strings *command)
{
    if (!scripts)
        return false;
    strings_add_all(&scripts->command, command->items);
    if (scripts->broadcast.count == 0)
        return start(scripts, CLIENT_PROLOG);
    start_broadcast(scripts);
    return true;
}

bool scripts_start_epilog(struct scripts *scripts)
{
    return scripts && scripts->command.count > 0 && start(scripts, CLIENT_EPILOG);
}

void scripts_signal(const struct scripts *scripts, int number)
{
    if (scripts)
        runner_signal(scripts->runner, number);
}
