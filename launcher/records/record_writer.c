/* The hub sends each record as its path and its line, each ending in a zero byte. */
#include "launcher/records/record_writer.h"

#include "common/buffer.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/process.h"
#include "launcher/records/file.h"
#include "launcher/records/state.h"

#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum { MAX_QUEUED = 16 << 20 };

struct record_writer {
    struct ev_loop *loop;
    enum { WRITER_UNSTARTED, WRITER_RUNNING } state;
    ev_io writable;
    struct buffer queued;
};

static _Noreturn void write_records(int fd)
{
    prctl(PR_SET_NAME, "pxrun-records");
    log_crashes(NULL);
    dup2(fd, STDIN_FILENO); /* in place of the hub's listener, which must close with the hub */
    close_other_descriptors(-1);

    char *path = NULL, *line = NULL, *open_path = NULL;
    size_t path_size = 0, line_size = 0;
    struct record_file *file = NULL;
    while (getdelim(&path, &path_size, '\0', stdin) > 0 &&
           getdelim(&line, &line_size, '\0', stdin) > 0 && !feof(stdin)) {
        struct error error;
        const bool is_new = !open_path || strcmp(open_path, path) != 0;
        if (is_new || !file) {
            record_file_close(file);
            file = record_file_open(path, RECORD_SHARED, &error);
        }
        if (!file || !record_file_append(file, line, &error))
            log_debug("a record could not be written");
        if (!open_path)
            state_remove_old(path);
        if (is_new) {
            free(open_path);
            open_path = xstrdup(path);
        }
    }
    _exit(0);
}

void record_writer_flush(struct record_writer *writer)
{
    if (writer->state != WRITER_RUNNING || writer->queued.length == 0)
        return;
    const ssize_t sent = send(writer->writable.fd, writer->queued.data, writer->queued.length,
                              MSG_NOSIGNAL | MSG_DONTWAIT);
    if (sent >= 0) {
        buffer_drop(&writer->queued, (size_t)sent);
    } else if (!would_block()) {
        log_debug("the writer of records is gone; the next record starts another");
        ev_io_stop(writer->loop, &writer->writable);
        close(writer->writable.fd);
        writer->state = WRITER_UNSTARTED;
        buffer_free(&writer->queued);
    }
    if (writer->queued.length > 0)
        ev_io_start(writer->loop, &writer->writable);
    else
        ev_io_stop(writer->loop, &writer->writable);
}

static void on_writable(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop, (void)events;
    record_writer_flush(watcher->data);
}

static void start(struct record_writer *writer)
{
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) < 0)
        return;
    const pid_t pid = fork();
    if (pid == 0)
        write_records(ends[1]);
    close(ends[1]);
    if (pid < 0) {
        close(ends[0]);
        return;
    }
    writer->state = WRITER_RUNNING;
    ev_io_init(&writer->writable, on_writable, ends[0], EV_WRITE);
    writer->writable.data = writer;
}

struct record_writer *record_writer_create(struct ev_loop *loop)
{
    struct record_writer *writer = xcalloc(1, sizeof *writer);
    writer->loop = loop;
    return writer;
}

void record_writer_append(struct record_writer *writer, const char *path, const char *line)
{
    if (writer->state == WRITER_UNSTARTED)
        start(writer);
    if (writer->state != WRITER_RUNNING || writer->queued.length > MAX_QUEUED)
        return;
    buffer_append(&writer->queued, path, strlen(path) + 1);
    buffer_append(&writer->queued, line, strlen(line) + 1);
    if (!ev_is_active(&writer->writable))
        record_writer_flush(writer);
}
