/* Why a call failed, in words for the user. Only the top level prints it. */
#ifndef COMMON_ERROR_H
#define COMMON_ERROR_H

#include <stdbool.h>

enum exit_status {
    STATUS_FAILED = 1, /* a request that cannot be met, or a fault */
    STATUS_USAGE = 2,  /* an unknown option or a malformed value */
    STATUS_HUNG = 124, /* as timeout(1) gives */
    STATUS_CANNOT_RUN = 126,
    STATUS_NOT_FOUND = 127,
    STATUS_SIGNALLED = 128, /* plus the signal's number */
};

struct error {
    enum exit_status status;
    char text[2048]; /* without "pxrun: " or a last newline */
    bool is_policy;  /* the site forbids it, so it may not be handed to srun either */
};

/* All three return false, so that a failing function can end with `return fail(...)`.
 * An argument may be error->text itself, to put the cause in context. */
bool fail(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
bool fail_usage(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));
/* Appends ": " and the meaning of errno. */
bool fail_errno(struct error *error, const char *format, ...) __attribute__((format(printf, 2, 3)));

#endif
