#include "pmix_server/step/forked.h"

#include "common/error.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdint.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/prctl.h>
#include <sys/ptrace.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

static const char DEFAULT_PATH[] = "/bin:/usr/bin";

/* Of set_mempolicy(2). The last came with Linux 5.15, so many systems' headers lack it. */
enum { POLICY_PREFERRED = 1, POLICY_BIND = 2, POLICY_PREFERRED_MANY = 5 };

void *forked_locate(struct forked_shared *shared, const void *in_server)
{
    if (!in_server)
        return NULL;
    return (char *)shared + ((uintptr_t)in_server - (uintptr_t)shared->address);
}

char **forked_locate_texts(struct forked_shared *shared, char **in_server)
{
    if (shared->address == (char *)shared)
        return in_server;
    char **texts = forked_locate(shared, in_server);
    for (char **text = texts; *text; text++)
        *text = forked_locate(shared, *text);
    return texts;
}

/* `start` is a name and its '='. */
static char *find_value(char *const environment[], const char *start)
{
    const size_t length = strlen(start);
    for (; *environment; environment++)
        if (strncmp(*environment, start, length) == 0)
            return *environment + length;
    return NULL;
}

static void write_number(char *text, pid_t number)
{
    size_t length = 0;
    for (pid_t rest = number; rest > 0; rest /= 10)
        length++;
    text[length] = '\0';
    for (; length > 0; number /= 10)
        text[--length] = (char)('0' + number % 10);
}

static bool take_descriptors(const struct forked_setup *setup)
{
    for (int fd = 0; fd < FORKED_FIRST_PASSED; fd++) {
        int source = setup->fds[fd];
        if (source < 0)
            source = open("/dev/null", O_RDWR | O_CLOEXEC);
        if (dup2(source, fd) < 0)
            return false;
    }
    if (setup->takes_terminal)
        ioctl(STDIN_FILENO, TIOCSCTTY, 0);
    for (int number = FIRST_PASSED_FD; number <= LAST_PASSED_FD; number++) {
        const int source = setup->fds[FORKED_FIRST_PASSED + number - FIRST_PASSED_FD];
        if (source >= 0 && dup2(source, number) < 0)
            return false;
    }
    return true;
}

static bool bind_cpus(const struct kernel_mask *mask)
{
    const size_t size = mask->word_count * sizeof *mask->words;
    return size == 0 || syscall(SYS_sched_setaffinity, 0, size, mask->words) == 0;
}

static bool set_policy(int policy, const struct kernel_mask *mask)
{
    /* The kernel reads one bit fewer than it is told. */
    const size_t bits = mask->word_count * sizeof *mask->words * CHAR_BIT + 1;
    return syscall(SYS_set_mempolicy, policy, mask->words, bits) == 0;
}

static bool bind_memory(const struct binding *binding)
{
    const struct kernel_mask *mask = &binding->memory_nodes;
    if (mask->word_count == 0)
        return true;
    if (!binding->memory_is_preferred)
        return set_policy(POLICY_BIND, mask);
    return set_policy(POLICY_PREFERRED_MANY, mask) || set_policy(POLICY_PREFERRED, mask);
}

/* The server ignores no signal, unless libpmix has made it ignore SIGPIPE. */
static void unblock_signals(void)
{
    sigset_t none;
    sigemptyset(&none);
    signal(SIGPIPE, SIG_DFL);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

static void set_oom_score_adj(const char *text)
{
    const int fd = *text ? open("/proc/self/oom_score_adj", O_WRONLY | O_CLOEXEC) : -1;
    if (fd < 0)
        return;
    (void)!write(fd, text, strlen(text));
    close(fd);
}

static enum forked_failure set_up(const struct forked_setup *setup)
{
    /* Where the kernel schedules by session, one for each task would let those that poll starve all
     * else. */
    if (setup->takes_terminal)
        setsid();
    else
        setpgid(0, 0);
    /* In case the step server and the agent are killed together. */
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != setup->parent)
        return FAILED_ORPHANED;
    prctl(PR_SET_PTRACER, setup->server);
    set_oom_score_adj(setup->oom_score_adj);
    umask(setup->umask);
    if (chdir(setup->directory) < 0 && chdir(FALLBACK_DIRECTORY) < 0)
        return FAILED_DIRECTORY;
    if (!take_descriptors(setup))
        return FAILED_DESCRIPTORS;
    if (!bind_cpus(&setup->binding.cpus))
        return FAILED_CPUS;
    if (!bind_memory(&setup->binding))
        return FAILED_MEMORY;
    for (int i = 0; i < RLIM_NLIMITS; i++)
        if (setup->sets_limit[i])
            setrlimit(i, &setup->limits[i]);
    /* This fails where the caller is less nice than the agent. */
    if (setup->sets_nice)
        setpriority(PRIO_PROCESS, 0, setup->nice);
    unblock_signals();
    return FAILED_NOT;
}

/* As execvp does, this gives a file that is no program to the shell. */
static enum forked_failure try_file(char *file, char **argv, char *const environment[])
{
    /* Only so is a missing file told from a missing interpreter. */
    if (access(file, F_OK) < 0)
        return FAILED_EXEC;
    execve(file, argv, environment);
    if (errno == ENOEXEC) {
        argv[-1] = "/bin/sh";
        argv[0] = file;
        execve(argv[-1], argv - 1, environment);
        errno = ENOEXEC;
    }
    return errno == ENOENT ? FAILED_INTERPRETER : FAILED_EXEC;
}

static bool is_missing(int cause)
{
    return cause == ENOENT || cause == ENOTDIR;
}

/* As under srun, a program that is not in PATH may be in the working directory. */
static enum forked_failure search_and_exec(char **argv, char *const environment[])
{
    char *name = argv[0];
    if (!*name || strchr(name, '/'))
        return try_file(name, argv, environment);
    enum forked_failure failure = FAILED_EXEC;
    int cause = ENOENT;
    const char *folder = find_value(environment, "PATH=");
    if (!folder)
        folder = DEFAULT_PATH;
    for (bool is_last = false; !is_last;) {
        is_last = !*folder;
        const size_t length = strcspn(folder, ":");
        char file[PATH_MAX];
        if (length + strlen(name) + sizeof "./" <= sizeof file) {
            char *end = length ? mempcpy(file, folder, length) : stpcpy(file, ".");
            stpcpy(stpcpy(end, "/"), name);
            if (try_file(file, argv, environment) == FAILED_INTERPRETER)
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

static enum exit_status status_of(const struct forked_shared *shared)
{
    if (shared->failure < FAILED_EXEC)
        return STATUS_FAILED;
    return is_missing(shared->cause) ? STATUS_NOT_FOUND : STATUS_CANNOT_RUN;
}

static bool may_go_on(int pause)
{
    bool answer = false;
    return pause < 0 || (read(pause, &answer, sizeof answer) > 0 && answer);
}

static enum forked_failure run_program(const struct forked_setup *setup,
                                       struct forked_shared *shared)
{
    if (!may_go_on(setup->fds[FORKED_PAUSE]))
        _exit(STATUS_FAILED);
    char **environment = forked_locate_texts(shared, shared->environment);
    if (setup->writes_pid)
        write_number(find_value(environment, VARIABLE_TASK_PID "="), getpid());
    if (setup->hold && ptrace(PTRACE_TRACEME, 0, NULL, NULL) < 0)
        return FAILED_HOLD;
    return search_and_exec(setup->argv, environment);
}

_Noreturn void forked_run(const struct forked_setup *setup, struct forked_shared *shared)
{
    enum forked_failure failure = set_up(setup);
    if (!failure)
        failure = run_program(setup, shared);
    shared->cause = errno;
    shared->failure = failure;
    _exit((int)status_of(shared));
}
