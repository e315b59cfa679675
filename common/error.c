#include "common/error.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

__attribute__((format(printf, 3, 0))) static void
describe(struct error *error, enum exit_status status, const char *format, va_list arguments)
{
    struct error described = {.status = status};
    vsnprintf(described.text, sizeof described.text, format, arguments);
    *error = described;
}

bool fail(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(error, STATUS_FAILED, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_usage(struct error *error, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    describe(error, STATUS_USAGE, format, arguments);
    va_end(arguments);
    return false;
}

bool fail_errno(struct error *error, const char *format, ...)
{
    const int cause = errno;
    va_list arguments;
    va_start(arguments, format);
    describe(error, STATUS_FAILED, format, arguments);
    va_end(arguments);
    return fail(error, "%s: %s", error->text, strerror(cause));
}
