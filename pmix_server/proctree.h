/* The node's processes, as /proc shows them at one moment. */
#ifndef PMIX_SERVER_PROCTREE_H
#define PMIX_SERVER_PROCTREE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct process_entry {
    pid_t pid, parent, group;
    char name[16];
    char state;     /* R, S, D, T, Z and so on */
    bool is_forked; /* it has not called exec since, so it may share its parent's pages */
    uint64_t thread_count;
    double cpu_seconds; /* its own */
    double reaped_cpu_seconds;
    uint64_t rss_kib;
};

/* Returns false if it is gone. */
bool process_entry_read(pid_t pid, struct process_entry *entry);

struct proctree {
    size_t count;
    struct process_entry *entries;
};

void proctree_read(struct proctree *tree);
void proctree_free(struct proctree *tree);

/* Moves the processes that `is_root` accepts to the front, and after them all that descend from
 * those, each behind its parent. Returns how many that is. */
size_t proctree_select(struct proctree *tree,
                       bool (*is_root)(const void *context, const struct process_entry *entry),
                       const void *context);
/* The same for all that a task has started, but for what has left both its process group and its
 * parent. The task leads the group. */
size_t proctree_select_group(struct proctree *tree, pid_t leader);

/* Reads the start of a small file of /proc or /sys as a string. Leaves it empty on failure. */
bool read_kernel_file(char *text, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
/* The number that follows `key` in such a text, or 0. */
uint64_t number_after(const char *text, const char *key);

#endif
