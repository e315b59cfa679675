/* What --backtrace prints. */
#ifndef INSPECT_BACKTRACE_H
#define INSPECT_BACKTRACE_H

#include "launcher/inspect/reports.h"

#include <stdio.h>

/* Each stack once, with its ranks, the rarest first. Why ranks have none goes to `problems`.
 * Returns whether every rank that runs has one. */
bool backtrace_print(FILE *out, FILE *problems, const struct reports *reports);

#endif
