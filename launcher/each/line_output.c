/* All output passes through its line's spools. A line joins the queue when it has ended or, if it
 * is streamed, whenever it has something. The first of the queue gives the printer one piece at a
 * time, and only when that is idle. So memory stays bounded, it is known whose output was lost,
 * and a line is not logged as ok until its output has left pxrun. */
#include "launcher/each/line_output.h"

#include "common/filename.h"
#include "common/memory.h"
#include "common/process.h"
#include "common/tail.h"
#include "launcher/each/spool.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <unistd.h>

struct line_stream {
    struct spool spool;
    char *path; /* of the line's own file, or NULL */
    bool is_in_mid_line;
};

struct line_output {
    TAILQ_ENTRY(line_output) link;
    struct outputs *outputs;
    void *owner;
    enum output_mode mode;
    uint64_t line_number;
    struct line_stream streams[STREAM_COUNT];
    struct buffer error_tail;
    size_t uncredited;
    bool is_queued, has_ended;
    char *loss;
};

struct outputs {
    struct printer *printer;
    const struct output_handlers *handlers;
    struct spool_store *store;
    TAILQ_HEAD(, line_output) queue;
    struct line_output *being_printed;
    uint64_t lost_before; /* by the printer, when it got that line's piece */
    bool has_stopped_pausing, has_noted_overflow;
};

struct outputs *outputs_create(struct printer *printer, const struct output_handlers *handlers)
{
    struct outputs *outputs = xcalloc(1, sizeof *outputs);
    *outputs =
        (struct outputs){.printer = printer, .handlers = handlers, .store = spool_store_create()};
    TAILQ_INIT(&outputs->queue);
    return outputs;
}

void outputs_destroy(struct outputs *outputs)
{
    if (!outputs)
        return;
    assert(TAILQ_EMPTY(&outputs->queue));
    spool_store_destroy(outputs->store);
    free(outputs);
}

struct line_output *line_output_create(struct outputs *outputs, enum output_mode mode,
                                       uint64_t line_number, void *owner)
{
    struct line_output *output = xcalloc(1, sizeof *output);
    *output = (struct line_output){
        .outputs = outputs, .owner = owner, .mode = mode, .line_number = line_number};
    return output;
}

static bool is_empty(const struct line_output *output)
{
    return spool_is_empty(&output->streams[STREAM_OUTPUT].spool) &&
           spool_is_empty(&output->streams[STREAM_ERROR].spool);
}

void line_output_destroy(struct line_output *output)
{
    assert(!output->is_queued && is_empty(output));
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        free(output->streams[stream].path);
    buffer_free(&output->error_tail);
    free(output->loss);
    free(output);
}

static void enqueue(struct line_output *output)
{
    if (!output->is_queued)
        TAILQ_INSERT_TAIL(&output->outputs->queue, output, link);
    output->is_queued = true;
}

static void dequeue(struct line_output *output)
{
    TAILQ_REMOVE(&output->outputs->queue, output, link);
    output->is_queued = false;
}

static void note_loss(struct line_output *output, const char *where, int cause)
{
    if (!output->loss)
        output->loss = xasprintf("output was lost: %s: %s", where, strerror(cause));
}

static void give_credit(struct line_output *output)
{
    const struct outputs *outputs = output->outputs;
    const bool must_pause = output->is_queued && !is_empty(output) &&
                            (!outputs->has_stopped_pausing || spool_store_is_full(outputs->store));
    if (must_pause || output->has_ended || output->uncredited == 0)
        return;
    outputs->handlers->credited(output->owner, output->uncredited);
    output->uncredited = 0;
}

void outputs_stop_pausing(struct outputs *outputs)
{
    outputs->has_stopped_pausing = true;
    struct line_output *output;
    TAILQ_FOREACH (output, &outputs->queue, link)
        give_credit(output);
}

bool line_output_redirect(struct line_output *output, enum stream stream, const char *path,
                          struct error *error)
{
    struct stat status;
    if (stat(path, &status) == 0 && S_ISFIFO(status.st_mode))
        return fail(error, "%s is a FIFO, which only the whole list can write to", path);
    const int fd = filename_open_output(path, true);
    if (fd < 0)
        return fail_errno(error, "cannot open %s", path);
    close(fd);
    output->streams[stream].path = xstrdup(path);
    return true;
}

/* More lines may run than a process has descriptors, so none is kept. */
static void append_to_file(struct line_output *output, const char *path, struct bytes bytes)
{
    const int fd = filename_open_output(path, true);
    if (fd < 0 || !write_all(fd, bytes.data, bytes.length))
        note_loss(output, path, errno);
    if (fd >= 0 && close(fd) < 0)
        note_loss(output, path, errno);
}

static void append_labelled(struct line_output *output, struct line_stream *stream,
                            struct bytes bytes)
{
    char label[sizeof "18446744073709551615: "];
    const int label_length = snprintf(label, sizeof label, "%" PRIu64 ": ", output->line_number);
    struct buffer labelled = {0};
    for (const char *next = bytes.data, *end = next + bytes.length; next < end;) {
        const char *newline = memchr(next, '\n', (size_t)(end - next));
        const size_t length = (size_t)((newline ? newline + 1 : end) - next);
        if (!stream->is_in_mid_line)
            buffer_append(&labelled, label, (size_t)label_length);
        buffer_append(&labelled, next, length);
        stream->is_in_mid_line = !newline;
        next += length;
    }
    spool_append(output->outputs->store, &stream->spool, bytes_of(&labelled));
    buffer_free(&labelled);
}

/* To pause the line instead would be to wait for an end that cannot come. */
static void stream_if_full(struct line_output *output)
{
    struct outputs *outputs = output->outputs;
    if (output->mode != OUTPUT_WHOLE || !spool_store_is_full(outputs->store))
        return;
    output->mode = OUTPUT_STREAMED;
    if (!outputs->has_noted_overflow)
        printer_note(outputs->printer, NOTE_REMARK,
                     "the lines have more output than pxrun can hold in TMPDIR, so that of line "
                     "%" PRIu64 ", and perhaps of others, comes in pieces; -o {#}.out gives each "
                     "line a file",
                     output->line_number);
    outputs->has_noted_overflow = true;
}

void line_output_add(struct line_output *output, const struct output_chunk *chunk)
{
    struct line_stream *stream = &output->streams[chunk->stream];
    if (chunk->data.length == 0)
        return;
    const char *error_path = output->streams[STREAM_ERROR].path;
    if (chunk->stream == STREAM_ERROR ||
        (stream->path && error_path && strcmp(stream->path, error_path) == 0))
        tail_keep(&output->error_tail, chunk->data);
    if (stream->path)
        append_to_file(output, stream->path, chunk->data);
    else if (output->mode == OUTPUT_LABELLED)
        append_labelled(output, stream, chunk->data);
    else
        spool_append(output->outputs->store, &stream->spool, chunk->data);

    if (!stream->path)
        stream_if_full(output);
    if (!stream->path && output->mode != OUTPUT_WHOLE)
        enqueue(output);
    output->uncredited += chunk->data.length;
    give_credit(output);
}

void line_output_end(struct line_output *output)
{
    for (enum stream stream = 0; stream < STREAM_COUNT; stream++)
        if (output->streams[stream].is_in_mid_line)
            append_labelled(output, &output->streams[stream], (struct bytes){"\n", 1});
    output->has_ended = true;
    enqueue(output);
}

static void print_piece(struct line_output *output)
{
    struct outputs *outputs = output->outputs;
    const enum stream stream =
        spool_is_empty(&output->streams[STREAM_OUTPUT].spool) ? STREAM_ERROR : STREAM_OUTPUT;
    struct buffer piece;
    if (!spool_take(outputs->store, &output->streams[stream].spool, &piece))
        note_loss(output, "pxrun's file in TMPDIR", errno);
    outputs->being_printed = output;
    outputs->lost_before = printer_lost_bytes(outputs->printer);
    printer_output(outputs->printer, &(struct output_chunk){stream, bytes_of(&piece)});
    buffer_free(&piece);
    if (output->has_ended)
        return;

    dequeue(output); /* streams take turns */
    if (!is_empty(output))
        enqueue(output);
    give_credit(output);
}

void outputs_advance(struct outputs *outputs)
{
    while (printer_is_idle(outputs->printer)) {
        struct line_output *printed = outputs->being_printed;
        if (printed && !printed->loss &&
            printer_lost_bytes(outputs->printer) > outputs->lost_before)
            printed->loss = xstrdup("output was lost");
        outputs->being_printed = NULL;

        struct line_output *first = TAILQ_FIRST(&outputs->queue);
        if (!first)
            return;
        if (is_empty(first)) {
            assert(first->has_ended);
            dequeue(first);
            outputs->handlers->delivered(first->owner, first->loss);
        } else {
            print_piece(first);
        }
    }
}

char *line_output_error_tail(const struct line_output *output)
{
    return tail_lines(&output->error_tail);
}
