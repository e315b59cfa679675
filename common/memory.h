/* Allocation that cannot fail. Every input is bounded before it is stored, so
 * running out of memory is no case that a caller could mend: it ends the process. */
#ifndef COMMON_MEMORY_H
#define COMMON_MEMORY_H

#include <stddef.h>

#define LENGTH_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))

/* Returns `allocated`, the result of a library's allocation, unless it is NULL. */
void *must(void *allocated) __attribute__((returns_nonnull));

void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xreallocarray(void *array, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xstrndup(const char *text, size_t length) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) __attribute__((returns_nonnull, format(printf, 1, 2)));

#endif
