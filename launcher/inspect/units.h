/* Memory as tables show it. */
#ifndef INSPECT_UNITS_H
#define INSPECT_UNITS_H

#include "common/memory.h"

#include <inttypes.h>

static inline uint64_t mib_of(uint64_t kib)
{
    return (kib + 1023) / 1024;
}

/* "812M" or "12.4G", rounded up, with the letters that --mem takes. The caller frees it. */
static inline char *format_memory(uint64_t kib)
{
    const uint64_t mib = mib_of(kib);
    if (mib < 10000)
        return xasprintf("%" PRIu64 "M", mib);
    const uint64_t tenths_of_gib = (10 * mib + 1023) / 1024;
    return xasprintf("%" PRIu64 ".%" PRIu64 "G", tenths_of_gib / 10, tenths_of_gib % 10);
}

#endif
