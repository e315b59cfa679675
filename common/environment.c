#include "common/environment.h"

#include "common/memory.h"

#include <stdlib.h>
#include <string.h>

static size_t name_length(const char *entry)
{
    return strcspn(entry, "=");
}

size_t environment_find(const struct strings *environment, const char *name)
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
    const size_t index = environment_find(environment, name);
    return index < environment->count ? environment->items[index] + name_length(name) + 1 : NULL;
}

void environment_unset(struct strings *environment, const char *name)
{
    const size_t index = environment_find(environment, name);
    if (index < environment->count)
        strings_remove(environment, index);
}

void environment_set(struct strings *environment, const char *name, const char *value)
{
    const size_t index = environment_find(environment, name);
    char *entry = xasprintf("%.*s=%s", (int)name_length(name), name, value);
    if (index == environment->count) {
        strings_adopt(environment, entry);
        return;
    }
    free(environment->items[index]);
    environment->items[index] = entry;
}

void environment_put(struct strings *environment, const char *entry)
{
    environment_set(environment, entry, entry + name_length(entry) + 1);
}

bool entry_matches(const char *entry, const char *const names[])
{
    for (; *names; names++) {
        if (*entry != **names && **names != '*')
            continue;
        const size_t length = strcspn(*names, "*");
        if (strncmp(entry, *names, length) == 0 &&
            ((*names)[length] || entry[length] == '=' || !entry[length]))
            return true;
    }
    return false;
}
