/* Bytes that grow at the end. A zeroed buffer is empty. */
#ifndef COMMON_BUFFER_H
#define COMMON_BUFFER_H

#include "common/error.h"

#include <stdarg.h>
#include <stddef.h>

struct buffer {
    char *data;
    size_t length;
    size_t capacity;
};

/* Bytes that belong to someone else. */
struct bytes {
    const char *data;
    size_t length;
};

struct bytes bytes_of(const struct buffer *buffer);

/* Makes room for `length` more bytes and returns where they go. The caller adds to ->length. */
char *buffer_reserve(struct buffer *buffer, size_t length);
void buffer_append(struct buffer *buffer, const void *bytes, size_t length);
void buffer_printf(struct buffer *buffer, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
void buffer_vprintf(struct buffer *buffer, const char *format, va_list arguments)
    __attribute__((format(printf, 2, 0)));
/* Removes the first `length` bytes. */
void buffer_drop(struct buffer *buffer, size_t length);
/* The contents as a string, good until the buffer changes. */
char *buffer_text(struct buffer *buffer);
/* The contents as a string that the caller frees. The buffer is left empty. */
char *buffer_take(struct buffer *buffer);
void buffer_free(struct buffer *buffer);

/* Appends a whole file, or fails as soon as it proves longer than `limit`. */
bool buffer_read_file(struct buffer *buffer, const char *path, size_t limit, struct error *error);

#endif
