/* The line to suggest to someone who typed pxrun on a login node, with no job. */
#ifndef OPTIONS_SALLOC_H
#define OPTIONS_SALLOC_H

#include "launcher/options/choices.h"
#include "launcher/options/options.h"

/* "salloc OPTIONS pxrun OPTIONS PROGRAM", quoted for a shell. The caller frees it. */
char *salloc_line(const struct choices *choices, const struct options *options);

#endif
