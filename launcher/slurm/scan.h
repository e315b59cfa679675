/* For the small parsers of what Slurm prints. */
#ifndef SLURM_SCAN_H
#define SLURM_SCAN_H

#include "common/strings.h"

#include <string.h>

/* Moves the cursor past `prefix`, if that comes next. */
static inline bool skip_prefix(const char **cursor, const char *prefix)
{
    if (!starts_with(*cursor, prefix))
        return false;
    *cursor += strlen(prefix);
    return true;
}

#endif
