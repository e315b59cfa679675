/* Leaving nothing behind. Agents and step servers are subreapers, so whatever a task leaves
 * running becomes their child in the end, even if it called setsid. */
#ifndef PMIX_SERVER_CLEANUP_H
#define PMIX_SERVER_CLEANUP_H

#include <stdbool.h>
#include <sys/types.h>

/* Kills all that descends from this process, except the children that `spare`, which may be NULL,
 * vouches for, and theirs. Returns whether it found any; if so, call it again once they are
 * reaped, for those that were born meanwhile. */
bool kill_descendants(bool (*spare)(const void *context, pid_t pid), const void *context);
/* Whether the test holds for any of them, none being spared. */
bool some_descendant(bool (*test)(const void *context, pid_t pid), const void *context);
/* From the first call to the second, what descends from that process counts as well. */
void descendants_adopt(pid_t parent);
void descendants_disown(pid_t parent);

/* A fresh name for a step's folder. The caller frees it. */
char *folder_choose(void);
/* Makes it. Returns a descriptor whose lock keeps folders_sweep away, or -1 with errno set. */
int folder_make(const char *path);
void folder_remove(const char *path);
/* Removes this user's folders that nobody holds: their servers were killed. Kills what the tasks of
 * those have left running, if they were of this job. */
void folders_sweep(void);

#endif
