/* The table of --steps. Its columns have fixed widths, so that a million rows need no memory. */
#ifndef INSPECT_STEP_TABLE_H
#define INSPECT_STEP_TABLE_H

#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

/* `with_ended` adds the columns that only an ended step has. */
void step_table_print_heading(FILE *out, bool with_ended);
/* Takes any JSON, since a log may have been edited. */
void step_table_print_row(FILE *out, const json_t *step, bool with_ended);

#endif
