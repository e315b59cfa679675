/* Records are only ever appended, each by one write. A kill or a full disk can still tear the last
 * one. The next writer ends that line, so a reader may meet a torn line anywhere, and knows it by
 * its braces that do not close. */
#include "launcher/records/file.h"

#include "common/buffer.h"
#include "common/filename.h"
#include "common/memory.h"
#include "common/number.h"
#include "common/process.h"
#include "common/strings.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define RECORD_START "{\"pxrun\":"
#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define BLANKS " \t\r\n"

struct record_file {
    char *path;
    int fd;
    off_t checked_size;
    bool needs_newline;
};

json_t *record_create(void)
{
    return must(json_pack("{s:i}", "pxrun", RECORD_FORMAT));
}

json_t *json_from_bytes(const char *text)
{
    json_t *json = json_string(text);
    if (json)
        return json;
    char *copy = xstrdup(text);
    for (char *next = copy; *next; next++)
        if (!isascii(*next))
            *next = '?';
    json = json_string(copy);
    free(copy);
    return json;
}

json_t *json_from_words(const struct strings *words)
{
    json_t *json = must(json_array());
    for (size_t i = 0; i < words->count; i++)
        json_array_append_new(json, json_from_bytes(words->items[i]));
    return json;
}

const char *record_find_value(const char *record, const char *key)
{
    const char *found = strstr(record, key);
    return found ? found + strlen(key) + strspn(found + strlen(key), " ") : NULL;
}

static bool quotes_pair_up(const char *text, size_t length)
{
    unsigned char count = 0;
    for (size_t i = 0; i < length; i++)
        count += text[i] == '"';
    return count % 2 == 0;
}

static bool braces_close(const char *line)
{
    /* Most records have one pair of braces and no escape. A list may have a million of them. */
    const char *special = line + 1 + strcspn(line + 1, "{}\\");
    if (*special == '}' && quotes_pair_up(line, (size_t)(special - line)))
        return true;

    size_t depth = 0;
    bool in_string = false;
    for (const char *next = line; *next; next++) {
        if (in_string && *next == '\\' && next[1])
            next++;
        else if (*next == '"')
            in_string = !in_string;
        else if (!in_string && *next == '{')
            depth++;
        else if (!in_string && *next == '}' && --depth == 0)
            return true;
    }
    return false;
}

/* Sets *record to the line's record, or to NULL if it is blank or torn. */
static bool check_line(const char *line, const char *path, size_t number, const char **record,
                       struct error *error)
{
    *record = NULL;
    if (number == 1 && starts_with(line, BYTE_ORDER_MARK))
        line += strlen(BYTE_ORDER_MARK);
    line += strspn(line, BLANKS);
    const size_t length = strcspn(line, "\r\n");
    if (length <= strlen(RECORD_START) && strncmp(line, RECORD_START, length) == 0 &&
        !line[length + strspn(line + length, BLANKS)])
        return true;

    uint64_t format = 0;
    const char *cursor = starts_with(line, RECORD_START) ? line + strlen(RECORD_START) : "";
    cursor += strspn(cursor, " ");
    if (!number_scan(&cursor, UINT32_MAX, &format) || format == 0)
        return fail(error,
                    "%s:%zu is no record of pxrun's, so this is not its log, or was edited; "
                    "name another file with --log",
                    path, number);
    if (format > RECORD_FORMAT)
        return fail(error,
                    "%s:%zu is a record of format %u, and this pxrun knows only %d; use a later "
                    "pxrun, or name another file with --log",
                    path, number, (unsigned)format, RECORD_FORMAT);
    if (line[length] == '\r' && line[length + strspn(line + length, BLANKS)])
        return fail(error, "%s:%zu has carriage returns for line ends; make them newlines", path,
                    number);
    if (braces_close(line))
        *record = line;
    return true;
}

/* With no `take`, it stops at the first whole record. */
static bool read_stream(FILE *stream, const char *path,
                        void (*take)(void *context, const char *line), void *context,
                        struct error *error)
{
    char *line = NULL;
    size_t capacity = 0;
    bool good = true;
    /* A file of other data may have no line ends at all, and is not worth reading to find out. */
    const int first = getc(stream);
    if (first != EOF && (first == '\0' || !strchr("{" BLANKS BYTE_ORDER_MARK, first)))
        return check_line("?", path, 1, &(const char *){NULL}, error);
    ungetc(first, stream);

    for (size_t number = 1; good && getline(&line, &capacity, stream) > 0; number++) {
        const char *record;
        good = check_line(line, path, number, &record, error);
        if (good && record && !take)
            break;
        if (good && record)
            take(context, record);
    }
    free(line);
    if (good && ferror(stream))
        return fail_errno(error, "cannot read the log %s", path);
    return good;
}

bool records_read(const char *path, void (*take)(void *context, const char *line), void *context,
                  struct error *error)
{
    FILE *stream = fopen(path, "re");
    if (!stream) {
        const int cause = errno;
        fail_errno(error, "cannot read the log %s", path);
        errno = cause;
        return false;
    }
    const bool read = read_stream(stream, path, take, context, error);
    fclose(stream);
    errno = 0;
    return read;
}

/* A pipe or a terminal has nothing to check, and nothing that another writer could spoil. */
static bool take_over(struct record_file *file, enum record_lock lock, struct error *error)
{
    struct stat status;
    if (fstat(file->fd, &status) < 0 || !S_ISREG(status.st_mode))
        return true;
    /* Some shared file systems have no locks. That is no reason to keep no records. */
    struct flock whole = {.l_type = lock == RECORD_EXCLUSIVE ? F_WRLCK : F_RDLCK};
    if (fcntl(file->fd, F_OFD_SETLK, &whole) < 0 && (errno == EAGAIN || errno == EACCES))
        return fail(error,
                    "another pxrun is writing the log %s; wait for it to end, or name another "
                    "file with --log",
                    file->path);
    char last = '\n';
    if (status.st_size > 0 && pread(file->fd, &last, 1, status.st_size - 1) != 1)
        return fail_errno(error, "cannot read the log %s", file->path);
    file->needs_newline = last != '\n';
    return status.st_size == 0 || records_read(file->path, NULL, NULL, error);
}

struct record_file *record_file_open(const char *path, enum record_lock lock, struct error *error)
{
    filename_make_folders(path, S_IRWXU);
    const int fd =
        open(path, O_RDWR | O_APPEND | O_CREAT | O_CLOEXEC | O_NOCTTY, S_IRUSR | S_IWUSR);
    if (fd < 0) {
        fail_errno(error, "cannot open the log %s", path);
        return NULL;
    }
    struct record_file *file = xcalloc(1, sizeof *file);
    *file = (struct record_file){.path = xstrdup(path), .fd = fd};
    if (take_over(file, lock, error))
        return file;
    record_file_close(file);
    return NULL;
}

bool record_file_append(struct record_file *file, const char *line, struct error *error)
{
    char *text = xasprintf("%s%s\n", file->needs_newline ? "\n" : "", line);
    const bool written = write_all(file->fd, text, strlen(text));
    if (!written)
        fail_errno(error, "cannot write to the log %s", file->path);
    file->needs_newline = !written;
    free(text);
    return written;
}

char *record_text(const json_t *record)
{
    enum { DIGITS = 13 }; /* of a time since 1970, to the millisecond */
    return must(json_dumps(record, JSON_COMPACT | JSON_REAL_PRECISION(DIGITS)));
}

bool record_file_check(struct record_file *file, struct error *error)
{
    struct stat own, named;
    if (fstat(file->fd, &own) < 0)
        return fail_errno(error, "cannot write to the log %s", file->path);
    if (stat(file->path, &named) < 0 || own.st_dev != named.st_dev || own.st_ino != named.st_ino ||
        own.st_size < file->checked_size)
        return fail(error, "the log %s was moved, replaced or emptied while pxrun wrote it",
                    file->path);
    file->checked_size = own.st_size;
    return true;
}

void record_file_close(struct record_file *file)
{
    if (!file)
        return;
    close(file->fd);
    free(file->path);
    free(file);
}

bool records_are_being_written(const char *path)
{
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    struct flock whole = {.l_type = F_WRLCK};
    const bool is_locked =
        fd >= 0 && fcntl(fd, F_OFD_GETLK, &whole) == 0 && whole.l_type != F_UNLCK;
    close_once(&fd);
    return is_locked;
}
