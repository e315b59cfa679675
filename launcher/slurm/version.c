#include "launcher/slurm/version.h"

#include "common/number.h"
#include "launcher/slurm/scan.h"

#include <string.h>

static unsigned parse_numbers(const char *text)
{
    uint64_t year, month, patch = 0;
    if (!number_scan(&text, 99, &year) || !skip_prefix(&text, ".") ||
        !number_scan(&text, 12, &month))
        return 0;
    if (skip_prefix(&text, "."))
        number_scan(&text, 99, &patch);
    return (unsigned)SLURM_RELEASE(year, month, patch);
}

/* A site's wrapper may print other things first, so each word is tried. */
unsigned slurm_version_parse(const char *text)
{
    for (const char *name = text; (name = strstr(name, "slurm")); name++) {
        const char *after = name + strcspn(name, " \n");
        const unsigned version = *after == ' ' ? parse_numbers(after + 1) : 0;
        if (version)
            return version;
    }
    return 0;
}
