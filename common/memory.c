#include "common/memory.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

void *must(void *allocated)
{
    if (!allocated) {
        fputs("pxrun: out of memory\n", stderr);
        _exit(EXIT_FAILURE);
    }
    return allocated;
}

void *xcalloc(size_t count, size_t size)
{
    return must(calloc(MAX(count, 1), size));
}

void *xreallocarray(void *array, size_t count, size_t size)
{
    return must(reallocarray(array, MAX(count, 1), size));
}

char *xstrdup(const char *text)
{
    return must(strdup(text));
}

char *xstrndup(const char *text, size_t length)
{
    return must(strndup(text, length));
}

char *xasprintf(const char *format, ...)
{
    char *text;
    va_list arguments;
    va_start(arguments, format);
    const int length = vasprintf(&text, format, arguments);
    va_end(arguments);
    return must(length < 0 ? NULL : text);
}
