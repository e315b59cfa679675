/* Claims for tests in C, reported in the Test Anything Protocol. */
#ifndef TESTS_TAP_H
#define TESTS_TAP_H

#include <stdbool.h>
#include <stdint.h>

/* Each reports one claim, described as by printf, and returns whether it holds.
 * A string may be NULL, which equals only NULL and contains nothing. */
bool tap_ok(bool holds, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool tap_same_number(int64_t got, int64_t expected, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool tap_same_text(const char *got, const char *expected, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
bool tap_contains(const char *text, const char *piece, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

/* A line for whoever reads the log. */
void tap_note(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Ends the report, and returns the status for main. */
int tap_done(void);

#endif
