/* The child between fork and exec makes system calls and nothing else: it takes no lock and
 * allocates nothing. So it is safe beside libpmix's threads, and can be a vfork, which takes half
 * the time. It reports a failure as two numbers in memory that it shares with the server, and
 * the server finds the words.
 *
 * A task with a prolog must exist before the prolog runs, which is told its pid, but can exec
 * only afterwards, with the variables that the prolog exported. Such a child is a real fork. It
 * pauses on a socket, and finds its last environment in a shared mapping, at the same address as
 * the server wrote it to. */
#include "pmix_server/step/exec.h"

#include "common/memory.h"
#include "common/process.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

/* More than exec takes. Only the pages that are used cost anything. */
enum { ENVIRONMENT_ROOM = 8 << 20 };

static const char DEFAULT_PATH[] = "/bin:/usr/bin";
static const char ROOM_FOR_PID[] = "2147483647";

enum failure {
    FAILED_NOT,
    FAILED_ORPHANED,
    FAILED_DIRECTORY,
    FAILED_DESCRIPTORS,
    FAILED_CPUS,
    FAILED_MEMORY,
    FAILED_HOLD,
    FAILED_EXEC,
    FAILED_INTERPRETER,
};

/* What both sides may write. */
struct shared {
    enum failure failure;
    int cause; /* errno */
    char **environment;
    const char *path;
};

struct exec {
    const struct exec_plan *plan;
    pid_t parent, pid;
    char **argv;    /* with room for one more word before the first */
    char *pid_text; /* the value of SLURM_TASK_PID, if this is the task's own process */
    struct rlimit limits[RLIM_NLIMITS];
    bool limit_differs[RLIM_NLIMITS];
    int server_end, child_end; /* of the socket of a paused child, or -1 */
    struct shared *shared;     /* `own`, or the start of a paused child's mapping */
    struct shared own;
};

void exec_plan_init(struct exec_plan *plan, struct task *task)
{
    *plan = (struct exec_plan){.task = task, .standard = {-1, -1, -1}};
    for (size_t i = 0; i < LENGTH_OF(plan->passed); i++)
        plan->passed[i] = -1;
    binding_of_task(task, &plan->binding);
}

/* Moves a descriptor to where no dup2 of the child's can hit it. Returns -1 on failure. */
static int move_out_of_the_way(int fd)
{
    if (fd < FIRST_PASSED_FD || fd > LAST_PASSED_FD)
        return fd;
    const int moved = fcntl(fd, F_DUPFD_CLOEXEC, LAST_PASSED_FD + 1);
    close(fd);
    return moved;
}

bool exec_plan_pass(struct exec_plan *plan, int fd, int number, struct error *error)
{
    assert(FIRST_PASSED_FD <= number && number <= LAST_PASSED_FD);
    int *place = &plan->passed[number - FIRST_PASSED_FD];
    assert(*place < 0);
    *place = move_out_of_the_way(fd);
    if (*place < 0)
        return fail_errno(error, "cannot pass a descriptor to rank %u (see ulimit -n)",
                          plan->task->rank);
    return true;
}

void exec_plan_close(struct exec_plan *plan)
{
    for (size_t i = 0; i < LENGTH_OF(plan->standard); i++)
        close_once(&plan->standard[i]);
    for (size_t i = 0; i < LENGTH_OF(plan->passed); i++)
        close_once(&plan->passed[i]);
}

void exec_plan_free(struct exec_plan *plan)
{
    strings_free(&plan->argv);
    binding_free(&plan->binding);
}

static bool check_directory(struct server *server, const struct program *program,
                            struct error *error)
{
    char *inside = xasprintf("%s/.", program->directory);
    const int cause = access(inside, X_OK) == 0 ? 0 : errno;
    free(inside);
    if (cause && program->directory_was_asked)
        return fail(error, "cannot enter --chdir=%s: %s", program->directory, strerror(cause));
    if (cause)
        server_note(server, "cannot enter %s (%s), so the tasks start in %s", program->directory,
                    strerror(cause), FALLBACK_DIRECTORY);
    return true;
}

static void check_limits(struct server *server)
{
    const struct launch *launch = &server->launch;
    for (int i = 0; launch->limits_were_asked && i < RLIM_NLIMITS; i++) {
        const rlim_t hard = server->host->own_limits[i].rlim_max;
        if (launch->limits[i].propagated && launch->limits[i].soft > hard)
            server_note(server,
                        "--propagate: a limit is above this node's hard limit of %llu, "
                        "so the tasks get that",
                        (unsigned long long)hard);
    }
}

/* Under PropagatePrioProcess the agents are as nice as the command that started them. */
static void check_nice(struct server *server)
{
    enum { NICEST = 20 }; /* RLIMIT_NICE counts down from this */
    if (!server->launch.site.propagate_nice || geteuid() == 0)
        return;
    const int own = getpriority(PRIO_PROCESS, 0), wanted = server->launch.nice;
    if (wanted < own && (rlim_t)(NICEST - wanted) > server->host->own_limits[RLIMIT_NICE].rlim_cur)
        server_note(server,
                    "the tasks run at nice %d, as the command that started the agents did; "
                    "pxrun --stop has them started afresh",
                    own);
}

bool exec_check(struct server *server, struct error *error)
{
    for (size_t i = 0; i < server->launch.program_count; i++)
        if (!check_directory(server, &server->launch.programs[i], error))
            return false;
    check_limits(server);
    check_nice(server);
    return true;
}

/* In the child. */

static void write_number(char *text, pid_t number)
{
    size_t length = 0;
    for (pid_t rest = number; rest > 0; rest /= 10)
        length++;
    text[length] = '\0';
    for (; length > 0; number /= 10)
        text[--length] = (char)('0' + number % 10);
}

static bool take_descriptors(const struct exec_plan *plan)
{
    for (int fd = 0; fd < 3; fd++) {
        int source = plan->standard[fd];
        if (source < 0)
            source = open("/dev/null", O_RDWR | O_CLOEXEC);
        if (dup2(source, fd) < 0)
            return false;
    }
    if (plan->task->server->launch.pty && plan->standard[STDIN_FILENO] >= 0)
        ioctl(STDIN_FILENO, TIOCSCTTY, 0);
    for (int i = 0; i < (int)LENGTH_OF(plan->passed); i++)
        if (plan->passed[i] >= 0 && dup2(plan->passed[i], FIRST_PASSED_FD + i) < 0)
            return false;
    return true;
}

/* The server ignores no signal, unless libpmix has made it ignore SIGPIPE. */
static void unblock_signals(void)
{
    sigset_t none;
    sigemptyset(&none);
    signal(SIGPIPE, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static enum failure set_up(const struct exec *exec)
{
    const struct exec_plan *plan = exec->plan;
    setsid();
    /* In case the step server and the agent are killed together. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != exec->parent)
        return FAILED_ORPHANED;
    /* For --backtrace, where Yama lets only ancestors trace. */
    prctl(PR_SET_PTRACER, exec->parent);
    if (exec->pid_text)
        write_number(exec->pid_text, getpid());
    umask(plan->task->server->launch.umask);
    if (chdir(task_program(plan->task)->directory) < 0 && chdir(FALLBACK_DIRECTORY) < 0)
        return FAILED_DIRECTORY;
    if (!take_descriptors(plan))
        return FAILED_DESCRIPTORS;
    if (!binding_apply_cpus(&plan->binding))
        return FAILED_CPUS;
    if (!binding_apply_memory(&plan->binding))
        return FAILED_MEMORY;
    for (int i = 0; i < RLIM_NLIMITS; i++)
        if (exec->limit_differs[i])
            setrlimit(i, &exec->limits[i]);
    /* This fails where the caller is less nice than the agent. */
    if (plan->task->server->launch.site.propagate_nice)
        setpriority(PRIO_PROCESS, 0, plan->task->server->launch.nice);
    unblock_signals();
    return FAILED_NOT;
}

/* As execvp does, this gives a file that is no program to the shell. */
static enum failure try_file(const struct exec *exec, char *file)
{
    char **argv = exec->argv + 1;
    execve(file, argv, exec->shared->environment);
    if (errno == ENOEXEC) {
        argv[-1] = "/bin/sh";
        argv[0] = file;
        execve(argv[-1], argv - 1, exec->shared->environment);
        errno = ENOEXEC;
    }
    const int cause = errno;
    const bool lacks_interpreter = cause == ENOENT && access(file, X_OK) == 0;
    errno = cause;
    return lacks_interpreter ? FAILED_INTERPRETER : FAILED_EXEC;
}

static bool is_missing(int cause)
{
    return cause == ENOENT || cause == ENOTDIR;
}

/* As under srun, a program that is not in PATH may be in the working directory. */
static enum failure search_and_exec(const struct exec *exec)
{
    char *name = exec->argv[1];
    if (!*name || strchr(name, '/'))
        return try_file(exec, name);
    enum failure failure = FAILED_EXEC;
    int cause = ENOENT;
    const char *folder = exec->shared->path;
    for (bool is_last = false; !is_last;) {
        is_last = !*folder;
        const size_t length = strcspn(folder, ":");
        char file[PATH_MAX];
        if (length + strlen(name) + sizeof "./" <= sizeof file) {
            char *end = length ? mempcpy(file, folder, length) : stpcpy(file, ".");
            stpcpy(stpcpy(end, "/"), name);
            if (try_file(exec, file) == FAILED_INTERPRETER)
                failure = FAILED_INTERPRETER;
            else if (errno == EACCES)
                cause = EACCES;
            else if (!is_missing(errno) && errno != ESTALE && errno != ELOOP)
                return FAILED_EXEC;
        }
        folder += length + (folder[length] == ':');
    }
    errno = cause;
    return failure;
}

static enum exit_status status_of(const struct shared *shared)
{
    if (shared->failure < FAILED_EXEC)
        return STATUS_FAILED;
    return is_missing(shared->cause) ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

static _Noreturn void run_child(const struct exec *exec)
{
    enum failure failure = set_up(exec);
    if (!failure && exec->child_end >= 0) {
        bool may_go = false;
        if (read(exec->child_end, &may_go, sizeof may_go) < 0 || !may_go)
            _exit(STATUS_FAILED);
    }
    if (!failure && exec->plan->hold && ptrace(PTRACE_TRACEME, 0, NULL, NULL) < 0)
        failure = FAILED_HOLD;
    if (!failure)
        failure = search_and_exec(exec);
    exec->shared->cause = errno;
    exec->shared->failure = failure;
    _exit((int)status_of(exec->shared));
}

/* In the server. */

static void choose_limits(struct exec *exec, const struct server *server)
{
    const struct launch *launch = &server->launch;
    for (int i = 0; i < RLIM_NLIMITS; i++) {
        uint64_t wanted = server->host->limits[i];
        if (launch->limits[i].propagated)
            wanted = launch->limits[i].soft;
        struct rlimit *limit = &exec->limits[i];
        *limit = server->host->own_limits[i];
        wanted = MIN(wanted, limit->rlim_max);
        exec->limit_differs[i] = wanted != limit->rlim_cur;
        limit->rlim_cur = wanted;
    }
}

static const char *path_of(const struct task *task)
{
    const char *path = variable_value(&task->environment, "PATH");
    return path ? path : DEFAULT_PATH;
}

static struct exec *exec_create(const struct exec_plan *plan)
{
    struct task *task = plan->task;
    struct exec *exec = xcalloc(1, sizeof *exec);
    *exec = (struct exec){
        .plan = plan, .parent = getpid(), .server_end = -1, .child_end = -1, .shared = &exec->own};
    exec->argv = xcalloc(plan->argv.count + 2, sizeof *exec->argv);
    memcpy(exec->argv + 1, plan->argv.items, plan->argv.count * sizeof *exec->argv);
    if (task->state == TASK_NEW) {
        variable_set(&task->environment, "SLURM_TASK_PID", ROOM_FOR_PID);
        exec->pid_text = (char *)variable_value(&task->environment, "SLURM_TASK_PID");
    }
    choose_limits(exec, task->server);
    return exec;
}

void exec_destroy(struct exec *exec)
{
    if (!exec)
        return;
    const int cause = errno;
    if (exec->shared != &exec->own)
        munmap(exec->shared, ENVIRONMENT_ROOM);
    close_once(&exec->server_end);
    close_once(&exec->child_end);
    free(exec->argv);
    free(exec);
    errno = cause;
}

struct exec *exec_start(const struct exec_plan *plan)
{
    struct exec *exec = exec_create(plan);
    exec->own.environment = variables_finish(&plan->task->environment);
    exec->own.path = path_of(plan->task);
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    const pid_t pid = vfork();
    if (pid == 0)
        run_child(exec);
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    if (pid < 0) {
        exec_destroy(exec);
        return NULL;
    }
    exec->pid = pid;
    return exec;
}

static bool prepare_pause(struct exec *exec)
{
    void *room = mmap(NULL, ENVIRONMENT_ROOM, PROT_READ | PROT_WRITE,
                      MAP_SHARED | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (room == MAP_FAILED)
        return false;
    exec->shared = room;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return false;
    exec->server_end = ends[0];
    exec->child_end = move_out_of_the_way(ends[1]);
    return exec->child_end >= 0;
}

struct exec *exec_start_paused(const struct exec_plan *plan)
{
    struct exec *exec = exec_create(plan);
    if (!prepare_pause(exec) || (exec->pid = fork()) < 0) {
        exec_destroy(exec);
        return NULL;
    }
    if (exec->pid == 0)
        run_child(exec);
    close_once(&exec->child_end);
    if (exec->pid_text)
        write_number(exec->pid_text, exec->pid);
    return exec;
}

pid_t exec_pid(const struct exec *exec)
{
    return exec->pid;
}

static bool share_environment(struct exec *exec)
{
    struct task *task = exec->plan->task;
    char **entries = variables_finish(&task->environment);
    const size_t count = task->environment.entries.count;
    const char *path = path_of(task);
    size_t size = sizeof *exec->shared + (count + 1) * sizeof *entries + strlen(path) + 1;
    for (size_t i = 0; i < count; i++)
        size += strlen(entries[i]) + 1;
    if (size > ENVIRONMENT_ROOM)
        return false;

    char **copies = (char **)(exec->shared + 1);
    char *next = (char *)(copies + count + 1);
    for (size_t i = 0; i < count; i++) {
        copies[i] = next;
        next = stpcpy(next, entries[i]) + 1;
    }
    stpcpy(next, path);
    exec->shared->environment = copies;
    exec->shared->path = next;
    return true;
}

static void wake(const struct exec *exec, bool may_go)
{
    send(exec->server_end, &may_go, sizeof may_go, MSG_NOSIGNAL);
}

int exec_resume(struct exec *exec)
{
    const bool fits = share_environment(exec);
    if (!fits)
        *exec->shared = (struct shared){.failure = FAILED_EXEC, .cause = E2BIG};
    wake(exec, fits);
    const int fd = exec->server_end;
    exec->server_end = -1;
    return fd;
}

void exec_cancel(struct exec *exec)
{
    wake(exec, false);
    close_once(&exec->server_end);
}

static void fail_to_bind(const char *what, hwloc_const_bitmap_t set, int cause, struct error *error)
{
    char *list = binding_list(set);
    fail(error, "cannot bind to %s %s: %s", what, list, strerror(cause));
    free(list);
}

bool exec_failed(const struct exec *exec, struct error *error)
{
    const struct slot *slot = exec->plan->task->slot;
    const char *program = exec->plan->argv.items[0];
    errno = exec->shared->cause;
    switch (exec->shared->failure) {
    case FAILED_NOT:
        return false;
    case FAILED_ORPHANED:
        fail(error, "its step server is gone");
        break;
    case FAILED_DIRECTORY:
        fail_errno(error, "cannot enter %s", FALLBACK_DIRECTORY);
        break;
    case FAILED_DESCRIPTORS:
        fail_errno(error, "cannot set up its descriptors");
        break;
    case FAILED_CPUS:
        fail_to_bind("CPUs", slot->cpus, errno, error);
        break;
    case FAILED_MEMORY:
        fail_to_bind("NUMA domains", slot->memory_nodes, errno, error);
        break;
    case FAILED_HOLD:
        fail_errno(error, "cannot hold it for the debugger (see kernel.yama.ptrace_scope)");
        break;
    case FAILED_EXEC:
        fail_errno(error, "cannot run %s", program);
        break;
    case FAILED_INTERPRETER:
        fail(error, "cannot run %s: its interpreter is missing, or its #! line ends in CRLF",
             program);
        break;
    }
    return true;
}
