/* A task's variables say which step it is in, but they also travel: sbatch and salloc hand them to
 * a new job, where they are lies. So they count only if they name this job, or, where they name
 * none, if this process's ancestors bear them out. */
#include "launcher/slurm/enclosing.h"

#include "common/buffer.h"
#include "common/memory.h"
#include "common/number.h"
#include "launcher/slurm/executables.h"
#include "launcher/slurm/hub_socket.h"
#include "launcher/slurm/scan.h"
#include "launcher/slurm/variables.h"
#include "wire/proto/launch.h"

#include <ctype.h>
#include <stdlib.h>
#include <unistd.h>

enum {
    FIRST_PXRUN_STEP = 1000000,
    LAST_NUMBERED_STEP = INT32_MAX, /* above are the batch, extern and interactive steps */
    LONGEST_PROC_FILE = 64 << 10,
};

enum ancestry { UNKNOWN_ANCESTRY, UNDER_PXRUN_STEP, UNDER_SLURM_STEP, UNDER_JOB_SCRIPT };

static struct {
    uint64_t step;
    char *agent, *node;
} outer;

static bool read_proc_file(pid_t pid, const char *name, struct buffer *text)
{
    char *path = xasprintf("/proc/%d/%s", pid, name);
    text->length = 0;
    const bool was_read = buffer_read_file(text, path, LONGEST_PROC_FILE, &(struct error){0});
    free(path);
    return was_read;
}

/* slurmstepd calls itself "slurmstepd: [12.0]", or "slurmstepd: [12.batch]". */
static enum ancestry under_slurmstepd(pid_t pid)
{
    struct buffer title = {0};
    const char *dot =
        read_proc_file(pid, "cmdline", &title) ? strrchr(buffer_text(&title), '.') : NULL;
    enum ancestry ancestry = UNKNOWN_ANCESTRY;
    if (dot)
        ancestry = isdigit((unsigned char)dot[1]) ? UNDER_SLURM_STEP : UNDER_JOB_SCRIPT;
    buffer_free(&title);
    return ancestry;
}

/* Looks for the nearest ancestor that starts tasks or jobs. /proc may hide other users'. */
static enum ancestry find_ancestry(void)
{
    enum ancestry ancestry = UNKNOWN_ANCESTRY;
    struct buffer status = {0};
    uint64_t pid = (uint64_t)getppid();
    while (ancestry == UNKNOWN_ANCESTRY && pid > 1 &&
           read_proc_file((pid_t)pid, "status", &status)) {
        const char *text = buffer_text(&status);
        if (starts_with(text, "Name:\tpxrund"))
            ancestry = UNDER_PXRUN_STEP;
        else if (starts_with(text, "Name:\t" SLURM_SALLOC "\n"))
            ancestry = UNDER_JOB_SCRIPT;
        else if (starts_with(text, "Name:\tslurmstepd\n"))
            ancestry = under_slurmstepd((pid_t)pid);
        const char *parent = strstr(text, "\nPPid:\t");
        if (!parent || !skip_prefix(&parent, "\nPPid:\t") || !number_scan(&parent, INT32_MAX, &pid))
            break;
    }
    buffer_free(&status);
    return ancestry;
}

static void restore(const char *name, const char *before)
{
    if (before)
        setenv(name, before, true);
    else
        unsetenv(name);
}

/* A new job has overwritten some of what the step set, and those values must stay. */
static void undo_change(const char *name, bool in_new_job)
{
    char *saved_as = xasprintf(VARIABLE_BEFORE "%s", name);
    const enum slurm_variable_fate fate = in_new_job ? slurm_variable_fate(name) : SLURM_LEAVES_IT;
    const bool describes_old_job = in_new_job && starts_with(name, "SLURM_");
    if (fate == SLURM_LEAVES_IT)
        restore(name, describes_old_job ? NULL : getenv(saved_as));
    else if (fate == SLURM_SETS_IT_BY_NODE && !getenv("SLURM_JOB_GPUS"))
        unsetenv(name);
    unsetenv(saved_as);
    free(saved_as);
}

static void undo_changes(bool in_new_job)
{
    const char *changes = getenv(VARIABLE_CHANGES);
    struct strings names = {0};
    strings_split(&names, changes ? changes : "", " ");
    unsetenv(VARIABLE_CHANGES);
    for (size_t i = 0; i < names.count; i++)
        undo_change(names.items[i], in_new_job);
    strings_free(&names);
}

static char *copy_of(const char *text)
{
    return text ? xstrdup(text) : NULL;
}

static void leave_old_job(void)
{
    undo_changes(true);
    unsetenv("SLURM_STEP_ID");
    unsetenv("SLURM_STEPID");
    slurm_unset_foreign_counts();
}

static bool read_step_id(uint64_t *step)
{
    return number_parse(getenv("SLURM_STEP_ID"), LAST_NUMBERED_STEP, step);
}

/* The task has unset pxrun's variables, as one that cleans its environment does. */
static void find_step_by_slurm_variables(void)
{
    uint64_t step;
    if (!read_step_id(&step) || step < FIRST_PXRUN_STEP)
        return;
    if (find_ancestry() != UNDER_PXRUN_STEP) {
        leave_old_job();
        return;
    }
    outer.step = step;
    outer.node = copy_of(slurm_node_name());
}

void job_leave_outer_step(void)
{
    const char *agent = getenv(VARIABLE_AGENT);
    if (!agent || !getenv(VARIABLE_CHANGES)) {
        find_step_by_slurm_variables();
        return;
    }
    if (!hub_socket_is_of_job(agent, slurm_job_id())) {
        leave_old_job();
        return;
    }
    number_parse(getenv(VARIABLE_STEP), UINT64_MAX, &outer.step);
    outer.agent = xstrdup(agent);
    outer.node = copy_of(slurm_node_name());
    undo_changes(false);
}

void job_forget_outer_step(void)
{
    free(outer.agent);
    free(outer.node);
    outer.agent = outer.node = NULL;
    outer.step = 0;
}

uint64_t job_outer_step(void)
{
    return outer.step;
}

const char *job_outer_agent(void)
{
    return outer.agent;
}

const char *job_outer_node(void)
{
    return outer.node;
}

bool job_is_in_slurm_step(uint64_t *step)
{
    return !outer.step && read_step_id(step) && *step < FIRST_PXRUN_STEP &&
           find_ancestry() != UNDER_JOB_SCRIPT;
}
