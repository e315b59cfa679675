#include "launcher/each/spool.h"

#include "common/memory.h"
#include "common/process.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* TMPDIR is often memory that counts against the job, so the file has a limit too. */
enum {
    LARGEST_PIECE = 1 << 20,
    SMALLEST_PIECE = 4 << 10,
    MEMORY_BEFORE_FILE = 8 << 20,
    MEMORY_LIMIT = 16 << 20,
    FILE_LIMIT = 1 << 30,
};

struct spool_store {
    int fd; /* -1 until it is needed */
    off_t end;
    size_t in_memory, in_file;
};

struct extent {
    off_t offset;
    size_t length;
};

struct spool_store *spool_store_create(void)
{
    struct spool_store *store = xcalloc(1, sizeof *store);
    store->fd = -1;
    return store;
}

void spool_store_destroy(struct spool_store *store)
{
    if (!store)
        return;
    close_once(&store->fd);
    free(store);
}

bool spool_store_is_full(const struct spool_store *store)
{
    return store->in_memory > MEMORY_LIMIT;
}

static int make_unnamed_file(void)
{
    const char *const folders[] = {getenv("TMPDIR"), "/tmp", "/var/tmp"};
    int fd = -1;
    for (size_t i = 0; fd < 0 && i < LENGTH_OF(folders); i++) {
        if (!folders[i] || !*folders[i])
            continue;
        char *path = xasprintf("%s/pxrun-output.XXXXXX", folders[i]);
        fd = mkostemp(path, O_CLOEXEC);
        if (fd >= 0)
            unlink(path);
        free(path);
    }
    return fd;
}

/* What the file does not take stays in memory. */
static void move_to_file(struct spool_store *store, struct spool *spool)
{
    const struct extent extent = {store->end, spool->newest.length};
    if (store->fd < 0)
        store->fd = make_unnamed_file();
    if (store->fd < 0 || store->in_file + extent.length > FILE_LIMIT)
        return;
    if (pwrite(store->fd, spool->newest.data, extent.length, extent.offset) !=
        (ssize_t)extent.length) {
        (void)!ftruncate(store->fd, store->end);
        return;
    }
    store->end += (off_t)extent.length;
    store->in_file += extent.length;
    store->in_memory -= extent.length;
    buffer_append(&spool->extents, &extent, sizeof extent);
    buffer_free(&spool->newest);
}

void spool_append(struct spool_store *store, struct spool *spool, struct bytes bytes)
{
    buffer_append(&spool->newest, bytes.data, bytes.length);
    store->in_memory += bytes.length;
    const size_t kept = store->in_memory > MEMORY_BEFORE_FILE ? SMALLEST_PIECE : LARGEST_PIECE;
    if (spool->newest.length >= kept)
        move_to_file(store, spool);
}

bool spool_is_empty(const struct spool *spool)
{
    return spool->extents.length == 0 && spool->newest.length == 0;
}

static void release(struct spool_store *store, struct extent extent)
{
    store->in_file -= extent.length;
    if (store->in_file == 0 && ftruncate(store->fd, 0) == 0)
        store->end = 0;
    else
        fallocate(store->fd, FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, extent.offset,
                  (off_t)extent.length);
}

bool spool_take(struct spool_store *store, struct spool *spool, struct buffer *piece)
{
    if (spool->extents.length == 0) {
        *piece = spool->newest;
        spool->newest = (struct buffer){0};
        store->in_memory -= piece->length;
        return true;
    }

    struct extent extent;
    memcpy(&extent, spool->extents.data + spool->extents_taken * sizeof extent, sizeof extent);
    if (++spool->extents_taken == spool->extents.length / sizeof extent) {
        buffer_free(&spool->extents);
        spool->extents_taken = 0;
    }
    *piece = (struct buffer){0};
    const ssize_t got =
        pread(store->fd, buffer_reserve(piece, extent.length), extent.length, extent.offset);
    const int cause = got < 0 ? errno : EIO;
    piece->length = (size_t)MAX(got, 0);
    release(store, extent);
    errno = cause;
    return piece->length == extent.length;
}
