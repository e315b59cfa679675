#include "launcher/slurm/spank.h"

#include <string.h>

#include "common/environment.h"
#include "common/memory.h"

/* A flag's variable is empty. pyxis reads variables of its own as well. */
bool spank_is_option(const char *entry)
{
    static const char *const names[] = {
        "_SLURM_SPANK_OPTION_*",
        "SLURM_SPANK__SLURM_SPANK_OPTION_*",
        "PYXIS_CONTAINER_*",
        NULL,
    };
    return entry_matches(entry, names);
}

char *spank_find_option(char *const environment[])
{
    for (char *const *entry = environment; *entry; entry++)
        if (spank_is_option(*entry))
            return xasprintf("%.*s", (int)strcspn(*entry, "="), *entry);
    return NULL;
}
