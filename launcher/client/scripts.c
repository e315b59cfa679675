#include "launcher/client/scripts.h"

#include "common/environment.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/process.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

struct scripts {
    struct printer *printer;
    struct script {
        char *path; /* "" for none */
        bool is_users;
    } by_kind[SCRIPT_KIND_COUNT];
    struct strings command, environment;
    enum script_kind latest;
    pid_t pid; /* 0 unless it is running */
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
    set_number(environment, "SLURM_NTASKS", step->task_count);
    set_number(environment, "SLURM_NPROCS", step->task_count);
    set_number(environment, "SLURM_STEP_NUM_TASKS", step->task_count);
    set_number(environment, "SLURM_NNODES", step->node_count);
    set_number(environment, "SLURM_STEP_NUM_NODES", step->node_count);
    environment_set(environment, "SLURM_STEP_NODELIST", step->node_list);
}

struct scripts *scripts_create(const struct placed_step *step, const struct options *options,
                               const struct strings *command, struct printer *printer)
{
    if (!*step->prolog && !*step->epilog)
        return NULL;
    struct scripts *scripts = xcalloc(1, sizeof *scripts);
    *scripts = (struct scripts){
        .printer = printer,
        .by_kind = {[SCRIPT_PROLOG] = {xstrdup(step->prolog), options->prolog != NULL},
                    [SCRIPT_EPILOG] = {xstrdup(step->epilog), options->epilog != NULL}}};
    strings_add_all(&scripts->command, command->items);
    describe_step(&scripts->environment, step);
    return scripts;
}

void scripts_destroy(struct scripts *scripts)
{
    if (!scripts)
        return;
    for (size_t i = 0; i < SCRIPT_KIND_COUNT; i++)
        free(scripts->by_kind[i].path);
    strings_free(&scripts->command);
    strings_free(&scripts->environment);
    free(scripts);
}

static enum script_state report_failure(const struct scripts *scripts, const char *what)
{
    static const char *const options[] = {"--prolog", "--epilog"};
    static const char *const parameters[] = {"SrunProlog", "SrunEpilog"};
    const struct script *script = &scripts->by_kind[scripts->latest];
    if (!script->is_users) {
        printer_note(scripts->printer, NOTE_REMARK, "the site's %s=%s %s",
                     parameters[scripts->latest], script->path, what);
        return SCRIPT_SUCCEEDED;
    }
    printer_note(scripts->printer, NOTE_ERROR, "%s=%s %s", options[scripts->latest], script->path,
                 what);
    return SCRIPT_FAILED;
}

enum script_state scripts_start(struct scripts *scripts, enum script_kind kind)
{
    if (!scripts || !*scripts->by_kind[kind].path)
        return SCRIPT_SUCCEEDED;
    /* A prolog whose step is over without it. */
    if (scripts->pid > 0)
        kill(scripts->pid, SIGTERM);
    scripts->pid = 0;
    scripts->latest = kind;

    struct strings argv = {0};
    strings_add(&argv, scripts->by_kind[kind].path);
    strings_add_all(&argv, scripts->command.items);
    const struct subprocess command = {.argv = argv.items,
                                       .environment = scripts->environment.items,
                                       .fds = {-1, STDOUT_FILENO, STDERR_FILENO}};
    struct error error;
    const pid_t pid = subprocess_start(&command, &error);
    strings_free(&argv);
    if (pid < 0) {
        fail(&error, "failed: %s", error.text);
        return report_failure(scripts, error.text);
    }
    log_debug("%s runs as process %d", scripts->by_kind[kind].path, pid);
    scripts->pid = pid;
    return SCRIPT_RUNNING;
}

enum script_state scripts_poll(struct scripts *scripts)
{
    assert(scripts && scripts->pid > 0);
    int status = 0;
    if (waitpid(scripts->pid, &status, WNOHANG) == 0)
        return SCRIPT_RUNNING;
    scripts->pid = 0;
    if (status == 0)
        return SCRIPT_SUCCEEDED;
    struct error error;
    fail(&error, "failed with status %d", shell_status(status));
    return report_failure(scripts, error.text);
}

void scripts_signal(const struct scripts *scripts, int number)
{
    if (scripts && scripts->pid > 0)
        kill(scripts->pid, number);
}
