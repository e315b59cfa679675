#include "pmix_server/variables.h"

#include "common/environment.h"
#include "common/memory.h"
#include "pmix_server/proto/launch.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>

static void remember_change(struct variables *variables, const char *name, const char *before)
{
    struct buffer *changed = &variables->changed;
    const size_t length = strcspn(name, "=");
    if (changed->length == 0)
        buffer_append(changed, " ", 1);
    /* The name goes in first, so that it can be looked for with a space on either side. */
    const size_t earlier = changed->length;
    buffer_append(changed, name, length);
    buffer_append(changed, " ", 1);
    if (memmem(changed->data, earlier, changed->data + earlier - 1, length + 2))
        changed->length = earlier;
    else if (before)
        strings_adopt(&variables->entries,
                      xasprintf(VARIABLE_BEFORE "%.*s=%s", (int)length, name, before));
}

void variable_set(struct variables *variables, const char *name, const char *value)
{
    struct strings *entries = &variables->entries;
    const size_t index = environment_find(entries, name);
    const char *before = index < entries->count ? strchr(entries->items[index], '=') + 1 : NULL;
    if (before == value || (before && value && strcmp(before, value) == 0))
        return;
    remember_change(variables, name, before);
    if (value)
        environment_set_at(entries, index, name, value);
    else
        strings_remove(entries, index);
}

void variable_set_number(struct variables *variables, const char *name, uint64_t number)
{
    char text[sizeof "18446744073709551615"];
    snprintf(text, sizeof text, "%" PRIu64, number);
    variable_set(variables, name, text);
}

void variable_suggest(struct variables *variables, const char *name, const char *value)
{
    if (!variable_value(variables, name))
        variable_set(variables, name, value);
}

const char *variable_value(const struct variables *variables, const char *name)
{
    return environment_get(&variables->entries, name);
}

char **variables_finish(struct variables *variables)
{
    environment_set(&variables->entries, VARIABLE_CHANGES, buffer_text(&variables->changed));
    return variables->entries.items;
}

void variables_free(struct variables *variables)
{
    strings_free(&variables->entries);
    buffer_free(&variables->changed);
}
