/* Preloaded, it makes chdir into a folder named "hung" wait, as a stopped file server would. It
 * creates the file hung.entered, and goes on when that is removed. */
#include <limits.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

int chdir(const char *path)
{
    const char *name = strrchr(path, '/');
    char mark[PATH_MAX];
    snprintf(mark, sizeof mark, "%s.entered", path);
    if (name && strcmp(name, "/hung") == 0 && mknod(mark, S_IFREG | S_IRUSR, 0) == 0)
        while (access(mark, F_OK) == 0)
            usleep(10000);
    return (int)syscall(SYS_chdir, path);
}
