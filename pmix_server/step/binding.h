/* A task's CPUs and memory policy in the kernel's own form. hwloc would bind too, but it
 * allocates, which a forked child must not. */
#ifndef STEP_BINDING_H
#define STEP_BINDING_H

#include "pmix_server/step/server.h"

struct kernel_mask {
    size_t word_count; /* 0 for no binding */
    unsigned long *words;
};

struct binding {
    struct kernel_mask cpus, memory_nodes;
    enum memory_policy memory_policy;
};

void binding_of_task(const struct task *task, struct binding *binding);
void binding_free(struct binding *binding);

/* These bind the calling process with system calls alone, and leave errno set on failure. */
bool binding_apply_cpus(const struct binding *binding);
bool binding_apply_memory(const struct binding *binding);

/* "0-3,8". The caller frees it. */
char *binding_list(hwloc_const_bitmap_t set);

#endif
