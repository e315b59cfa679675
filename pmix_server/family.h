/* A process and its descendants, with what each uses. It follows the kernel's lists of children,
 * so unlike proctree.h its cost does not grow with what else the node runs. */
#ifndef PMIX_SERVER_FAMILY_H
#define PMIX_SERVER_FAMILY_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

struct process {
    pid_t pid, session;
    char name[16];
    char state;     /* R, S, D, T, Z and so on */
    unsigned depth; /* 0 for the root */
    bool has_children;
    double cpu_seconds; /* its own */
    double reaped_cpu_seconds;
    uint64_t rss_kib;
};

struct family {
    size_t count;
    struct process *members; /* each after its parent */
};

/* Appends `root` and its descendants, or nothing if it is gone. */
void family_add(struct family *family, pid_t root);
void family_free(struct family *family);
bool family_has(const struct family *family, pid_t pid);

double family_cpu_seconds(const struct family *family);
uint64_t family_rss_kib(const struct family *family);

/* The member that a user would call the task's program, rather than a script or tool around it or
 * a filter beside it. The family must not be empty. */
const struct process *family_program(const struct family *family);

#endif
