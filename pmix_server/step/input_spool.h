/* A nameless file for the standard input that some task has not read yet. A thread of its own makes
 * every call, since TMPDIR may be on a server that is down. Transfers end in the order given. */
#ifndef STEP_INPUT_SPOOL_H
#define STEP_INPUT_SPOOL_H

#include "common/buffer.h"
#include "pmix_server/step/worker.h"

#include <stdint.h>

/* The file is a ring, which holds that many of the newest bytes. */
#define INPUT_SPOOL_SIZE (UINT64_C(1280) << 20)

enum transfer_kind {
    TRANSFER_WRITE,
    TRANSFER_READ,    /* up to `bytes.length`, which it sets to what it got */
    TRANSFER_DISCARD, /* of all that was written */
};

/* The caller fills in the first five, and leaves it alone until `done` is called on the loop. */
struct spool_transfer {
    enum transfer_kind kind;
    uint64_t offset; /* from the start of the input */
    struct buffer bytes;
    void (*done)(void *owner);
    void *owner;

    bool is_under_way;
    int failure; /* an errno, or 0 */
    struct input_spool *spool;
    struct worker_job job;
};

/* It lasts as long as the process. `folder` may be NULL. */
struct input_spool *input_spool_create(struct ev_loop *loop, const char *folder);
void input_spool_start(struct input_spool *spool, struct spool_transfer *transfer);

#endif
