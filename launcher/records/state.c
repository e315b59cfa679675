#include "launcher/records/state.h"

#include "common/memory.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <fnmatch.h>
#include <libgen.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

char *state_folder(void)
{
    const char *state_home = getenv("XDG_STATE_HOME"), *home = getenv("HOME");
    if (state_home && *state_home == '/')
        return xasprintf("%s/pxrun", state_home);
    if (home && *home == '/')
        return xasprintf("%s/.local/state/pxrun", home);
    return NULL;
}

bool state_can_be_written(const char *folder)
{
    char *copy = xstrdup(folder), *nearest = copy;
    struct statvfs system;
    while (statvfs(nearest, &system) < 0 && errno == ENOENT)
        nearest = dirname(nearest);
    const bool can =
        statvfs(nearest, &system) == 0 && system.f_bavail > 0 && access(nearest, W_OK) == 0;
    free(copy);
    return can;
}

char *state_path(const char *folder, const char *job_id, const char *cluster)
{
    if (!cluster || !*cluster || strchr(cluster, '/'))
        cluster = "cluster";
    return xasprintf("%s/job.%s.%.64s.jsonl", folder, job_id, cluster);
}

static time_t time_written(const char *path)
{
    struct stat status;
    return stat(path, &status) == 0 ? status.st_mtime : 0;
}

static int compare_ages(const void *left, const void *right)
{
    const time_t a = time_written(*(char *const *)left), b = time_written(*(char *const *)right);
    return (a < b) - (a > b);
}

static void list_matching(const char *folder, const char *pattern, struct strings *paths)
{
    DIR *listing = opendir(folder);
    if (!listing)
        return;
    for (const struct dirent *entry; (entry = readdir(listing));)
        if (fnmatch(pattern, entry->d_name, 0) == 0)
            strings_adopt(paths, xasprintf("%s/%s", folder, entry->d_name));
    closedir(listing);
}

void state_find(const char *folder, const char *job_id, struct strings *paths)
{
    char *pattern = xasprintf("job.%s.*.jsonl", job_id);
    list_matching(folder, pattern, paths);
    free(pattern);
    if (paths->count > 1)
        qsort(paths->items, paths->count, sizeof *paths->items, compare_ages);
}

void state_remove_old(const char *path)
{
    enum { SECONDS_A_DAY = 24 * 60 * 60 };
    const time_t oldest_kept = time(NULL) - (time_t)DAYS_TO_KEEP_RECORDS * SECONDS_A_DAY;
    char *copy = xstrdup(path);
    struct strings paths = {0};
    /* The last star is for the lists of steps that killed hubs have left. */
    list_matching(dirname(copy), "job.[0-9]*.*.jsonl*", &paths);
    for (size_t i = 0; i < paths.count; i++) {
        const time_t written = time_written(paths.items[i]);
        if (written != 0 && written < oldest_kept)
            unlink(paths.items[i]);
    }
    strings_free(&paths);
    free(copy);
}
