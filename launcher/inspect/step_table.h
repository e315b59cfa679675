/* The table of --steps. Its columns have fixed widths, so that a million rows need no memory. */
#ifndef INSPECT_STEP_TABLE_H
#define INSPECT_STEP_TABLE_H

#include <jansson.h>
#include <stdio.h>

void step_table_print_heading(FILE *out);
/* Takes any JSON, since a log may have been edited. */
void step_table_print_row(FILE *out, const json_t *step);

#endif
