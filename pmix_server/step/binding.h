/* Giving the calling process its task's CPUs and memory policy. */
#ifndef STEP_BINDING_H
#define STEP_BINDING_H

#include "pmix_server/step/server.h"

bool binding_apply(const struct task *task, struct error *error);

/* Prints to standard error whatever a `verbose` binding asked to see. */
void binding_report(const struct task *task);

#endif
