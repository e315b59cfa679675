#include "launcher/client/printer.h"

#include "common/filename.h"
#include "common/memory.h"
#include "common/process.h"
#include "launcher/client/terminal.h"

#include <errno.h>
#include <fcntl.h>
#include <malloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <unistd.h>

static const double PROGRESS_DELAY = 2;
static const char ERASE_LINE[] = "\r\033[K";

struct target {
    int fd;
    char *name;
};

struct piece {
    STAILQ_ENTRY(piece) entry;
    const struct target *target;
    size_t credit; /* what it counts as of the tasks' output; 0 for a note */
    size_t length, done;
    char bytes[];
};

struct printer {
    struct ev_loop *loop;
    const struct options *options;
    const struct printer_handlers *handlers;
    void *owner;
    struct target streams[STREAM_COUNT], notes;
    STAILQ_HEAD(, piece) queue;
    ev_io writable;
    bool discarding, finishing, raw, made_room;

    double began;
    char *stage;
    ev_timer slow_start;
    bool progress_is_due, progress_is_shown;
};

/* For a step with much output: a wider pipe wakes its reader less often, and a heap that is not
 * trimmed takes no page faults for the queue. Each saves about a tenth of the time. */
static void make_room(struct printer *printer, const struct target *target)
{
    enum { PIPE_SIZE = 1 << 20, KEPT_HEAP = 16 << 20 };
    if (printer->made_room)
        return;
    printer->made_room = true;
    fcntl(target->fd, F_SETPIPE_SZ, PIPE_SIZE);
    mallopt(M_TRIM_THRESHOLD, KEPT_HEAP);
    mallopt(M_MMAP_THRESHOLD, KEPT_HEAP);
}

/* Returns how much is dealt with: all of it, unless the reader is behind. */
static size_t write_some(struct printer *printer, const struct target *target, struct bytes bytes)
{
    const bool is_note = target == &printer->notes;
    size_t done = 0;
    while (done < bytes.length && (is_note || !printer->discarding)) {
        const ssize_t written = write(target->fd, bytes.data + done, bytes.length - done);
        if (written < 0 && would_block()) {
            make_room(printer, target);
            return done;
        }
        if (written < 0 && is_note)
            break;
        if (written < 0) {
            printer->discarding = true;
            printer->handlers->failed(printer->owner, target->name, errno);
        }
        done += (size_t)MAX(written, 0);
    }
    return bytes.length;
}

static void watch(struct printer *printer)
{
    const struct piece *first = STAILQ_FIRST(&printer->queue);
    ev_io_stop(printer->loop, &printer->writable);
    if (first) {
        ev_io_set(&printer->writable, first->target->fd, EV_WRITE);
        ev_io_start(printer->loop, &printer->writable);
    } else if (printer->finishing) {
        ev_break(printer->loop, EVBREAK_ALL);
    }
}

static void remove_first(struct printer *printer)
{
    struct piece *piece = STAILQ_FIRST(&printer->queue);
    STAILQ_REMOVE_HEAD(&printer->queue, entry);
    if (piece->credit)
        printer->handlers->written(printer->owner, piece->credit);
    free(piece);
}

static void write_queue(struct printer *printer)
{
    for (struct piece *piece; (piece = STAILQ_FIRST(&printer->queue)); remove_first(printer)) {
        piece->done +=
            write_some(printer, piece->target,
                       (struct bytes){piece->bytes + piece->done, piece->length - piece->done});
        if (piece->done < piece->length)
            break;
    }
    watch(printer);
}

static void on_writable(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)loop, (void)events;
    write_queue(watcher->data);
}

static void print(struct printer *printer, const struct target *target, struct bytes bytes,
                  size_t credit)
{
    const bool first = STAILQ_EMPTY(&printer->queue);
    const size_t done = first ? write_some(printer, target, bytes) : 0;
    if (first && done == bytes.length) {
        if (credit)
            printer->handlers->written(printer->owner, credit);
        return;
    }
    struct piece *piece = must(malloc(sizeof *piece + bytes.length - done));
    *piece = (struct piece){.target = target, .credit = credit, .length = bytes.length - done};
    memcpy(piece->bytes, bytes.data + done, piece->length);
    STAILQ_INSERT_TAIL(&printer->queue, piece, entry);
    if (first)
        watch(printer);
}

void printer_output(struct printer *printer, const struct output_chunk *chunk)
{
    print(printer, &printer->streams[chunk->stream], chunk->data, chunk->data.length);
}

/* Frees the text. */
static void print_own(struct printer *printer, char *text)
{
    print(printer, &printer->notes, (struct bytes){text, strlen(text)}, 0);
    free(text);
}

static void erase_progress(struct printer *printer)
{
    if (printer->progress_is_shown)
        print_own(printer, xstrdup(ERASE_LINE));
    printer->progress_is_shown = false;
}

static void show_progress(struct printer *printer)
{
    if (!printer->progress_is_due || !printer->stage)
        return;
    print_own(printer, xasprintf("%spxrun: %.60s (%.0f s)", ERASE_LINE, printer->stage,
                                 monotonic_seconds() - printer->began));
    printer->progress_is_shown = true;
}

static void on_slow_start(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct printer *printer = timer->data;
    printer->progress_is_due = isatty(STDERR_FILENO) && !terminal_is_anothers(STDERR_FILENO);
    show_progress(printer);
}

void printer_end_progress(struct printer *printer)
{
    ev_timer_stop(printer->loop, &printer->slow_start);
    printer->progress_is_due = false;
    erase_progress(printer);
}

void printer_note(struct printer *printer, enum note_kind kind, const char *format, ...)
{
    const struct options *options = printer->options;
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    const char *end = printer->raw ? "\r\n" : "\n";
    if (kind == NOTE_WAITING)
        printer_end_progress(printer);
    if (kind == NOTE_STAGE && options->verbose) {
        print_own(printer,
                  xasprintf("pxrun: [%8.1f ms] %s%s", 1000 * (monotonic_seconds() - printer->began),
                            buffer_text(&text), end));
    } else if (kind == NOTE_STAGE) {
        free(printer->stage);
        printer->stage = buffer_take(&text);
        show_progress(printer);
    } else if (!options->quiet || kind == NOTE_ERROR || kind == NOTE_EXPLANATION) {
        erase_progress(printer);
        print_own(printer, xasprintf("pxrun: %s%s%s", kind == NOTE_REMARK ? "note: " : "",
                                     buffer_text(&text), end));
    }
    buffer_free(&text);
}

void printer_set_raw(struct printer *printer, bool raw)
{
    printer->raw = raw;
}

struct printer *printer_create(struct ev_loop *loop, const struct options *options,
                               const struct printer_handlers *handlers, void *owner)
{
    struct printer *printer = xcalloc(1, sizeof *printer);
    *printer = (struct printer){
        .loop = loop,
        .options = options,
        .handlers = handlers,
        .owner = owner,
        .streams = {{reopen_nonblocking(STDOUT_FILENO, O_WRONLY), xstrdup("standard output")},
                    {reopen_nonblocking(STDERR_FILENO, O_WRONLY), xstrdup("standard error")}},
        .began = monotonic_seconds()};
    printer->notes.fd = printer->streams[STREAM_ERROR].fd;
    STAILQ_INIT(&printer->queue);
    ev_init(&printer->writable, on_writable);
    ev_timer_init(&printer->slow_start, on_slow_start, PROGRESS_DELAY, 0);
    printer->writable.data = printer->slow_start.data = printer;
    if (!options->quiet)
        ev_timer_start(loop, &printer->slow_start);
    return printer;
}

void printer_destroy(struct printer *printer)
{
    printer_discard(printer);
    printer_end_progress(printer);
    ev_io_stop(printer->loop, &printer->writable);
    while (!STAILQ_EMPTY(&printer->queue))
        remove_first(printer);
    for (size_t i = 0; i < STREAM_COUNT; i++)
        free(printer->streams[i].name);
    free(printer->stage);
    free(printer);
}

bool printer_redirect(struct printer *printer, enum stream stream, const char *path, bool append,
                      struct error *error)
{
    const int fd = filename_open_output(path, append);
    if (fd < 0)
        return fail_errno(error, "cannot open %s", path);
    free(printer->streams[stream].name);
    printer->streams[stream] = (struct target){fd, xstrdup(path)};
    return true;
}

void printer_discard(struct printer *printer)
{
    printer->discarding = true;
    write_queue(printer);
}

void printer_finish(struct printer *printer)
{
    printer_end_progress(printer);
    printer->finishing = true;
    watch(printer);
}
