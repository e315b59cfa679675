#include "common/own_programs.h"

#include "common/memory.h"

#include <libgen.h>
#include <stdlib.h>

static char *find_in(const char *base, const char *folder, const char *name)
{
    char *path = xasprintf("%s/%s/%s", base, folder, name);
    char *found = realpath(path, NULL);
    free(path);
    return found;
}

char *own_program_find(const char *name, struct error *error)
{
    static const char *const from_here[] = {("../libexec/" PACKAGE), ".", "../pmix_server"};
    char *self = realpath("/proc/self/exe", NULL);
    const char *here = self ? dirname(self) : NULL;
    char *found = NULL;
    for (size_t i = 0; here && !found && i < LENGTH_OF(from_here); i++)
        found = find_in(here, from_here[i], name);
    free(self);
    if (!found)
        found = find_in(PKGLIBEXECDIR, ".", name);
    if (!found)
        fail_errno(error, "cannot find " PKGLIBEXECDIR "/%s", name);
    return found;
}
