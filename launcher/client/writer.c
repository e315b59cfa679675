#include "launcher/client/writer.h"

#include "common/memory.h"
#include "common/nonblocking.h"
#include "common/process.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <unistd.h>

struct piece {
    STAILQ_ENTRY(piece) link;
    bool is_task_output;
    size_t length, done;
    char bytes[];
};

struct writer {
    struct ev_loop *loop;
    const struct writer_handlers *handlers;
    void *owner;
    struct nonblocking stream;
    STAILQ_HEAD(, piece) queue;
    size_t backlog;
    double last_progress;
    ev_io writable; /* active while there is a queue */
    bool is_pipe, is_abandoned, is_widened, has_unsettled_output;
};

/* How a write went. Unless there is an error, the rest must wait for the reader. */
struct write_result {
    size_t written;
    int error;
};

/* For a step with much output: a wider pipe wakes its reader less often, and a heap that is not
 * trimmed takes no page faults for the queue. Each saves about a tenth of the time. */
static void widen(struct writer *writer)
{
    enum { PIPE_SIZE = 1 << 20, KEPT_HEAP = 16 << 20 };
    if (writer->is_widened)
        return;
    writer->is_widened = true;
    fcntl(writer->stream.fd, F_SETPIPE_SZ, PIPE_SIZE);
    mallopt(M_TRIM_THRESHOLD, KEPT_HEAP);
    mallopt(M_MMAP_THRESHOLD, KEPT_HEAP);
}

/* Other steps may write to the same pipe, which keeps only PIPE_BUF bytes together. A longer line
 * goes alone. */
static struct bytes atomic_lines(struct bytes bytes)
{
    const char *newline = bytes.length > PIPE_BUF ? memrchr(bytes.data, '\n', PIPE_BUF) : NULL;
    if (!newline && bytes.length > PIPE_BUF)
        newline = memchr(bytes.data, '\n', bytes.length);
    return newline ? (struct bytes){bytes.data, (size_t)(newline - bytes.data) + 1} : bytes;
}

static struct write_result try_to_write(const struct writer *writer, struct bytes bytes)
{
    struct write_result result = {0};
    while (result.written < bytes.length) {
        const struct bytes rest = {bytes.data + result.written, bytes.length - result.written};
        const ssize_t written =
            nonblocking_write(&writer->stream, writer->is_pipe ? atomic_lines(rest) : rest);
        if (written >= 0) {
            result.written += (size_t)written;
            continue;
        }
        if (!would_block())
            result.error = errno;
        else if (writer->is_abandoned)
            result.error = ETIMEDOUT;
        break;
    }
    return result;
}

static void account_for(const struct writer *writer, size_t length, struct write_result result)
{
    if (result.error)
        writer->handlers->lost(writer->owner, length - result.written, result.error);
    writer->handlers->passed(writer->owner, result.error ? length : result.written);
}

static void write_queue(struct writer *writer)
{
    for (struct piece *piece; (piece = STAILQ_FIRST(&writer->queue));) {
        const struct bytes rest = {piece->bytes + piece->done, piece->length - piece->done};
        const struct write_result result = try_to_write(writer, rest);
        const bool is_task_output = piece->is_task_output;
        const bool is_over = result.error || result.written == rest.length;
        if (result.written > 0)
            writer->last_progress = monotonic_seconds();
        if (is_over) {
            writer->backlog -= rest.length;
            STAILQ_REMOVE_HEAD(&writer->queue, link);
            free(piece);
        } else {
            writer->backlog -= result.written;
            piece->done += result.written;
        }
        if (is_task_output)
            account_for(writer, rest.length, result);
        if (!is_over)
            return;
    }
    ev_io_stop(writer->loop, &writer->writable);
    writer->handlers->emptied(writer->owner);
}

static void on_writable(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop, (void)events;
    write_queue(watcher->data);
}

static void enqueue(struct writer *writer, struct bytes bytes, bool is_task_output)
{
    if (STAILQ_EMPTY(&writer->queue)) {
        writer->last_progress = monotonic_seconds();
        widen(writer);
        ev_io_start(writer->loop, &writer->writable);
    }
    struct piece *piece = must(malloc(sizeof *piece + bytes.length));
    *piece = (struct piece){.is_task_output = is_task_output, .length = bytes.length};
    memcpy(piece->bytes, bytes.data, bytes.length);
    STAILQ_INSERT_TAIL(&writer->queue, piece, link);
    writer->backlog += bytes.length;
}

void writer_write(struct writer *writer, struct bytes bytes, bool is_task_output)
{
    struct write_result result = {0};
    writer->has_unsettled_output |= is_task_output;
    if (STAILQ_EMPTY(&writer->queue))
        result = try_to_write(writer, bytes);
    if (!result.error && result.written < bytes.length)
        enqueue(writer, (struct bytes){bytes.data + result.written, bytes.length - result.written},
                is_task_output);
    if (is_task_output)
        account_for(writer, bytes.length, result);
}

void writer_abandon(struct writer *writer)
{
    writer->is_abandoned = true;
    write_queue(writer);
}

int writer_settle(struct writer *writer)
{
    if (!writer->has_unsettled_output)
        return 0;
    writer->has_unsettled_output = false;
    const int copy = dup(writer->stream.fd);
    return copy >= 0 && close(copy) < 0 ? errno : 0;
}

bool writer_serves(const struct writer *writer, int fd)
{
    struct stat own, other;
    return fstat(writer->stream.fd, &own) == 0 && fstat(fd, &other) == 0 && !S_ISREG(own.st_mode) &&
           own.st_dev == other.st_dev && own.st_ino == other.st_ino;
}

size_t writer_backlog(const struct writer *writer)
{
    return writer->backlog;
}

double writer_last_progress(const struct writer *writer)
{
    return writer->last_progress;
}

struct writer *writer_create(struct ev_loop *loop, int fd, const struct writer_handlers *handlers,
                             void *owner)
{
    struct writer *writer = xcalloc(1, sizeof *writer);
    *writer = (struct writer){.loop = loop,
                              .handlers = handlers,
                              .owner = owner,
                              .stream = nonblocking_open(fd, O_WRONLY)};
    struct stat status;
    writer->is_pipe = fstat(fd, &status) == 0 && S_ISFIFO(status.st_mode);
    STAILQ_INIT(&writer->queue);
    ev_io_init(&writer->writable, on_writable, writer->stream.fd, EV_WRITE);
    writer->writable.data = writer;
    return writer;
}

void writer_destroy(struct writer *writer)
{
    if (!writer)
        return;
    ev_io_stop(writer->loop, &writer->writable);
    for (struct piece *piece; (piece = STAILQ_FIRST(&writer->queue));) {
        STAILQ_REMOVE_HEAD(&writer->queue, link);
        free(piece);
    }
    free(writer);
}
