/* The last few lines of a stream, for a message about its writer. */
#ifndef COMMON_TAIL_H
#define COMMON_TAIL_H

#include "common/buffer.h"

enum { TAIL_BYTES = 400 };

/* Appends, and drops what is no longer near the end. */
void tail_keep(struct buffer *tail, struct bytes bytes);
/* Without the last newline. The caller frees the result. */
char *tail_lines(const struct buffer *tail);

#endif
