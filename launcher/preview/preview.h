/* Seeing a step without running it: --dry-run, --explain and --save-allocation. */
#ifndef PREVIEW_PREVIEW_H
#define PREVIEW_PREVIEW_H

#include "launcher/options/options.h"
#include "placement/model/allocation.h"

/* The allocation that --allocation or --topology describes. A saved job brings its variables along:
 * they are added to the parts' requests, unless those have inherited some of their own. */
struct allocation *preview_load_allocation(const struct options *options, struct error *error);

/* Saves the allocation, prints the plan, or both, as the options say. */
bool preview(const struct options *options, const struct allocation *allocation,
             struct error *error);

#endif
