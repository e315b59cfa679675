/* Leaving nothing behind. Agents and step servers are subreapers, so whatever a task leaves
 * running becomes their child in the end, even if it called setsid. */
#ifndef PMIX_SERVER_CLEANUP_H
#define PMIX_SERVER_CLEANUP_H

#include <stdbool.h>
#include <sys/types.h>

/* Kills this process's children, except those that `spare`, which may be NULL, vouches for.
 * Returns whether it found any; if so, call it again once they are reaped, for theirs. */
bool kill_strays(bool (*spare)(const void *context, pid_t pid), const void *context);

void remove_tree(const char *path);

#endif
