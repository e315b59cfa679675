/* The node's processes, as /proc shows them at one moment. */
#ifndef PMIX_SERVER_PROCTREE_H
#define PMIX_SERVER_PROCTREE_H

#include <stdbool.h>
#include <stddef.h>
#include <sys/types.h>

struct process_entry {
    pid_t pid, parent, session;
    char state; /* R, S, D, T, Z and so on */
};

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

/* Reads the start of a small file of /proc or /sys as a string. Leaves it empty on failure. */
bool read_kernel_file(char *text, size_t size, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

#endif
