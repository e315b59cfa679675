/* The salloc command that gets a job for a line that was typed on a login node. */
#ifndef OPTIONS_SALLOC_H
#define OPTIONS_SALLOC_H

#include "launcher/options/arguments.h"
#include "launcher/options/options.h"

/* Sets `salloc`, `salloc_pxrun` and `salloc_line`, to "salloc OPTIONS pxrun OPTIONS PROGRAM". */
void salloc_describe(struct options *options, const struct choices *choices,
                     const struct arguments *arguments);

#endif
