/* Bytes on their way to one file, pipe, socket or terminal, in order. What the reader does not
 * take at once waits in a queue, so that it never blocks the loop. */
#ifndef CLIENT_WRITER_H
#define CLIENT_WRITER_H

#include "common/buffer.h"

#include <ev.h>

/* They may be called from inside any call below, and may write again. */
struct writer_handlers {
    /* Bytes of the tasks' output have left the writer, one way or the other. */
    void (*passed)(void *owner, size_t bytes);
    /* Of those, so many were lost. `cause` is an errno value, or ETIMEDOUT for writer_abandon. */
    void (*lost)(void *owner, size_t bytes, int cause);
    void (*emptied)(void *owner);
};

struct writer;

struct writer *writer_create(struct ev_loop *loop, int fd, const struct writer_handlers *handlers,
                             void *owner);
/* Drops the queue, and calls nobody. */
void writer_destroy(struct writer *writer);

/* Only the tasks' output is accounted for: a note of pxrun's that is lost fails nothing. */
void writer_write(struct writer *writer, struct bytes bytes, bool is_task_output);
/* Loses the queue, and from now on all that cannot be written at once. */
void writer_abandon(struct writer *writer);
/* NFS tells of a full disk or quota only when a descriptor is closed. Returns that errno, or 0. */
int writer_settle(struct writer *writer);

/* Whether `fd` leads to the same reader. A file has none, and each opening has its own offset. */
bool writer_serves(const struct writer *writer, int fd);
size_t writer_backlog(const struct writer *writer);
/* When the reader last took something, or the queue began, on the monotonic clock. */
double writer_last_progress(const struct writer *writer);

#endif
