/* The stacks of running processes, from the node's eu-stack or gdb, and py-spy. */
#ifndef PLUGINS_INSPECT_STACKS_H
#define PLUGINS_INSPECT_STACKS_H

#include "common/strings.h"
#include "pmix_server/step/plugins/inspect/frames.h"

#include <ev.h>
#include <sys/types.h>

struct stack_request {
    pid_t pid;
    size_t local_rank; /* the caller's own */
    /* The answer, which the caller frees. */
    struct thread_stacks threads;
    char *problem; /* if there is no thread: what went wrong, and what to do about it */

    bool is_python;
};

/* Looks for the tools on the PATH of `environment`, which may block. */
struct stack_collection *stacks_prepare(struct stack_request requests[], size_t count,
                                        const struct strings *environment);
/* On the loop. Each process stops for a moment, and then goes on. Frees the collection. */
void stacks_collect(struct stack_collection *collection, struct ev_loop *loop,
                    void (*done)(void *owner), void *owner);

#endif
