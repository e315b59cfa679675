#include "pmix_server/step/exec.h"

#include "common/environment.h"
#include "common/filename.h"
#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/step/binding.h"
#include "pmix_server/step/environment.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static const char FALLBACK_DIRECTORY[] = "/tmp";

/* Scripts name a folder of the node's own in TMPDIR, and count on srun to make it. */
void exec_provide_tmpdir(struct server *server, struct variables *environment)
{
    const char *folder = variable_value(environment, "TMPDIR");
    if (!folder || *folder != '/' || access(folder, W_OK | X_OK) == 0)
        return;
    char *inside = xasprintf("%s/", folder);
    filename_make_folders(inside, S_IRWXU);
    free(inside);
    if (access(folder, W_OK | X_OK) == 0)
        return;
    server_note(server, "cannot make TMPDIR=%s, so the tasks get %s", folder, FALLBACK_DIRECTORY);
    variable_set(environment, "TMPDIR", FALLBACK_DIRECTORY);
}

bool exec_check(struct server *server, struct error *error)
{
    const struct launch *launch = &server->launch;
    for (size_t i = 0; i < launch->program_count; i++) {
        const struct program *program = &launch->programs[i];
        if (chdir(program->directory) == 0)
            continue;
        if (program->directory_was_asked)
            return fail_errno(error, "cannot enter --chdir=%s", program->directory);
        server_note(server, "cannot enter %s (%s), so the tasks start in %s", program->directory,
                    strerror(errno), FALLBACK_DIRECTORY);
    }
    for (int i = 0; launch->limits_were_asked && i < RLIM_NLIMITS; i++) {
        struct rlimit limit;
        getrlimit(i, &limit);
        if (launch->limits[i].propagated && launch->limits[i].soft > limit.rlim_max)
            server_note(server,
                        "--propagate: a limit is above this node's hard limit of %llu, "
                        "so the tasks get that",
                        (unsigned long long)limit.rlim_max);
    }
    return true;
}

static _Noreturn void give_up(const struct exec_order *order, const struct error *error)
{
    snprintf(order->failure->text, sizeof order->failure->text, "%.*s",
             (int)sizeof order->failure->text - 1, error->text);
    _exit((int)error->status);
}

static bool take_descriptors(const struct exec_order *order, struct error *error)
{
    const struct task_descriptors *descriptors = order->descriptors;
    for (int fd = 0; fd < 3; fd++) {
        int source = descriptors->standard[fd];
        if (source < 0)
            source = open("/dev/null", O_RDWR | O_CLOEXEC);
        if (dup2(source, fd) < 0)
            return fail_errno(error, "cannot set up its standard streams");
    }
    if (order->task->server->launch.pty && isatty(STDIN_FILENO))
        ioctl(STDIN_FILENO, TIOCSCTTY, 0);
    if (descriptors->pmi >= 0 &&
        (dup2(descriptors->pmi, PMI_DESCRIPTOR) < 0 || fcntl(PMI_DESCRIPTOR, F_SETFD, 0) < 0))
        return fail_errno(error, "cannot set up its PMI connection");
    return true;
}

static void take_limits(const struct server *server)
{
    const struct launch *launch = &server->launch;
    for (int i = 0; i < RLIM_NLIMITS; i++) {
        const bool callers = launch->limits[i].propagated &&
                             (launch->limits_were_asked || !server->host->site_sets_limit[i]);
        set_soft_limit(i, callers ? launch->limits[i].soft : server->host->limits[i]);
    }
}

static bool enter_world(const struct exec_order *order, struct error *error)
{
    const struct task *task = order->task;
    setsid();
    /* In case the step server and the agent are killed together. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != order->parent)
        return fail(error, "its step server is gone");
    umask(task->server->launch.umask);
    if (chdir(task_program(task)->directory) < 0 && chdir(FALLBACK_DIRECTORY) < 0)
        return fail_errno(error, "cannot enter %s", FALLBACK_DIRECTORY);
    environment_of_task(task, getpid(), order->environment);
    return take_descriptors(order, error) && binding_apply(task, error);
}

static void obey_prolog_line(char *line, struct variables *environment)
{
    line[strcspn(line, "\r")] = '\0';
    line += strspn(line, " \t");
    const char *rest = line + strcspn(line, " \t");
    rest += strspn(rest, " \t");
    if (starts_with(line, "export ") && strchr(rest, '='))
        environment_put(&environment->entries, rest);
    else if (starts_with(line, "unset "))
        environment_unset(&environment->entries, rest);
    else if (starts_with(line, "print "))
        dprintf(STDOUT_FILENO, "%s\n", rest);
}

static bool run_prolog(char *path, struct variables *environment, struct error *error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno(error, "cannot start --task-prolog");
    char *const argv[] = {path, NULL};
    environ = variables_finish(environment);
    const struct command command = {
        .argv = argv, .environment = environ, .fds = {-1, ends[1], STDERR_FILENO}};
    const pid_t pid = command_start(&command, error);
    close(ends[1]);
    if (pid < 0)
        return fail(error, "--task-prolog: %s", error->text);
    FILE *said = must(fdopen(ends[0], "r"));
    char *line = NULL;
    for (size_t size = 0; getline(&line, &size, said) > 0;) {
        line[strcspn(line, "\n")] = '\0';
        obey_prolog_line(line, environment);
    }
    free(line);
    fclose(said);
    int status = 0;
    waitpid(pid, &status, 0);
    return status == 0 ||
           fail(error, "--task-prolog=%s failed with status %d", path, shell_status(status));
}

/* In a rule's words %t is the rank, %o its offset in the rule, and %% a percent sign. */
static void expand_rule(const struct rule *rule, uint32_t rank, uint32_t offset,
                        struct strings *argv)
{
    for (size_t i = 0; i < rule->argv.count; i++) {
        struct buffer word = {0};
        for (const char *next = rule->argv.items[i]; *next; next++) {
            if (*next != '%' || *++next == '%')
                buffer_append(&word, next, 1);
            else
                buffer_printf(&word, "%u", *next == 't' ? rank : offset);
        }
        strings_adopt(argv, buffer_take(&word));
    }
}

static void command_of(const struct task *task, struct strings *argv)
{
    char **words = task_program(task)->argv.items;
    uint32_t offset;
    const struct rule *rule = launch_rule_for(&task->server->launch, task->rank, &offset);
    if (rule)
        expand_rule(rule, task->rank, offset, argv);
    /* Under --multi-prog the first word is the file, and the others go to every task. */
    strings_add_all(argv, rule ? words + 1 : words);
}

/* As under srun, a program that is not in PATH may be in the working directory. */
static void execute(const struct exec_order *order, char *const argv[], struct error *error)
{
    char *here = xasprintf("./%s", argv[0]);
    environ = variables_finish(order->environment);
    take_limits(order->task->server);
    signals_reset();
    execvp(argv[0], argv);
    if (errno == ENOENT && *argv[0] && !strchr(argv[0], '/'))
        execvp(here, argv);
    const bool missing = errno == ENOENT || errno == ENOTDIR;
    fail_errno(error, "cannot run %s", argv[0]);
    if (missing && access(strchr(argv[0], '/') ? argv[0] : here, X_OK) == 0)
        fail(error, "cannot run %s: its interpreter is missing, or its #! line ends in CRLF",
             argv[0]);
    error->status = missing ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
    free(here);
}

_Noreturn void exec_task(const struct exec_order *order)
{
    char *prolog = order->task->server->launch.task_prolog;
    struct error error;
    struct strings argv = {0};
    command_of(order->task, &argv);
    if (enter_world(order, &error) && (!prolog || run_prolog(prolog, order->environment, &error))) {
        binding_report(order->task);
        execute(order, argv.items, &error);
    }
    give_up(order, &error);
}

_Noreturn void exec_epilog(const struct exec_order *order)
{
    struct error error;
    char *const argv[] = {order->task->server->launch.task_epilog, NULL};
    if (enter_world(order, &error))
        execute(order, argv, &error);
    _exit((int)error.status);
}
