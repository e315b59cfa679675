/* What --backtrace prints. */
#ifndef RECORDS_BACKTRACE_H
#define RECORDS_BACKTRACE_H

#include "launcher/records/reports.h"

#include <stdio.h>

/* Each stack once, with its ranks, the rarest first. Why ranks have none goes to `problems`.
 * Returns whether every rank that runs has one. */
bool backtrace_print(FILE *out, FILE *problems, const struct reports *reports);
/* The first rank of the rarest stack, if that is the only one so rare and others differ; or NULL.
 */
const struct reported_rank *backtrace_odd_rank(const struct reports *reports);

#endif
