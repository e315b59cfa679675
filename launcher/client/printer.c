/* Streams that lead to one place share a destination and its queue, so their lines never mix.
 * Streams that lead to different places do not, so a note gets past a stalled standard output.
 *
 * The tasks get credit for output once it is written, which is how a slow reader slows them. After
 * a signal to end, that would keep them from saving their work, so credit is then given in
 * advance, for as much as memory should hold. */
#include "launcher/client/printer.h"

#include "common/log.h"
#include "common/memory.h"
#include "common/number.h"
#include "common/process.h"
#include "launcher/client/terminal.h"
#include "launcher/client/writer.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { MAX_DESTINATIONS = 2 * STREAM_COUNT + 1, MAX_CREDIT_IN_ADVANCE = 64 << 20 };

static const double SLOW_START_SECONDS = 2;
static const double STALL_CHECK_SECONDS = 0.25;
static const char ERASE_LINE[] = "\r\033[K";

struct destination {
    struct printer *printer;
    struct writer *writer;
    char *name;
    bool ends_in_mid_line;
    int first_error;
    uint64_t unreported_loss;
};

struct printer {
    struct ev_loop *loop;
    const struct options *options;
    const struct printer_handlers *handlers;
    void *owner;
    struct destination destinations[MAX_DESTINATIONS];
    size_t destination_count;
    struct destination *streams[STREAM_COUNT], *notes, *records;
    bool is_raw, has_lost_reader, tasks_ended, is_finishing;

    /* Bytes of the tasks' output. */
    uint64_t received, passed, credited, lost;

    double stall_limit, stall_limit_since; /* 0 until there is one */
    ev_timer stall_check;

    double began;
    char *stage;
    ev_timer slow_start;
    bool shows_stages, progress_is_shown;
};

/* Frees the text. */
static void print_own(struct printer *printer, char *text)
{
    writer_write(printer->notes->writer, (struct bytes){text, strlen(text)}, false);
    free(text);
}

static void erase_progress(struct printer *printer)
{
    if (!printer->progress_is_shown)
        return;
    printer->progress_is_shown = false;
    print_own(printer, xstrdup(ERASE_LINE));
}

void printer_show_progress(struct printer *printer, const char *text)
{
    const struct destination *notes = printer->notes;
    if (notes->ends_in_mid_line || writer_backlog(notes->writer) > 0 ||
        terminal_is_anothers(STDERR_FILENO))
        return;
    print_own(printer, xasprintf("%s%s", ERASE_LINE, text));
    printer->progress_is_shown = true;
}

void printer_end_progress(struct printer *printer)
{
    ev_timer_stop(printer->loop, &printer->slow_start);
    printer->shows_stages = false;
    erase_progress(printer);
}

static void show_stage(struct printer *printer)
{
    if (!printer->shows_stages || !printer->stage)
        return;
    char *text =
        xasprintf("pxrun: %.60s (%.0f s)", printer->stage, monotonic_seconds() - printer->began);
    printer_show_progress(printer, text);
    free(text);
}

static void on_slow_start(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct printer *printer = timer->data;
    printer->shows_stages = isatty(STDERR_FILENO);
    show_stage(printer);
}

void printer_note(struct printer *printer, enum note_kind kind, const char *format, ...)
{
    const struct options *options = printer->options;
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);

    const char *end = printer->is_raw ? "\r\n" : "\n";
    if (kind == NOTE_WAITING)
        printer_end_progress(printer);
    if (kind == NOTE_STAGE && options->verbose) {
        const double milliseconds = 1000 * (monotonic_seconds() - printer->began);
        erase_progress(printer);
        print_own(printer,
                  xasprintf("pxrun: [%8.1f ms] %s%s", milliseconds, buffer_text(&text), end));
    } else if (kind == NOTE_STAGE) {
        free(printer->stage);
        printer->stage = buffer_take(&text);
        show_stage(printer);
    } else if (!options->quiet || kind == NOTE_ERROR || kind == NOTE_EXPLANATION) {
        const char *prefix = kind == NOTE_REMARK ? "note: " : "";
        erase_progress(printer);
        print_own(printer, xasprintf("pxrun: %s%s%s", prefix, buffer_text(&text), end));
        printer->notes->ends_in_mid_line = false;
    }
    buffer_free(&text);
}

void printer_set_raw(struct printer *printer, bool raw)
{
    printer->is_raw = raw;
}

static void give_credit(struct printer *printer)
{
    uint64_t due = printer->passed;
    if (printer->stall_limit > 0)
        due = MIN(printer->received, printer->passed + MAX_CREDIT_IN_ADVANCE);
    if (due <= printer->credited)
        return;
    const uint64_t bytes = due - printer->credited;
    printer->credited = due;
    if (printer->handlers)
        printer->handlers->credited(printer->owner, bytes);
}

static void print_counted(struct destination *destination, struct bytes bytes)
{
    struct printer *printer = destination->printer;
    if (bytes.length == 0)
        return;
    if (destination == printer->notes)
        erase_progress(printer);
    destination->ends_in_mid_line = bytes.data[bytes.length - 1] != '\n';
    printer->received += bytes.length;
    writer_write(destination->writer, bytes, true);
}

void printer_output(struct printer *printer, const struct output_chunk *chunk)
{
    print_counted(printer->streams[chunk->stream], chunk->data);
}

void printer_record(struct printer *printer, const char *record)
{
    char *line = xasprintf("%s\n", record);
    print_counted(printer->records, (struct bytes){line, strlen(line)});
    free(line);
}

bool printer_is_idle(const struct printer *printer)
{
    for (size_t i = 0; i < printer->destination_count; i++)
        if (writer_backlog(printer->destinations[i].writer) > 0)
            return false;
    return true;
}

bool printer_has_room(const struct printer *printer)
{
    return printer->credited == printer->received;
}

uint64_t printer_lost_bytes(const struct printer *printer)
{
    return printer->lost;
}

bool printer_has_lost_reader(const struct printer *printer)
{
    return printer->has_lost_reader;
}

static void report_losses(struct printer *printer)
{
    for (size_t i = 0; i < printer->destination_count; i++) {
        struct destination *destination = &printer->destinations[i];
        const int late_error = writer_settle(destination->writer);
        if (late_error) {
            printer->lost++; /* nobody knows how much */
            printer_note(printer, NOTE_ERROR, "lost output meant for %s: %s", destination->name,
                         strerror(late_error));
        }
        const uint64_t bytes = destination->unreported_loss;
        destination->unreported_loss = 0;
        if (bytes > 0)
            printer_note(printer, NOTE_ERROR, "lost %" PRIu64 " byte%s meant for %s", bytes,
                         plural(bytes), destination->name);
    }
}

static void stop_if_finished(struct printer *printer)
{
    if (!printer->is_finishing || !printer_is_idle(printer))
        return;
    report_losses(printer);
    if (printer_is_idle(printer))
        ev_break(printer->loop, EVBREAK_ALL);
}

static void on_passed(void *owner, size_t bytes)
{
    const struct destination *destination = owner;
    destination->printer->passed += bytes;
    give_credit(destination->printer);
}

/* Later output is still tried: someone may make room on the disk. */
static void on_lost(void *owner, size_t bytes, int cause)
{
    struct destination *destination = owner;
    struct printer *printer = destination->printer;
    const bool reader_left = cause == EPIPE || cause == ECONNRESET;
    printer->lost += bytes;
    /* `pxrun yes | head` needs no word, but the last output of a step that is being ended does. */
    if (!reader_left || printer->stall_limit > 0)
        destination->unreported_loss += bytes;
    if (cause == destination->first_error || (destination->first_error && !reader_left))
        return;

    destination->first_error = cause;
    log_debug("cannot write to %s: errno %d", destination->name, cause);
    if (reader_left) {
        printer->has_lost_reader = true;
        if (printer->handlers)
            printer->handlers->reader_left(printer->owner);
    } else if (cause == ETIMEDOUT && printer->stall_limit > 0) {
        printer_note(printer, NOTE_ERROR,
                     "the reader of %s has taken nothing for %.0f s since pxrun was told to end, "
                     "so pxrun waits for it no longer",
                     destination->name, printer->stall_limit);
    } else {
        printer_note(printer, NOTE_ERROR,
                     "cannot write to %s: %s; the tasks run on, but pxrun will fail",
                     destination->name, strerror(cause));
    }
}

static void on_emptied(void *owner)
{
    const struct destination *destination = owner;
    stop_if_finished(destination->printer);
}

static void on_stall_check(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct printer *printer = timer->data;
    if (!printer->tasks_ended && printer_has_room(printer))
        return; /* nobody waits for the reader yet */
    for (size_t i = 0; i < printer->destination_count; i++) {
        struct writer *writer = printer->destinations[i].writer;
        const double since = MAX(writer_last_progress(writer), printer->stall_limit_since);
        if (writer_backlog(writer) > 0 && monotonic_seconds() - since >= printer->stall_limit)
            writer_abandon(writer);
    }
}

void printer_limit_stalls(struct printer *printer, double seconds)
{
    assert(seconds > 0);
    if (printer->stall_limit > 0) {
        printer->stall_limit = MIN(printer->stall_limit, seconds);
        return;
    }
    printer->stall_limit = seconds;
    printer->stall_limit_since = monotonic_seconds();
    ev_timer_start(printer->loop, &printer->stall_check);
    give_credit(printer);
}

void printer_note_tasks_ended(struct printer *printer)
{
    printer->tasks_ended = true;
}

void printer_finish(struct printer *printer)
{
    printer_end_progress(printer);
    printer->tasks_ended = printer->is_finishing = true;
    stop_if_finished(printer);
}

void printer_drain(struct printer *printer)
{
    printer_finish(printer);
    while (!printer_is_idle(printer))
        ev_run(printer->loop, 0);
    printer->is_finishing = false;
}

static struct destination *destination_for(struct printer *printer, int fd, const char *name)
{
    static const struct writer_handlers handlers = {on_passed, on_lost, on_emptied};
    for (size_t i = 0; i < printer->destination_count; i++)
        if (writer_serves(printer->destinations[i].writer, fd))
            return &printer->destinations[i];

    assert(printer->destination_count < MAX_DESTINATIONS);
    struct destination *destination = &printer->destinations[printer->destination_count++];
    *destination =
        (struct destination){.printer = printer,
                             .writer = writer_create(printer->loop, fd, &handlers, destination),
                             .name = xstrdup(name)};
    return destination;
}

void printer_redirect(struct printer *printer, enum stream stream, int fd, const char *name)
{
    printer->streams[stream] = destination_for(printer, fd, name);
}

void printer_redirect_records(struct printer *printer, int fd, const char *name)
{
    printer->records = destination_for(printer, fd, name);
}

struct printer *printer_create(struct ev_loop *loop, const struct options *options,
                               const struct printer_handlers *handlers, void *owner)
{
    struct printer *printer = xcalloc(1, sizeof *printer);
    *printer = (struct printer){.loop = loop,
                                .options = options,
                                .handlers = handlers,
                                .owner = owner,
                                .began = monotonic_seconds()};
    printer_redirect(printer, STREAM_OUTPUT, STDOUT_FILENO, "standard output");
    printer_redirect(printer, STREAM_ERROR, STDERR_FILENO, "standard error");
    printer->notes = printer->streams[STREAM_ERROR];
    ev_timer_init(&printer->slow_start, on_slow_start, SLOW_START_SECONDS, 0);
    ev_timer_init(&printer->stall_check, on_stall_check, STALL_CHECK_SECONDS, STALL_CHECK_SECONDS);
    printer->slow_start.data = printer->stall_check.data = printer;
    if (!options->quiet)
        ev_timer_start(loop, &printer->slow_start);
    return printer;
}

void printer_destroy(struct printer *printer)
{
    if (!printer)
        return;
    printer_end_progress(printer);
    ev_timer_stop(printer->loop, &printer->stall_check);
    for (size_t i = 0; i < printer->destination_count; i++) {
        writer_destroy(printer->destinations[i].writer);
        free(printer->destinations[i].name);
    }
    free(printer->stage);
    free(printer);
}
