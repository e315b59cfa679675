#include "pmix_server/cleanup.h"

#include "common/buffer.h"
#include "common/memory.h"
#include "common/number.h"
#include "common/process.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define FOLDER_PREFIX "/dev/shm/pxrun-"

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

struct process {
    pid_t pid, parent;
};

static struct process *list_processes(size_t *count)
{
    struct buffer list = {0};
    DIR *folder = opendir("/proc");
    for (const struct dirent *entry; folder && (entry = readdir(folder));) {
        uint64_t pid;
        if (number_parse(entry->d_name, INT32_MAX, &pid))
            buffer_append(&list, &(struct process){(pid_t)pid, parent_of((pid_t)pid)},
                          sizeof(struct process));
    }
    if (folder)
        closedir(folder);
    *count = list.length / sizeof(struct process);
    return (struct process *)(void *)list.data;
}

bool kill_descendants(bool (*spare)(const void *context, pid_t pid), const void *context)
{
    size_t count, doomed = 0;
    struct process *processes = list_processes(&count);
    /* The doomed move to the front, a generation at a time. */
    for (size_t searched = 0; searched <= doomed; searched++) {
        const pid_t parent = searched ? processes[searched - 1].pid : getpid();
        for (size_t i = doomed; i < count; i++) {
            const struct process process = processes[i];
            if (process.parent == parent && !(spare && spare(context, process.pid))) {
                processes[i] = processes[doomed];
                processes[doomed++] = process;
            }
        }
    }
    /* Children first. Slurm may be about to kill this process too, and without cgroups it
     * overlooks the children of a dying parent. */
    bool found = false;
    while (doomed > 0)
        found |= kill(processes[--doomed].pid, SIGKILL) == 0;
    free(processes);
    return found;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    remove(path);
    return 0;
}

void folder_remove(const char *path)
{
    enum { OPEN_FOLDERS = 8 };
    if (rmdir(path) < 0)
        nftw(path, remove_entry, OPEN_FOLDERS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

char *folder_choose(void)
{
    return xasprintf(FOLDER_PREFIX "%08x%08x", randombytes_random(), randombytes_random());
}

static int open_folder(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

bool folder_make(const char *path)
{
    /* Again, if another job's agent swept it away before it was locked. */
    while (mkdir(path, S_IRWXU) == 0) {
        const int fd = open_folder(path);
        if (fd < 0 && errno != ENOENT)
            break;
        if (fd >= 0 && flock(fd, LOCK_SH) == 0 && access(path, F_OK) == 0)
            return true;
        close(fd);
    }
    return false;
}

void folders_sweep(void)
{
    glob_t found;
    if (glob(FOLDER_PREFIX "????????????????", GLOB_NOSORT, NULL, &found) != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        struct stat status;
        int fd = open_folder(found.gl_pathv[i]);
        if (fd >= 0 && fstat(fd, &status) == 0 && status.st_uid == geteuid() &&
            flock(fd, LOCK_EX | LOCK_NB) == 0)
            folder_remove(found.gl_pathv[i]);
        close_once(&fd);
    }
    globfree(&found);
}
