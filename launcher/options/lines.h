/* The lines of a file that a person wrote, without comments, blank lines or space around them. */
#ifndef OPTIONS_LINES_H
#define OPTIONS_LINES_H

#include "common/buffer.h"

struct lines {
    struct buffer text;
    char *rest;
    size_t number; /* of the line last returned, from 1 */
};

/* Close the zeroed `lines` afterwards, whether or not this fails. */
bool lines_open(struct lines *lines, const char *path, struct error *error);
/* The next line, which the caller may change, or NULL at the end. */
char *lines_next(struct lines *lines);
void lines_close(struct lines *lines);

/* Cuts the space off both ends, in place. */
char *trim(char *text);

#endif
