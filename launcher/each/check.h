/* A file is checked whole before any of its lines starts. */
#ifndef EACH_CHECK_H
#define EACH_CHECK_H

#include "launcher/each/reader.h"
#include "placement/model/allocation.h"

struct line_counts {
    uint64_t lines, skipped;
    bool some_have_options;
    uint64_t first_with_last_blank; /* the number of an argument that ends in one, or 0 */
};

/* Each of these rewinds the reader. The error has a line for each of the first bad lines. */
bool check_syntax(struct reader *reader, struct line_counts *counts, struct error *error);
/* Finds the lines that could not run even in an idle job. */
bool check_sizes(struct reader *reader, const struct allocation *allocation, struct error *error);

/* The same for the command's own options, which reads no line. */
bool check_default_size(struct reader *reader, const struct allocation *allocation,
                        struct error *error);

#endif
