#include "launcher/client/scripts.h"

#include "common/environment.h"
#include "common/memory.h"
#include "common/process.h"

#include <inttypes.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

static void set_number(struct strings *environment, const char *name, uint64_t number)
{
    char *value = xasprintf("%" PRIu64, number);
    environment_set(environment, name, value);
    free(value);
}

void scripts_describe_step(struct strings *environment, const struct placed_step *step)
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

bool script_run(const char *option, const char *path, const struct strings *command,
                const struct strings *environment, struct error *error)
{
    if (!path || !*path)
        return true;
    struct strings argv = {0};
    strings_add(&argv, path);
    strings_add_all(&argv, command->items);
    const struct subprocess script = {.argv = argv.items,
                                      .environment = environment->items,
                                      .fds = {-1, STDOUT_FILENO, STDERR_FILENO}};
    const pid_t pid = subprocess_start(&script, error);
    strings_free(&argv);
    if (pid < 0)
        return fail(error, "%s: %s", option, error->text);
    int status = 0;
    waitpid(pid, &status, 0);
    return status == 0 ||
           fail(error, "%s=%s failed with status %d", option, path, shell_status(status));
}
