/* usage: checkpointer SECONDS
 * Writes to the file log.RANK: "up", then each signal as it comes, and "saved" that long after the
 * first SIGTERM. It then exits with 0. */
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static const char *name_of(int number)
{
    static const char *const names[NSIG] = {
        [SIGHUP] = "HUP",   [SIGINT] = "INT",   [SIGUSR1] = "USR1", [SIGUSR2] = "USR2",
        [SIGTERM] = "TERM", [SIGCONT] = "CONT", [SIGTSTP] = "TSTP"};
    return names[number] ? names[number] : strsignal(number);
}

int main(int argc, char *argv[])
{
    char name[64];
    snprintf(name, sizeof name, "log.%s", getenv("SLURM_PROCID"));
    FILE *log = fopen(name, "a");
    if (argc != 2 || !log)
        return 2;
    setlinebuf(log);

    sigset_t all;
    sigfillset(&all);
    sigprocmask(SIG_BLOCK, &all, NULL);
    fputs("up\n", log);
    unsigned seconds = (unsigned)strtoul(argv[1], NULL, 10);
    for (int number; (number = sigwaitinfo(&all, NULL)) != SIGALRM;) {
        if (number > 0)
            fprintf(log, "%s\n", name_of(number));
        if (number == SIGTERM && seconds > 0) {
            alarm(seconds);
            seconds = 0;
        }
    }
    fputs("saved\n", log);
    return 0;
}
