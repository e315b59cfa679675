/* The text of a list, line by line: from a file, which can be read again, or from a pipe. */
#ifndef EACH_SOURCE_H
#define EACH_SOURCE_H

#include "common/error.h"

#include <ev.h>
#include <stdint.h>

/* The kernel passes no longer argument to a program. */
enum { MAX_LINE_LENGTH = (128 << 10) - 1 };

enum source_result {
    SOURCE_LINE,
    SOURCE_WAITING, /* the loop wakes when the pipe has more */
    SOURCE_ENDED,
    SOURCE_FAILED, /* nothing more can be read */
};

struct list_source;

/* "-" is standard input. `loop` may be NULL: source_next then waits for a pipe itself. */
struct list_source *source_open(struct ev_loop *loop, const char *path, struct error *error);
void source_close(struct list_source *source);

/* What messages call it. */
const char *source_name(const struct list_source *source);
bool source_is_file(const struct list_source *source);
/* Whether a file was written to, or replaced, since it was opened. */
bool source_was_edited(const struct list_source *source);
/* Only for a file. */
void source_rewind(struct list_source *source);

/* The text has no line end. The caller may change it, and it is good until the next call. */
enum source_result source_next(struct list_source *source, char **text, struct error *error);
/* Of the latest line, from 1. */
uint64_t source_line_number(const struct list_source *source);

#endif
