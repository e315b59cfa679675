/* usage: soak_task JOURNAL LINES MILLISECONDS FAILING_RANK HABITS
 * A task of the soak test. It waits, prints numbered lines and exits, and writes down in the
 * journal what it really did. The letters of HABITS: i reads its input first, s leaves a process
 * behind in another session, g locks its GPU as only one task may, and t finishes early and cleanly
 * at SIGTERM. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

enum { JOURNAL = 1, LINES, MILLISECONDS, FAILING_RANK, HABITS, ARGUMENT_COUNT };
enum { FAILURE_STATUS = 3, MISUSE_STATUS = 99 };

static void interrupt_sleep(int number)
{
    (void)number;
}

static size_t count_input(void)
{
    static char bytes[1 << 16];
    size_t total = 0;
    for (ssize_t got; (got = read(STDIN_FILENO, bytes, sizeof bytes)) > 0;)
        total += (size_t)got;
    return total;
}

static void leave_stray(int journal)
{
    const pid_t pid = fork();
    if (pid != 0) {
        dprintf(journal, "stray %d\n", pid);
        return;
    }
    setsid();
    close(STDOUT_FILENO);
    close(STDERR_FILENO);
    for (;;)
        pause();
}

static void lock_gpu(int journal, const char *node)
{
    char path[64];
    snprintf(path, sizeof path, "gpu.%s.%s", node, getenv("CUDA_VISIBLE_DEVICES"));
    if (flock(open(path, O_WRONLY | O_CREAT, 0600), LOCK_EX | LOCK_NB) < 0)
        dprintf(journal, "twice\n");
}

int main(int argc, char *argv[])
{
    const char *rank = getenv("SLURM_PROCID"), *node = getenv("SLURMD_NODENAME");
    const int journal = argc == ARGUMENT_COUNT ? open(argv[JOURNAL], O_WRONLY | O_APPEND) : -1;
    if (journal < 0 || !rank || !node)
        return MISUSE_STATUS;
    if (strchr(argv[HABITS], 's'))
        leave_stray(journal);
    if (strchr(argv[HABITS], 't'))
        signal(SIGTERM, interrupt_sleep);
    if (strchr(argv[HABITS], 'g'))
        lock_gpu(journal, node);
    dprintf(journal, "node %s\n", node + strlen("n"));
    dprintf(journal, "start %s %d %d\n", rank, getpid(), getppid());

    const size_t input = strchr(argv[HABITS], 'i') ? count_input() : 0;
    usleep(1000 * (useconds_t)strtoul(argv[MILLISECONDS], NULL, 10));
    for (unsigned long line = 0, count = strtoul(argv[LINES], NULL, 10); line < count; line++)
        printf("%s %lu\n", rank, line);
    int status = strcmp(rank, argv[FAILING_RANK]) == 0 ? FAILURE_STATUS : 0;
    if (fflush(stdout) != 0)
        status = MISUSE_STATUS;
    dprintf(journal, "end %s %d %zu\n", rank, status, input);
    return status;
}
