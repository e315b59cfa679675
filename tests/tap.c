#include "tests/tap.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_LINE = 4096 };

static unsigned claims, failures;

/* A newline would end the line early, and a '#' would start a directive. */
__attribute__((format(printf, 1, 0))) static void finish_line(const char *format, va_list arguments)
{
    char line[LONGEST_LINE];
    vsnprintf(line, sizeof line, format, arguments);
    for (const char *c = line; *c; c++) {
        if (*c == '\n' || *c == '#')
            putchar('\\');
        putchar(*c == '\n' ? 'n' : *c);
    }
    putchar('\n');
    fflush(stdout);
}

__attribute__((format(printf, 2, 0))) static void report(bool holds, const char *format,
                                                         va_list arguments)
{
    failures += !holds;
    printf("%s %u - ", holds ? "ok" : "not ok", ++claims);
    finish_line(format, arguments);
}

static const char *or_null(const char *text)
{
    return text ? text : "(null)";
}

bool tap_ok(bool holds, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(holds, format, arguments);
    va_end(arguments);
    return holds;
}

bool tap_same_number(int64_t got, int64_t expected, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    report(got == expected, format, arguments);
    va_end(arguments);
    if (got != expected)
        tap_note("got %" PRId64 ", expected %" PRId64, got, expected);
    return got == expected;
}

bool tap_same_text(const char *got, const char *expected, const char *format, ...)
{
    const bool holds = got && expected ? strcmp(got, expected) == 0 : got == expected;
    va_list arguments;
    va_start(arguments, format);
    report(holds, format, arguments);
    va_end(arguments);
    if (!holds) {
        tap_note("     got: %s", or_null(got));
        tap_note("expected: %s", or_null(expected));
    }
    return holds;
}

bool tap_contains(const char *text, const char *piece, const char *format, ...)
{
    const bool holds = text && strstr(text, piece);
    va_list arguments;
    va_start(arguments, format);
    report(holds, format, arguments);
    va_end(arguments);
    if (!holds)
        tap_note("no '%s' in: %s", piece, or_null(text));
    return holds;
}

void tap_note(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    fputs("# ", stdout);
    finish_line(format, arguments);
    va_end(arguments);
}

int tap_done(void)
{
    printf("1..%u\n", claims);
    return failures > 0 || claims == 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
