#include "launcher/slurm/job_shell.h"

#include "common/buffer.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/strings.h"
#include "launcher/slurm/executables.h"

#include <sched.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

enum { LONGEST_PROC_FILE = 64 << 10 };

/* Below these, the hub of a long or a large job may run out. */
static const struct {
    int resource;
    rlim_t enough;
} needs[] = {
    {RLIMIT_CPU, 24 * 3600},    {RLIMIT_AS, 16ULL << 30}, {RLIMIT_DATA, 16ULL << 30},
    {RLIMIT_FSIZE, 1ULL << 32}, {RLIMIT_NOFILE, 4096},    {RLIMIT_NPROC, 1024},
};

static char *read_proc_file(pid_t pid, const char *name)
{
    char *path = xasprintf("/proc/%d/%s", pid, name);
    struct buffer text = {0};
    buffer_read_file(&text, path, LONGEST_PROC_FILE, &(struct error){0});
    free(path);
    return buffer_take(&text);
}

/* The ancestor that salloc or slurmstepd has started, or else the last that can be seen. */
static pid_t find_job_shell(void)
{
    pid_t shell = getpid();
    for (pid_t pid = getppid(); pid > 1;) {
        char *status = read_proc_file(pid, "status");
        const char *parent = strstr(status, "\nPPid:");
        const bool is_beyond = !parent || starts_with(status, "Name:\t" SLURM_SALLOC "\n") ||
                               starts_with(status, "Name:\tslurmstepd\n");
        if (!is_beyond)
            shell = pid;
        pid = is_beyond ? 0 : (pid_t)strtol(parent + strlen("\nPPid:"), NULL, 10);
        free(status);
    }
    return shell;
}

/* How much worse off a process is than a hub should be, in one respect. 0 is good enough. */
typedef uint64_t handicap(pid_t pid, size_t which);

static uint64_t limit_handicap(pid_t pid, size_t which)
{
    struct rlimit limit;
    if (prlimit(pid, needs[which].resource, NULL, &limit) < 0)
        return 0;
    return needs[which].enough - MIN(limit.rlim_max, needs[which].enough);
}

static uint64_t scheduling_handicap(pid_t pid, size_t which)
{
    enum { WORSE_THAN_ANY_NICENESS = 20 };
    (void)which;
    const int niceness = getpriority(PRIO_PROCESS, (id_t)pid);
    return sched_getscheduler(pid) == SCHED_IDLE ? WORSE_THAN_ANY_NICENESS
                                                 : (uint64_t)MAX(niceness, 0);
}

static uint64_t oom_handicap(pid_t pid, size_t which)
{
    (void)which;
    char *text = read_proc_file(pid, "oom_score_adj");
    const long adjustment = strtol(text, NULL, 10);
    free(text);
    return (uint64_t)MAX(adjustment, 0);
}

static bool is_worse(handicap *measure, size_t which, pid_t *shell)
{
    const uint64_t own = measure(getpid(), which);
    if (own > 0 && *shell == 0)
        *shell = find_job_shell();
    return own > 0 && own > measure(*shell, which);
}

bool job_shell_is_freer(void)
{
    pid_t shell = 0;
    for (size_t i = 0; i < LENGTH_OF(needs); i++)
        if (is_worse(limit_handicap, i, &shell))
            return true;
    return is_worse(scheduling_handicap, 0, &shell) || is_worse(oom_handicap, 0, &shell);
}

bool job_shell_traps_warning(void)
{
    const pid_t shell = find_job_shell();
    char *status = read_proc_file(shell, "status");
    const char *parent = strstr(status, "\nPPid:"), *caught = strstr(status, "\nSigCgt:");
    const uint64_t warnings = UINT64_C(1) << (SIGUSR1 - 1) | UINT64_C(1) << (SIGUSR2 - 1);
    const bool traps = parent && caught &&
                       strtoull(caught + strlen("\nSigCgt:"), NULL, 16) & warnings &&
                       is_slurmstepd((pid_t)strtol(parent + strlen("\nPPid:"), NULL, 10));
    free(status);
    return traps;
}
