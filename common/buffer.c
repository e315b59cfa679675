#include "common/buffer.h"

#include "common/memory.h"

#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

enum { READ_SIZE = 64 * 1024 };

struct bytes bytes_of(const struct buffer *buffer)
{
    return (struct bytes){buffer->data, buffer->length};
}

char *buffer_reserve(struct buffer *buffer, size_t length)
{
    if (!buffer->data || length > buffer->capacity - buffer->length) {
        buffer->capacity = MAX(buffer->length + length, 2 * buffer->capacity);
        buffer->data = xreallocarray(buffer->data, buffer->capacity, 1);
    }
    return buffer->data + buffer->length;
}

void buffer_append(struct buffer *buffer, const void *bytes, size_t length)
{
    if (length > 0)
        memcpy(buffer_reserve(buffer, length), bytes, length);
    buffer->length += length;
}

void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
{
    va_list again;
    va_copy(again, arguments);
    const size_t length = (size_t)vsnprintf(NULL, 0, format, arguments);
    vsnprintf(buffer_reserve(buffer, length + 1), length + 1, format, again);
    va_end(again);
    buffer->length += length;
}

void buffer_printf(struct buffer *buffer, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(buffer, format, arguments);
    va_end(arguments);
}

void buffer_drop(struct buffer *buffer, size_t length)
{
    buffer->length -= length;
    if (length > 0 && buffer->length > 0)
        memmove(buffer->data, buffer->data + length, buffer->length);
}

char *buffer_text(struct buffer *buffer)
{
    *buffer_reserve(buffer, 1) = '\0';
    return buffer->data;
}

char *buffer_take(struct buffer *buffer)
{
    char *text = buffer_text(buffer);
    *buffer = (struct buffer){0};
    return text;
}

void buffer_free(struct buffer *buffer)
{
    free(buffer->data);
    *buffer = (struct buffer){0};
}

bool buffer_read_file(struct buffer *buffer, const char *path, size_t limit, struct error *error)
{
    const int fd = open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return fail_errno(error, "cannot open %s", path);
    const size_t start = buffer->length;
    ssize_t got;
    do {
        got = read(fd, buffer_reserve(buffer, READ_SIZE), READ_SIZE);
        buffer->length += (size_t)MAX(got, 0);
    } while (got > 0 && buffer->length - start <= limit);
    if (got < 0)
        fail_errno(error, "cannot read %s", path);
    else if (got > 0)
        fail(error, "%s is longer than the limit of %zu KiB", path, limit / 1024);
    close(fd);
    return got == 0;
}
