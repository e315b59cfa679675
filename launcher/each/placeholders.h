/* {} and its relatives, which mean what they do in GNU parallel. */
#ifndef EACH_PLACEHOLDERS_H
#define EACH_PLACEHOLDERS_H

#include "common/error.h"

#include <stdint.h>

#define NUMBER_PLACEHOLDER "{#}"

/* These accept NULL. The second leaves out {#}, and the third all others. */
bool has_placeholder(const char *text);
bool has_text_placeholder(const char *text);
bool has_number_placeholder(const char *text);

/* `doubled`, if not NUL, is a character of the line that the result's reader takes literally only
 * in pairs. The caller frees the result. */
char *placeholders_replace(const char *text, const char *line, uint64_t number, char doubled);
/* Refuses those that only GNU parallel knows. Accepts NULL. */
bool placeholders_check(const char *text, struct error *error);

#endif
