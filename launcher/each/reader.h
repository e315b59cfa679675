/* What the lines of a list mean: commands with their options, or arguments for a program. */
#ifndef EACH_READER_H
#define EACH_READER_H

#include "launcher/each/line.h"
#include "launcher/each/source.h"

enum reading {
    READ_LINE,
    READ_SKIPPED_LINE, /* the history has it as ok, and nothing above its wait has run since */
    READ_BAD_LINE,     /* the error says why, but not where */
    READ_BARRIER,
    READ_WAITING,
    READ_END,
    READ_FAILURE,
};

struct reader;

/* It borrows the source and the history, which is NULL if there is no log. */
struct reader *reader_create(const struct options *command, struct list_source *source,
                             struct line_history *history);
void reader_destroy(struct reader *reader);

/* Sets *line, which the caller destroys, for READ_LINE and READ_BAD_LINE, and else to NULL. */
enum reading reader_next(struct reader *reader, struct line **line, struct error *error);
void reader_rewind(struct reader *reader);

const struct list_source *reader_source(const struct reader *reader);
/* The number of the first comment that a batch system would take for options, or 0. */
uint64_t reader_first_directive(const struct reader *reader);
/* That of the first finished line whose output was written under another number, or 0. */
uint64_t reader_first_moved(const struct reader *reader);
/* The options of a line that has none of its own. Release them. */
struct line_options *reader_default_options(struct reader *reader, struct error *error);

#endif
