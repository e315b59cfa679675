/* A list runs for days, and people edit theirs meanwhile. A file of ordinary size is therefore read
 * once and kept. A larger one is read piece by piece, and must not change: half of an old line and
 * half of a new one would be a command that nobody wrote. */
#include "launcher/each/source.h"

#include "common/memory.h"
#include "common/nonblocking.h"
#include "common/process.h"

#include <assert.h>
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum { LARGEST_KEPT_FILE = 16 << 20, PIECE_SIZE = 256 << 10 };

static const char BYTE_ORDER_MARK[] = "\xef\xbb\xbf";

struct list_source {
    struct ev_loop *loop;
    char *name;
    int fd;
    struct stat status; /* when it was opened */
    off_t first_offset; /* standard input may have been read in part */
    struct nonblocking pipe;
    ev_io readable;

    struct buffer text;
    size_t next; /* where in `text` the next line starts */
    bool is_kept, has_ended, follows_carriage_return;
    struct buffer line;
    uint64_t line_number;
};

bool source_is_file(const struct list_source *source)
{
    return S_ISREG(source->status.st_mode);
}

const char *source_name(const struct list_source *source)
{
    return source->name;
}

uint64_t source_line_number(const struct list_source *source)
{
    return source->line_number;
}

static void on_readable(struct ev_loop *loop, ev_io *watcher, int events)
{
    (void)events;
    ev_io_stop(loop, watcher);
}

/* A FIFO that has had no writer yet reads as empty, but does not poll as ready. */
static bool pipe_is_ready(struct list_source *source)
{
    if (ev_is_active(&source->readable))
        return false;
    if (poll(&(struct pollfd){.fd = source->fd, .events = POLLIN}, 1, source->loop ? 0 : -1) > 0)
        return true;
    if (source->loop)
        ev_io_start(source->loop, &source->readable);
    return false;
}

static bool differs(const struct stat *now, const struct stat *before)
{
    return now->st_size != before->st_size || now->st_mtim.tv_sec != before->st_mtim.tv_sec ||
           now->st_mtim.tv_nsec != before->st_mtim.tv_nsec;
}

static bool has_changed(const struct list_source *source)
{
    struct stat now;
    return fstat(source->fd, &now) == 0 && differs(&now, &source->status);
}

bool source_was_edited(const struct list_source *source)
{
    struct stat now;
    return source_is_file(source) && source->fd != STDIN_FILENO && stat(source->name, &now) == 0 &&
           differs(&now, &source->status);
}

/* SOURCE_LINE means that it is worth looking for one again. */
static enum source_result read_piece(struct list_source *source, struct error *error)
{
    if (!source_is_file(source) && !pipe_is_ready(source))
        return SOURCE_WAITING;
    if (!source->is_kept) {
        buffer_drop(&source->text, source->next);
        source->next = 0;
    }
    const ssize_t got =
        nonblocking_read(&source->pipe, buffer_reserve(&source->text, PIECE_SIZE), PIECE_SIZE);
    if (got < 0 && would_block())
        return SOURCE_LINE;
    if (got < 0) {
        fail_errno(error, "cannot read the list %s", source->name);
        return SOURCE_FAILED;
    }
    if (source_is_file(source) && !source->is_kept && has_changed(source)) {
        fail(error, "%s has changed since pxrun checked it, so no line after %" PRIu64 " starts",
             source->name, source->line_number);
        return SOURCE_FAILED;
    }
    source->text.length += (size_t)got;
    source->has_ended = got == 0;
    return SOURCE_LINE;
}

static enum source_result refuse_line(const struct list_source *source, size_t length,
                                      struct error *error)
{
    const uint64_t number = source->line_number + 1;
    if (length > MAX_LINE_LENGTH)
        fail_usage(error, "%s:%" PRIu64 ": a line may have %d bytes at most; put it in a script",
                   source->name, number, MAX_LINE_LENGTH);
    else
        fail_usage(error,
                   "%s:%" PRIu64 " has a NUL byte; save the list as UTF-8, with one entry a line",
                   source->name, number);
    return SOURCE_FAILED;
}

static char *take_line(struct list_source *source, size_t length)
{
    const char *start = source->text.data + source->next;
    source->line.length = 0;
    buffer_append(&source->line, start, length);
    source->follows_carriage_return = start[length] == '\r';
    source->next = MIN(source->next + length + 1, source->text.length);

    char *text = buffer_text(&source->line);
    if (++source->line_number == 1 && strncmp(text, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0)
        text += strlen(BYTE_ORDER_MARK);
    return text;
}

enum source_result source_next(struct list_source *source, char **text, struct error *error)
{
    enum source_result result = SOURCE_LINE;
    while (result == SOURCE_LINE) {
        const char *rest = buffer_text(&source->text) + source->next;
        const size_t rest_length = source->text.length - source->next;
        if (source->follows_carriage_return && rest_length > 0) {
            source->follows_carriage_return = false;
            source->next += *rest == '\n';
            continue;
        }

        const size_t length = strcspn(rest, "\r\n");
        if (length > MAX_LINE_LENGTH || (length < rest_length && rest[length] == '\0'))
            return refuse_line(source, length, error);
        if (length < rest_length || (source->has_ended && length > 0)) {
            *text = take_line(source, length);
            return SOURCE_LINE;
        }
        result = source->has_ended ? SOURCE_ENDED : read_piece(source, error);
    }
    return result;
}

void source_rewind(struct list_source *source)
{
    assert(source_is_file(source));
    source->next = 0;
    source->line_number = 0;
    source->follows_carriage_return = false;
    if (source->is_kept)
        return;
    source->text.length = 0;
    source->has_ended = false;
    lseek(source->fd, source->first_offset, SEEK_SET);
}

struct list_source *source_open(struct ev_loop *loop, const char *path, struct error *error)
{
    const bool is_stdin = strcmp(path, "-") == 0;
    struct list_source *source = xcalloc(1, sizeof *source);
    source->loop = loop;
    source->name = xstrdup(is_stdin ? "stdin" : path);
    source->fd = is_stdin ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                          : open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC | O_NOCTTY);
    ev_io_init(&source->readable, on_readable, MAX(source->fd, 0), EV_READ);
    const bool is_open = source->fd >= 0 && fstat(source->fd, &source->status) == 0;
    if (!is_open || S_ISDIR(source->status.st_mode)) {
        errno = is_open ? EISDIR : errno;
        fail_errno(error, "cannot open the list %s", source->name);
        source_close(source);
        return NULL;
    }
    source->pipe = nonblocking_open(source->fd, O_RDONLY);
    source->first_offset = lseek(source->fd, 0, SEEK_CUR);
    source->is_kept = source_is_file(source) && source->status.st_size <= LARGEST_KEPT_FILE;
    return source;
}

void source_close(struct list_source *source)
{
    if (!source)
        return;
    if (source->loop)
        ev_io_stop(source->loop, &source->readable);
    close_once(&source->fd);
    buffer_free(&source->text);
    buffer_free(&source->line);
    free(source->name);
    free(source);
}
