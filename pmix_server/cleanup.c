#include "pmix_server/cleanup.h"

#include "common/buffer.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/strings.h"
#include "pmix_server/proctree.h"

#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <glob.h>
#include <hwloc.h>
#include <signal.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#define FOLDER_NAME "/pxrun-"

enum { LONGEST_ENVIRONMENT = 8 << 20 };

struct spared {
    bool (*is_spared)(const void *context, pid_t pid);
    const void *context;
};

static hwloc_bitmap_t adopted; /* pids; NULL until there is one */

void descendants_adopt(pid_t parent)
{
    if (!adopted)
        adopted = must(hwloc_bitmap_alloc());
    hwloc_bitmap_set(adopted, (unsigned)parent);
}

void descendants_disown(pid_t parent)
{
    hwloc_bitmap_clr(adopted, (unsigned)parent);
}

static bool is_doomed_child(const void *context, const struct process_entry *entry)
{
    const struct spared *spared = context;
    if (adopted && hwloc_bitmap_isset(adopted, (unsigned)entry->parent))
        return true;
    return entry->parent == getpid() &&
           !(spared->is_spared && spared->is_spared(spared->context, entry->pid));
}

bool kill_descendants(bool (*spare)(const void *context, pid_t pid), const void *context)
{
    struct proctree tree;
    proctree_read(&tree);
    size_t doomed = proctree_select(&tree, is_doomed_child, &(struct spared){spare, context});
    /* Children first. Slurm may be about to kill this process too, and without cgroups it
     * overlooks the children of a dying parent. */
    bool found = false;
    while (doomed > 0)
        found |= kill(tree.entries[--doomed].pid, SIGKILL) == 0;
    proctree_free(&tree);
    return found;
}

bool some_descendant(bool (*test)(const void *context, pid_t pid), const void *context)
{
    struct proctree tree;
    proctree_read(&tree);
    const size_t count = proctree_select(&tree, is_doomed_child, &(struct spared){0});
    bool found = false;
    for (size_t i = 0; i < count && !found; i++)
        found = test(context, tree.entries[i].pid);
    proctree_free(&tree);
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

/* Memory is best, since ranks share theirs through files there. */
static const char *parent_of_folders(void)
{
    static const char *const choices[] = {"/dev/shm", "/tmp", "/var/tmp"};
    for (size_t i = 0; i < LENGTH_OF(choices); i++)
        if (access(choices[i], W_OK | X_OK) == 0)
            return choices[i];
    return choices[0];
}

char *folder_choose(void)
{
    uint32_t random[2];
    randombytes_buf(random, sizeof random);
    return xasprintf("%s" FOLDER_NAME "%08x%08x", parent_of_folders(), random[0], random[1]);
}

static int open_folder(const char *path)
{
    return open(path, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
}

int folder_make(const char *path)
{
    /* Again, if another job's agent swept it away before it was locked. */
    while (mkdir(path, S_IRWXU) == 0) {
        int fd = open_folder(path);
        if (fd < 0 && errno != ENOENT)
            break;
        if (fd >= 0)
            flock(fd, LOCK_SH); /* where there are no locks, the sweep gets none either */
        if (fd >= 0 && access(path, F_OK) == 0)
            return fd;
        close_once(&fd);
    }
    return -1;
}

/* A job that a task has submitted inherits its variables, but has another number. */
static bool is_of_folder(const void *folder, const struct process_entry *entry)
{
    if (entry->pid == getpid())
        return false;
    char *path = xasprintf("/proc/%d/environ", entry->pid);
    struct buffer variables = {0};
    buffer_read_file(&variables, path, LONGEST_ENVIRONMENT, &(struct error){0});
    const char *text = buffer_text(&variables), *job = "";
    bool names_folder = false;
    for (const char *next = text; next < text + variables.length; next += strlen(next) + 1) {
        const char *equals = strchr(next, '=');
        if (!equals)
            continue;
        names_folder |= starts_with(equals + 1, folder);
        if (starts_with(next, "SLURM_JOB_ID="))
            job = next + strlen("SLURM_JOB_ID=");
    }
    const char *own_job = getenv("SLURM_JOB_ID");
    const bool belongs = names_folder && strcmp(job, own_job ? own_job : "") == 0;
    buffer_free(&variables);
    free(path);
    return belongs;
}

/* Without cgroups, Slurm kills a step by a list of its processes. One that is forked meanwhile
 * outlives both its step server and the agent, and only its variables tell where it came from. */
static void kill_survivors(const char *folder)
{
    hwloc_bitmap_t killed = must(hwloc_bitmap_alloc());
    for (bool found_new = true; found_new;) {
        found_new = false;
        struct proctree tree;
        proctree_read(&tree);
        const size_t count = proctree_select(&tree, is_of_folder, folder);
        for (size_t i = 0; i < count; i++) {
            const pid_t pid = tree.entries[i].pid;
            if (pid != getpid() && !hwloc_bitmap_isset(killed, (unsigned)pid))
                found_new |= kill(pid, SIGKILL) == 0;
            hwloc_bitmap_set(killed, (unsigned)pid);
        }
        proctree_free(&tree);
    }
    hwloc_bitmap_free(killed);
}

/* A server that ends in order removes its folder before it lets go of the lock. */
static bool lock_if_abandoned(int fd)
{
    struct stat status;
    return fstat(fd, &status) == 0 && status.st_uid == geteuid() &&
           flock(fd, LOCK_EX | LOCK_NB) == 0 && fstat(fd, &status) == 0 && status.st_nlink > 0;
}

void folders_sweep(void)
{
    glob_t found;
    char *pattern = xasprintf("%s" FOLDER_NAME "????????????????", parent_of_folders());
    const int status = glob(pattern, GLOB_NOSORT, NULL, &found);
    free(pattern);
    if (status != 0)
        return;
    for (size_t i = 0; i < found.gl_pathc; i++) {
        int fd = open_folder(found.gl_pathv[i]);
        if (fd >= 0 && lock_if_abandoned(fd)) {
            kill_survivors(found.gl_pathv[i]);
            folder_remove(found.gl_pathv[i]);
        }
        close_once(&fd);
    }
    globfree(&found);
}
