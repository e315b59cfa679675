#include "common/environment.h"

#include "common/memory.h"

#include <string.h>

static size_t name_length(const char *entry)
{
    return strcspn(entry, "=");
}

/* Returns the count where there is no such entry. */
static size_t find(const struct strings *environment, const char *name)
{
    const size_t length = name_length(name);
    for (size_t i = 0; i < environment->count; i++) {
        const char *entry = environment->items[i];
        if (*entry == *name && strncmp(entry, name, length) == 0 && entry[length] == '=')
            return i;
    }
    return environment->count;
}

const char *environment_get(const struct strings *environment, const char *name)
{
    const size_t index = find(environment, name);
    return index < environment->count ? environment->items[index] + name_length(name) + 1 : NULL;
}

void environment_unset(struct strings *environment, const char *name)
{
    const size_t index = find(environment, name);
    if (index < environment->count)
        strings_remove(environment, index);
}

static void replace(struct strings *environment, char *entry)
{
    environment_unset(environment, entry);
    strings_adopt(environment, entry);
}

void environment_set(struct strings *environment, const char *name, const char *value)
{
    replace(environment, xasprintf("%.*s=%s", (int)name_length(name), name, value));
}

void environment_put(struct strings *environment, const char *entry)
{
    replace(environment, xstrdup(entry));
}

bool entry_matches(const char *entry, const char *const names[])
{
    for (; *names; names++) {
        const size_t length = strcspn(*names, "*");
        if (strncmp(entry, *names, length) == 0 && ((*names)[length] || entry[length] == '='))
            return true;
    }
    return false;
}
