/* usage: metered FILE COMMAND...
 * Runs the command, and appends the seconds of CPU time that it took to the file. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static double seconds(struct timeval time)
{
    return (double)time.tv_sec + (double)time.tv_usec / 1e6;
}

int main(int argc, char *argv[])
{
    if (argc < 3)
        return 2;
    if (fork() == 0) {
        execvp(argv[2], argv + 2);
        _exit(127);
    }
    int status;
    struct rusage command, own;
    FILE *file = wait3(&status, 0, &command) > 0 ? fopen(argv[1], "a") : NULL;
    if (!file)
        return 2;
    getrusage(RUSAGE_SELF, &own);
    fprintf(file, "%f\n",
            seconds(command.ru_utime) + seconds(command.ru_stime) + seconds(own.ru_utime) +
                seconds(own.ru_stime));
    return fclose(file) != 0 || status != 0;
}
