/* A process and its descendants. It follows the kernel's lists of children, so unlike proctree.h
 * its cost does not grow with what else the node runs. All of these calls may block. */
#ifndef PMIX_SERVER_FAMILY_H
#define PMIX_SERVER_FAMILY_H

#include "pmix_server/proctree.h"

struct family {
    size_t count;
    struct process_entry *members; /* each after its parent */
    size_t thread_count;
    pid_t *threads; /* of them all */
};

/* Appends `root` and its descendants, or nothing if it is gone. */
void family_add(struct family *family, pid_t root);
void family_free(struct family *family);

/* Calls back with each child of a thread. */
void visit_children(pid_t pid, pid_t thread, void (*visit)(void *context, pid_t child),
                    void *context);

/* The member that a user would call the task's program, rather than a script or tool around it or
 * a filter beside it. The family must not be empty. */
const struct process_entry *family_program(const struct family *family);
/* Whether a launcher, such as torchrun, has started the member beside others like it. */
bool family_is_worker(const struct family *family, size_t member);

/* Whether the path of a file that the process has mapped contains `piece`. */
bool has_mapped(pid_t pid, const char *piece);

#endif
