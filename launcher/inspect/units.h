/* Memory and time as tables show it. */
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

/* "45s", "12m" or "3h", rounded down. The caller frees it. */
static inline char *format_seconds(uint64_t seconds)
{
    enum { MINUTE = 60, HOUR = 3600 };
    if (seconds < 100)
        return xasprintf("%" PRIu64 "s", seconds);
    if (seconds / MINUTE < 100)
        return xasprintf("%" PRIu64 "m", seconds / MINUTE);
    return xasprintf("%" PRIu64 "h", seconds / HOUR);
}

#endif
