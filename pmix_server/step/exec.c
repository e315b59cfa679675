/* The server's side of starting a process; forked.c is the other. That reports a failure as two
 * numbers in memory that it shares with the server, and the server finds the words.
 *
 * Most processes are a vfork, which takes half the time of a fork and needs nothing copied. Two
 * kinds share a mapping with the server instead:
 *
 *  - A task with a prolog must exist before the prolog runs, which is told its pid, but can exec
 *    only afterwards, with the variables that the prolog exported. It pauses on a socket, and then
 *    finds its environment in the mapping.
 *  - Where srun carries out the plan, the task's helper forks, and finds the whole setup there. */
#include "pmix_server/step/exec.h"

#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/step/helper_link.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <unistd.h>

/* More than exec takes. Only the pages that are used cost anything. */
enum { MAPPING_SIZE = 16 << 20 };

static const char ROOM_FOR_PID[] = "2147483647";

struct exec {
    const struct exec_plan *plan;
    pid_t pid;
    struct forked_setup setup;
    int server_end;               /* of the socket of a paused process, or -1 */
    struct forked_shared *shared; /* `own`, or the start of the mapping */
    struct forked_shared own;
    size_t mapping_used; /* beyond MAPPING_SIZE once something did not fit */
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
        return fail(error, "cannot enter %s=%s: %s", server->info.parent_step ? "wdir" : "--chdir",
                    program->directory, strerror(cause));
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

static void choose_limits(struct exec *exec, const struct server *server)
{
    const struct launch *launch = &server->launch;
    for (int i = 0; i < RLIM_NLIMITS; i++) {
        uint64_t wanted = server->host->limits[i];
        if (launch->limits[i].propagated)
            wanted = launch->limits[i].soft;
        struct rlimit *limit = &exec->setup.limits[i];
        *limit = server->host->own_limits[i];
        wanted = MIN(wanted, limit->rlim_max);
        exec->setup.sets_limit[i] = wanted != limit->rlim_cur;
        limit->rlim_cur = wanted;
    }
}

static struct exec *exec_create(const struct exec_plan *plan)
{
    const struct task *task = plan->task;
    const struct launch *launch = &task->server->launch;
    struct exec *exec = xcalloc(1, sizeof *exec);
    *exec = (struct exec){.plan = plan, .server_end = -1, .shared = &exec->own};
    exec->own.address = (char *)&exec->own;

    struct forked_setup *setup = &exec->setup;
    setup->parent = setup->server = getpid();
    memcpy(setup->fds, plan->standard, sizeof plan->standard);
    memcpy(setup->fds + FORKED_FIRST_PASSED, plan->passed, sizeof plan->passed);
    setup->fds[FORKED_PAUSE] = -1;
    setup->takes_terminal = launch->pty && plan->standard[STDIN_FILENO] >= 0;
    setup->directory = task_program(task)->directory;
    setup->umask = launch->umask;
    setup->binding = plan->binding;
    choose_limits(exec, task->server);
    setup->sets_nice = launch->site.propagate_nice;
    setup->nice = launch->nice;
    if (task->server->tasks_oom_score_adj != 0)
        snprintf(setup->oom_score_adj, sizeof setup->oom_score_adj, "%d",
                 task->server->tasks_oom_score_adj);
    setup->hold = plan->hold;
    setup->argv = (char **)xcalloc(plan->argv.count + 2, sizeof *setup->argv) + 1;
    memcpy(setup->argv, plan->argv.items, plan->argv.count * sizeof *setup->argv);
    return exec;
}

void exec_destroy(struct exec *exec)
{
    if (!exec)
        return;
    const int cause = errno;
    if (exec->shared != &exec->own)
        munmap(exec->shared, MAPPING_SIZE);
    close_once(&exec->server_end);
    close_once(&exec->setup.fds[FORKED_PAUSE]);
    free(exec->setup.argv - 1);
    free(exec);
    errno = cause;
}

/* `file` is -1 unless another process must map it too. */
static bool make_mapping(struct exec *exec, int file)
{
    if (file >= 0 && ftruncate(file, MAPPING_SIZE) < 0)
        return false;
    const int flags = MAP_SHARED | MAP_NORESERVE | (file < 0 ? MAP_ANONYMOUS : 0);
    void *mapping = mmap(NULL, MAPPING_SIZE, PROT_READ | PROT_WRITE, flags, file, 0);
    if (mapping == MAP_FAILED)
        return false;
    exec->shared = mapping;
    exec->shared->address = mapping;
    exec->mapping_used = sizeof *exec->shared;
    return true;
}

/* These copy into the mapping. They return NULL for what does not fit, and so does any later call.
 */
static void *share(struct exec *exec, const void *bytes, size_t size)
{
    enum { WORD = sizeof(uint64_t) };
    const size_t start = (exec->mapping_used + WORD - 1) / WORD * WORD;
    exec->mapping_used = start + size;
    if (exec->mapping_used > MAPPING_SIZE || size == 0)
        return NULL;
    return memcpy((char *)exec->shared + start, bytes, size);
}

static char **share_texts(struct exec *exec, char *const texts[], size_t count)
{
    char **copies = share(exec, texts, (count + 1) * sizeof *texts);
    for (size_t i = 0; copies && i < count; i++)
        copies[i] = share(exec, texts[i], strlen(texts[i]) + 1);
    return exec->mapping_used <= MAPPING_SIZE ? copies : NULL;
}

static void share_mask(struct exec *exec, struct kernel_mask *mask)
{
    mask->words = share(exec, mask->words, mask->word_count * sizeof *mask->words);
}

static bool share_environment(struct exec *exec)
{
    struct variables *environment = &exec->plan->task->environment;
    char **entries = variables_finish(environment);
    exec->shared->environment = share_texts(exec, entries, environment->entries.count);
    return exec->shared->environment != NULL;
}

/* A plugin may have changed Slurm's task's directory, as for a container, and that then holds. */
static const char *directory_for_helper(const struct task *task)
{
    const char *directory = task_program(task)->directory;
    return strcmp(directory, task->server->launch.programs[0].directory) == 0 ? "." : directory;
}

static bool share_setup(struct exec *exec)
{
    struct forked_setup setup = exec->setup;
    const char *directory = directory_for_helper(exec->plan->task);
    setup.directory = share(exec, directory, strlen(directory) + 1);
    share_mask(exec, &setup.binding.cpus);
    share_mask(exec, &setup.binding.memory_nodes);
    share(exec, &(uint64_t){0}, sizeof(uint64_t)); /* the room before the first word */
    setup.argv = share_texts(exec, setup.argv, exec->plan->argv.count);
    exec->shared->setup = share(exec, &setup, sizeof setup);
    const bool pauses = setup.fds[FORKED_PAUSE] >= 0;
    errno = E2BIG;
    return exec->shared->setup && (pauses || share_environment(exec));
}

/* The next three set `pid`, and return what the process itself takes its pid to be, or -1. */

static pid_t fork_in_helper(struct exec *exec)
{
    int file = memfd_create("pxrun-setup", MFD_CLOEXEC);
    pid_t own_pid = -1;
    if (file >= 0 && make_mapping(exec, file) && share_setup(exec))
        own_pid = helper_fork(exec->plan->task->helper, file, exec->setup.fds, &exec->pid);
    close_once(&file);
    return own_pid;
}

static pid_t fork_paused(struct exec *exec)
{
    if (!make_mapping(exec, -1))
        return -1;
    exec->pid = fork();
    if (exec->pid == 0)
        forked_run(&exec->setup, exec->shared);
    return exec->pid;
}

static pid_t fork_and_exec(struct exec *exec)
{
    exec->own.environment = variables_finish(&exec->plan->task->environment);
    // NOLINTBEGIN(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    const pid_t pid = vfork();
    if (pid == 0)
        forked_run(&exec->setup, exec->shared);
    // NOLINTEND(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
    exec->pid = pid;
    return pid;
}

/* Destroys `exec` and returns NULL on failure. */
static struct exec *start(struct exec *exec)
{
    struct task *task = exec->plan->task;
    const bool is_task = task->state == TASK_NEW, pauses = exec->server_end >= 0;
    if (is_task)
        variable_set(&task->environment, VARIABLE_TASK_PID, ROOM_FOR_PID);
    exec->setup.writes_pid = is_task && !pauses;

    pid_t own_pid;
    if (task->helper)
        own_pid = fork_in_helper(exec);
    else if (pauses)
        own_pid = fork_paused(exec);
    else
        own_pid = fork_and_exec(exec);
    if (own_pid < 0) {
        exec_destroy(exec);
        return NULL;
    }
    close_once(&exec->setup.fds[FORKED_PAUSE]);
    if (is_task)
        variable_set_number(&task->environment, VARIABLE_TASK_PID, (uint64_t)own_pid);
    return exec;
}

struct exec *exec_start(const struct exec_plan *plan)
{
    return start(exec_create(plan));
}

struct exec *exec_start_paused(const struct exec_plan *plan)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return NULL;
    struct exec *exec = exec_create(plan);
    exec->server_end = ends[0];
    exec->setup.fds[FORKED_PAUSE] = move_out_of_the_way(ends[1]);
    if (exec->setup.fds[FORKED_PAUSE] >= 0)
        return start(exec);
    exec_destroy(exec);
    return NULL;
}

pid_t exec_pid(const struct exec *exec)
{
    return exec->pid;
}

static void wake(const struct exec *exec, bool may_go)
{
    send(exec->server_end, &may_go, sizeof may_go, MSG_NOSIGNAL);
}

int exec_resume(struct exec *exec)
{
    const bool fits = share_environment(exec);
    if (!fits)
        *exec->shared = (struct forked_shared){.failure = FAILED_EXEC, .cause = E2BIG};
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
