/* What --ranks prints. */
#ifndef INSPECT_RANKS_H
#define INSPECT_RANKS_H

#include "launcher/records/reports.h"

#include <stdio.h>

/* A row for each set of like ranks, the odd ones first, and never more than a screen. */
void ranks_print_table(FILE *out, const struct reports *reports);
/* Every rank, in the order of `reports`. */
void ranks_print_json(FILE *out, const struct reports *reports);

#endif
