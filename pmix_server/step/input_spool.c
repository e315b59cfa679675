#include "pmix_server/step/input_spool.h"

#include "common/memory.h"
#include "common/process.h"
#include "pmix_server/step/forked.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

struct input_spool {
    struct worker *worker;
    char *folder;
    /* These belong to the worker. */
    int fd;
    uint64_t start; /* the offset of the ring's first byte */
};

struct input_spool *input_spool_create(struct ev_loop *loop, const char *folder)
{
    struct input_spool *spool = xcalloc(1, sizeof *spool);
    *spool =
        (struct input_spool){.worker = worker_create(loop),
                             .folder = xstrdup(folder && *folder ? folder : FALLBACK_DIRECTORY),
                             .fd = -1};
    return spool;
}

static int open_nameless(const char *folder)
{
    char *path = xasprintf("%s/pxrun-input-XXXXXX", folder);
    const int fd = mkostemp(path, O_CLOEXEC);
    if (fd >= 0)
        unlink(path);
    free(path);
    return fd;
}

static uint64_t ring_place(const struct input_spool *spool, uint64_t offset)
{
    return (offset - spool->start) % INPUT_SPOOL_SIZE;
}

static bool write_bytes(struct input_spool *spool, uint64_t offset, const struct buffer *bytes)
{
    if (spool->fd < 0) {
        spool->fd = open_nameless(spool->folder);
        if (spool->fd < 0)
            spool->fd = open_nameless(FALLBACK_DIRECTORY);
        if (spool->fd < 0)
            return false;
        spool->start = offset;
    }
    for (size_t done = 0; done < bytes->length;) {
        const uint64_t place = ring_place(spool, offset + done);
        const size_t length = (size_t)MIN(bytes->length - done, INPUT_SPOOL_SIZE - place);
        const ssize_t written = pwrite(spool->fd, bytes->data + done, length, (off_t)place);
        if (written < 0)
            return false;
        done += (size_t)written;
    }
    return true;
}

static bool read_bytes(const struct input_spool *spool, uint64_t offset, struct buffer *bytes)
{
    const ssize_t got =
        pread(spool->fd, bytes->data, bytes->length, (off_t)ring_place(spool, offset));
    if (got == 0)
        errno = ENODATA;
    bytes->length = (size_t)MAX(got, 0);
    return got > 0;
}

static void carry_out(void *context)
{
    struct spool_transfer *transfer = context;
    bool succeeded = true;
    if (transfer->kind == TRANSFER_WRITE)
        succeeded = write_bytes(transfer->spool, transfer->offset, &transfer->bytes);
    else if (transfer->kind == TRANSFER_READ)
        succeeded = read_bytes(transfer->spool, transfer->offset, &transfer->bytes);
    else
        close_once(&transfer->spool->fd);
    transfer->failure = succeeded ? 0 : errno;
}

static void report(void *context)
{
    struct spool_transfer *transfer = context;
    transfer->is_under_way = false;
    transfer->done(transfer->owner);
}

void input_spool_start(struct input_spool *spool, struct spool_transfer *transfer)
{
    transfer->is_under_way = true;
    transfer->spool = spool;
    transfer->job = (struct worker_job){.run = carry_out, .done = report, .context = transfer};
    worker_add(spool->worker, &transfer->job);
}
