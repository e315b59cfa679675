/* usage: journal NAME MILLISECONDS STATUSES STATUS_IF_TOLD [ARGUMENT]
 * Work for tests/each/model.py. It prints three lines in pieces, waits, and exits with a digit of
 * STATUSES: the Nth for the Nth try. At SIGTERM or SIGUSR1 it leaves at
 * once with STATUS_IF_TOLD. All of that goes into the file that JOURNAL names. */
#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LONGEST = 4096 };

static int journal, status_if_told;
static char told[LONGEST];

static void put(int fd, const char *text)
{
    if (write(fd, text, strlen(text)) < 0)
        _exit(EXIT_FAILURE);
}

static void leave(int number)
{
    (void)number;
    put(journal, told);
    _exit(status_if_told);
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value ? value : "";
}

/* Each task counts its own tries, in the length of a file. */
static size_t count_earlier_tries(const char *name)
{
    char path[LONGEST];
    snprintf(path, sizeof path, "%s.%s.%s", variable("JOURNAL"), name, variable("SLURM_PROCID"));
    const int fd = open(path, O_WRONLY | O_CREAT | O_APPEND, S_IRWXU);
    put(fd, "x");
    return (size_t)lseek(fd, 0, SEEK_CUR) - 1;
}

int main(int argc, char *argv[])
{
    enum { NAME = 1, MILLISECONDS, STATUSES, STATUS_IF_TOLD, ARGUMENT };
    if (argc < ARGUMENT)
        return EXIT_FAILURE;
    char id[LONGEST / 4], line[LONGEST];
    snprintf(id, sizeof id, "%s/%s/%s/%s", variable("JOURNAL"), variable("PXRUN_STEP_ID"),
             argv[NAME], variable("SLURM_PROCID"));
    journal = open(variable("JOURNAL"), O_WRONLY | O_CREAT | O_APPEND, S_IRWXU);
    status_if_told = *argv[STATUS_IF_TOLD] - '0';
    snprintf(told, sizeof told, "told %s\n", id);
    signal(SIGTERM, leave);
    signal(SIGUSR1, leave);

    const size_t tries = count_earlier_tries(argv[NAME]), last = strlen(argv[STATUSES]) - 1;
    const int status = argv[STATUSES][tries < last ? tries : last] - '0';
    snprintf(line, sizeof line, "began %s %s\n", id, argc > ARGUMENT ? argv[ARGUMENT] : "");
    put(journal, line);
    for (int i = 1; i <= 3; i++) {
        snprintf(line, sizeof line, "<%s", id);
        put(STDOUT_FILENO, line);
        usleep((useconds_t)strtoul(argv[MILLISECONDS], NULL, 10) * 1000 / 3);
        snprintf(line, sizeof line, " %d>\n", i);
        put(STDOUT_FILENO, line);
    }
    snprintf(line, sizeof line, "ended %s %d\n", id, status);
    put(journal, line);
    return status;
}
