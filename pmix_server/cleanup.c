#include "pmix_server/cleanup.h"

#include "common/number.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pid_t parent_of(pid_t pid)
{
    char text[256];
    snprintf(text, sizeof text, "/proc/%d/stat", pid);
    const int fd = open(text, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return 0;
    const ssize_t length = read(fd, text, sizeof text - 1);
    close(fd);
    text[length > 0 ? length : 0] = '\0';
    /* "PID (NAME) STATE PARENT", where the name may hold anything. */
    const char *name_end = strrchr(text, ')');
    return name_end ? (pid_t)strtol(name_end + strlen(") S"), NULL, 10) : 0;
}

bool kill_strays(bool (*spare)(const void *context, pid_t pid), const void *context)
{
    DIR *processes = opendir("/proc");
    if (!processes)
        return false;
    const pid_t self = getpid();
    bool found = false;
    for (const struct dirent *entry; (entry = readdir(processes));) {
        uint64_t pid;
        if (number_parse(entry->d_name, INT32_MAX, &pid) && parent_of((pid_t)pid) == self &&
            !(spare && spare(context, (pid_t)pid)))
            found |= kill((pid_t)pid, SIGKILL) == 0;
    }
    closedir(processes);
    return found;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void remove_tree(const char *path)
{
    enum { OPEN_FOLDERS = 8 };
    if (rmdir(path) < 0)
        nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}
