/* The stacks of running processes, from the node's eu-stack or gdb. */
#ifndef PLUGINS_INSPECT_STACKS_H
#define PLUGINS_INSPECT_STACKS_H

#include "common/strings.h"

#include <ev.h>
#include <sys/types.h>

struct stack_request {
    pid_t pid; /* 0 for none */
    /* The answer: the main thread's frames as frames.h gives them, or else what went wrong and
     * what to do about it. The caller frees it. */
    char *text;
    bool failed;
};

/* Looks for the tools on the PATH of `environment`, which may block. */
struct stack_collection *stacks_prepare(struct stack_request requests[], size_t count,
                                        const struct strings *environment);
/* On the loop. Each process stops for a moment, and then goes on. Frees the collection. */
void stacks_collect(struct stack_collection *collection, struct ev_loop *loop,
                    void (*done)(void *owner), void *owner);

#endif
