/* A task's CPUs and memory policy in the kernel's own form. hwloc would bind too, but it
 * allocates, which a forked child must not. */
#ifndef STEP_BINDING_H
#define STEP_BINDING_H

#include "pmix_server/step/forked.h"
#include "pmix_server/step/server.h"

void binding_of_task(const struct task *task, struct binding *binding);
void binding_free(struct binding *binding);

/* "0-3,8". The caller frees it. */
char *binding_list(hwloc_const_bitmap_t set);

#endif
