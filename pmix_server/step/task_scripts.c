#include "pmix_server/step/task_scripts.h"

#include "common/limits.h"
#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/step/task_output.h"

#include <ctype.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_SCRIPTS = 2, READ_SIZE = 16 << 10 };
enum { USER_EPILOG_SECONDS = 5 }; /* as under srun */

struct script {
    const char *setting; /* that named it */
    const char *path;
    unsigned seconds; /* after which it is killed; 0 for never */
};

struct task_scripts {
    enum script_kind kind;
    struct script list[MAX_SCRIPTS];
    size_t count, current;
    struct exec_plan plan;
    int task_errors; /* the task's standard error, which its own plan owns */
    struct exec *exec;
    ev_io readable; /* a prolog's output */
    struct buffer printed;
    ev_timer limit;
    bool is_overdue;
};

static size_t list_scripts(const struct launch *launch, enum script_kind kind,
                           struct script list[MAX_SCRIPTS])
{
    const struct script in_order[][MAX_SCRIPTS] = {
        [SCRIPT_PROLOG] = {{"TaskProlog", launch->site.task_prolog, 0},
                           {"--task-prolog", launch->task_prolog, 0}},
        [SCRIPT_EPILOG] = {{"--task-epilog", launch->task_epilog, USER_EPILOG_SECONDS},
                           {"TaskEpilog", launch->site.task_epilog, 0}},
    };
    size_t count = 0;
    for (size_t i = 0; i < MAX_SCRIPTS; i++)
        if (in_order[kind][i].path)
            list[count++] = in_order[kind][i];
    return count;
}

bool scripts_exist(const struct server *server, enum script_kind kind)
{
    struct script list[MAX_SCRIPTS];
    return list_scripts(&server->launch, kind, list) > 0;
}

static void drop_last_blanks(char *text)
{
    for (size_t length = strlen(text); length > 0 && isblank((unsigned char)text[length - 1]);
         length--)
        text[length - 1] = '\0';
}

static void obey_line(struct task *task, char *line)
{
    line[strcspn(line, "\r")] = '\0';
    line += strspn(line, " \t");
    char *rest = line + strcspn(line, " \t");
    rest += strspn(rest, " \t");
    if (starts_with(line, "print ")) {
        output_say(task, STREAM_OUTPUT, rest);
        return;
    }
    const bool exports = starts_with(line, "export "), unsets = starts_with(line, "unset ");
    char *name = strsep(&rest, "=");
    drop_last_blanks(name);
    if (*name && exports && rest)
        variable_set_for_good(&task->environment, name, rest);
    else if (*name && unsets)
        variable_set_for_good(&task->environment, name, NULL);
}

static void stop_reading(struct task_scripts *scripts)
{
    if (!ev_is_active(&scripts->readable))
        return;
    ev_io_stop(scripts->plan.task->server->loop, &scripts->readable);
    close(scripts->readable.fd);
}

/* Returns whether there may be more to read at once. */
static bool read_output(struct task_scripts *scripts)
{
    struct buffer *printed = &scripts->printed;
    const ssize_t got = read(scripts->readable.fd, buffer_reserve(printed, READ_SIZE), READ_SIZE);
    if (got < 0 && would_block())
        return false;
    if (got <= 0 || printed->length > MAX_TEXT_FILE) {
        stop_reading(scripts);
        return false;
    }
    printed->length += (size_t)got;
    return true;
}

static void on_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop, (void)events;
    read_output(watcher->data);
}

static void obey_output(struct task_scripts *scripts)
{
    while (ev_is_active(&scripts->readable) && read_output(scripts))
        continue;
    stop_reading(scripts);
    char *rest = buffer_text(&scripts->printed);
    for (char *line; (line = strsep(&rest, "\n"));)
        obey_line(scripts->plan.task, line);
    buffer_free(&scripts->printed);
}

static void on_limit(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct task_scripts *scripts = timer->data;
    scripts->is_overdue = true;
    kill(-exec_pid(scripts->exec), SIGKILL);
}

struct task_scripts *scripts_create(const struct exec_plan *plan, enum script_kind kind)
{
    struct task_scripts *scripts = xcalloc(1, sizeof *scripts);
    scripts->kind = kind;
    scripts->count = list_scripts(&plan->task->server->launch, kind, scripts->list);
    scripts->task_errors = plan->standard[STDERR_FILENO];
    variable_set(&plan->task->environment, "SLURM_SCRIPT_CONTEXT",
                 kind == SCRIPT_PROLOG ? "prolog_task" : "epilog_task");
    exec_plan_init(&scripts->plan, plan->task);
    ev_init(&scripts->readable, on_readable);
    ev_init(&scripts->limit, on_limit);
    scripts->readable.data = scripts->limit.data = scripts;
    return scripts;
}

static void forget_process(struct task_scripts *scripts)
{
    ev_timer_stop(scripts->plan.task->server->loop, &scripts->limit);
    scripts->is_overdue = false;
    scripts->plan.task->script_pid = 0;
    exec_destroy(scripts->exec);
    scripts->exec = NULL;
    strings_free(&scripts->plan.argv);
}

void scripts_destroy(struct task_scripts *scripts)
{
    if (!scripts)
        return;
    if (scripts->exec)
        kill(-exec_pid(scripts->exec), SIGKILL);
    forget_process(scripts);
    stop_reading(scripts);
    buffer_free(&scripts->printed);
    exec_plan_free(&scripts->plan);
    free(scripts);
}

static bool start_current(struct task_scripts *scripts, struct error *error)
{
    const struct script *script = &scripts->list[scripts->current];
    struct exec_plan *plan = &scripts->plan;
    int ends[2] = {-1, -1};
    if (scripts->kind == SCRIPT_PROLOG) {
        if (pipe2(ends, O_CLOEXEC) < 0)
            return fail_errno(error, "cannot start %s (see ulimit -n)", script->setting);
        set_nonblocking(ends[0]);
        ev_io_set(&scripts->readable, ends[0], EV_READ);
        ev_io_start(plan->task->server->loop, &scripts->readable);
        plan->standard[STDOUT_FILENO] = ends[1];
        plan->standard[STDERR_FILENO] = scripts->task_errors;
    }
    strings_add(&plan->argv, script->path);
    scripts->exec = exec_start(plan);
    if (scripts->exec)
        plan->task->script_pid = exec_pid(scripts->exec);
    else
        fail_errno(error, "cannot start %s=%s (see ulimit -u)", script->setting, script->path);
    close_once(&ends[1]);
    if (scripts->exec && script->seconds) {
        ev_timer_set(&scripts->limit, script->seconds, 0);
        ev_timer_start(plan->task->server->loop, &scripts->limit);
    }
    return scripts->exec != NULL;
}

/* Returns whether the scripts after this one may run. */
static bool take_failure(struct task_scripts *scripts, const struct error *error)
{
    if (scripts->kind == SCRIPT_PROLOG)
        return false;
    server_note(scripts->plan.task->server, "%s", error->text);
    return true;
}

enum scripts_status scripts_start(struct task_scripts *scripts, struct error *error)
{
    for (; scripts->current < scripts->count; scripts->current++) {
        if (start_current(scripts, error))
            return SCRIPTS_RUNNING;
        forget_process(scripts);
        if (!take_failure(scripts, error))
            return SCRIPTS_FAILED;
    }
    return SCRIPTS_SUCCEEDED;
}

enum scripts_status scripts_take_end(struct task_scripts *scripts, int wait_status,
                                     struct error *error)
{
    const struct script *script = &scripts->list[scripts->current++];
    if (exec_failed(scripts->exec, error))
        fail(error, "%s: %s", script->setting, error->text);
    else if (scripts->is_overdue)
        fail(error, "%s=%s was killed after %u s, its limit", script->setting, script->path,
             script->seconds);
    else if (wait_status != 0)
        fail(error, "%s=%s failed with status %d", script->setting, script->path,
             shell_status(wait_status));
    forget_process(scripts);
    obey_output(scripts);
    if (wait_status != 0 && !take_failure(scripts, error))
        return SCRIPTS_FAILED;
    return scripts_start(scripts, error);
}
