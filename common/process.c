#include "common/process.h"

#include "common/memory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

double monotonic_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

bool would_block(void)
{
    return errno == EAGAIN || errno == EINTR;
}

bool write_all(int fd, const void *bytes, size_t length)
{
    for (size_t done = 0; done < length;) {
        const ssize_t written = write(fd, (const char *)bytes + done, length - done);
        if (written >= 0)
            done += (size_t)written;
        else if (would_block())
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        else
            return false;
    }
    return true;
}

void set_nonblocking(int fd)
{
    fcntl(fd, F_SETFL, fcntl(fd, F_GETFL) | O_NONBLOCK);
}

void close_once(int *fd)
{
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
}

void raise_limits(uint64_t before[RLIM_NLIMITS])
{
    for (int resource = 0; resource < RLIM_NLIMITS; resource++) {
        struct rlimit limit = {0};
        getrlimit(resource, &limit);
        before[resource] = limit.rlim_cur;
        limit.rlim_cur = limit.rlim_max;
        if (resource != RLIMIT_CORE && resource != RLIMIT_STACK)
            setrlimit(resource, &limit);
    }
}

int signals_open(const sigset_t *signals)
{
    sigprocmask(SIG_BLOCK, signals, NULL);
    return signalfd(-1, signals, SFD_NONBLOCK | SFD_CLOEXEC);
}

static void list_fault_signals(sigset_t *signals)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL, SIGABRT};
    sigemptyset(signals);
    for (size_t i = 0; i < LENGTH_OF(faults); i++)
        sigaddset(signals, faults[i]);
}

int signals_open_all(void)
{
    sigset_t all, faults;
    sigfillset(&all);
    const int fd = signals_open(&all);
    list_fault_signals(&faults);
    sigprocmask(SIG_UNBLOCK, &faults, NULL);
    return fd;
}

int signals_next_from(int fd, pid_t *sender)
{
    struct signalfd_siginfo info;
    if (read(fd, &info, sizeof info) != sizeof info)
        return 0;
    sigset_t faults;
    list_fault_signals(&faults);
    if (sigismember(&faults, (int)info.ssi_signo))
        sigprocmask(SIG_UNBLOCK, &faults, NULL); /* the handler blocked it to get it here */
    *sender = (pid_t)info.ssi_pid;
    return (int)info.ssi_signo;
}

int signals_next(int fd)
{
    return signals_next_from(fd, &(pid_t){0});
}

bool is_slurmstepd(pid_t pid)
{
    static const char name[] = "slurmstepd\n";
    char digits[sizeof "2147483647"] = "";
    char *first = digits + sizeof digits - 1;
    for (; pid > 0; pid /= 10) /* snprintf is not safe in a handler */
        *--first = (char)('0' + pid % 10);
    char path[sizeof "/proc//comm" + sizeof digits];
    stpcpy(stpcpy(stpcpy(path, "/proc/"), first), "/comm");

    char found[sizeof name] = "";
    int fd = open(path, O_RDONLY | O_CLOEXEC);
    const bool known = fd >= 0 && read(fd, found, sizeof found - 1) > 0;
    close_once(&fd);
    return known && strcmp(found, name) == 0;
}

void signals_reset(void)
{
    for (int number = 1; number < NSIG; number++)
        signal(number, SIG_DFL);
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
}

int shell_status(int wait_status)
{
    return WIFSIGNALED(wait_status) ? STATUS_SIGNALLED + WTERMSIG(wait_status)
                                    : WEXITSTATUS(wait_status);
}

bool is_crash(int wait_status)
{
    const int number = WIFSIGNALED(wait_status) ? WTERMSIG(wait_status) : 0;
    return number == SIGSEGV || number == SIGBUS || number == SIGFPE || number == SIGILL;
}

char *describe_end(int wait_status)
{
    if (!WIFSIGNALED(wait_status))
        return xasprintf("exited with status %d", WEXITSTATUS(wait_status));
    const int number = WTERMSIG(wait_status);
    return xasprintf("was killed by signal %d (%s%s)", number, strsignal(number),
                     WCOREDUMP(wait_status) ? ", core dumped" : "");
}

/* close_range would do, but the kernels and C libraries of many clusters predate it. */
void close_other_descriptors(int kept)
{
    DIR *folder = opendir("/proc/self/fd");
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const int fd = (int)strtol(entry->d_name, NULL, 10);
        if (fd > STDERR_FILENO && fd != kept && fd != dirfd(folder))
            close(fd);
    }
    closedir(folder);
}
