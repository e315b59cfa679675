#include "wire/transport/shared_data.h"

#include "common/memory.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>

struct shared_data {
    _Atomic unsigned references;
    char *bytes;
    size_t mapped_size; /* 0 for a copy on the heap */
};

static struct shared_data *create(char *bytes, size_t mapped_size)
{
    struct shared_data *shared = xcalloc(1, sizeof *shared);
    atomic_init(&shared->references, 1);
    shared->bytes = bytes;
    shared->mapped_size = mapped_size;
    return shared;
}

void shared_data_attach(const struct channel *channel, struct reply *reply)
{
    if (reply->shared_size == 0)
        return;
    /* libpmix takes the data as writable, though it only reads. */
    char *bytes = mmap(NULL, reply->shared_size, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_NORESERVE, channel_received_file(channel), 0);
    if (bytes == MAP_FAILED) {
        reply->status = REPLY_NO_ROOM;
        return;
    }
    reply->shared = create(bytes, reply->shared_size);
    reply->data = (struct bytes){bytes, reply->shared_size};
}

struct shared_data *shared_data_keep(const struct reply *reply)
{
    if (reply->shared) {
        atomic_fetch_add(&reply->shared->references, 1);
        return reply->shared;
    }
    struct buffer copy = {0};
    buffer_append(&copy, reply->data.data, reply->data.length);
    return create(copy.data, 0);
}

char *shared_data_bytes(const struct shared_data *shared)
{
    return shared->bytes;
}

void shared_data_release(void *shared_data)
{
    struct shared_data *shared = shared_data;
    if (!shared || atomic_fetch_sub(&shared->references, 1) > 1)
        return;
    if (shared->mapped_size > 0)
        munmap(shared->bytes, shared->mapped_size);
    else
        free(shared->bytes);
    free(shared);
}
