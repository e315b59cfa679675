/* --dry-run of a list: its commands, and how many of them would run at once. */
#ifndef EACH_DRY_RUN_H
#define EACH_DRY_RUN_H

#include "launcher/each/reader.h"
#include "placement/model/allocation.h"

bool list_print_plan(const struct options *options, struct reader *reader,
                     const struct allocation *allocation, struct error *error);

#endif
