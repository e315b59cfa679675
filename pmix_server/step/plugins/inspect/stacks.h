/* The stacks of running processes, from the node's eu-stack or gdb. */
#ifndef PLUGINS_INSPECT_STACKS_H
#define PLUGINS_INSPECT_STACKS_H

#include "common/strings.h"

#include <sys/types.h>

struct stack_request {
    pid_t pid; /* 0 for none */
    /* The answer: the main thread's frames as frames.h gives them, or else what went wrong and
     * what to do about it. The caller frees it. */
    char *text;
    bool failed;
};

/* Waits for the tools, so it is not for the loop's thread. They are looked for on the PATH of
 * `environment`. Each process stops for a moment, and then goes on. */
void stacks_collect(struct stack_request requests[], size_t count,
                    const struct strings *environment);

#endif
