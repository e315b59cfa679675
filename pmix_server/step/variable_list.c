#include "pmix_server/step/variable_list.h"

#include "common/environment.h"
#include "common/memory.h"
#include "wire/proto/launch.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void variables_start(struct variables *variables, const struct strings *entries)
{
    for (size_t i = 0; i < entries->count; i++)
        strings_adopt(&variables->entries, entries->items[i]);
}

void variables_copy(struct variables *variables, const struct variables *original)
{
    variables_start(variables, &original->entries);
    buffer_append(&variables->changed, original->changed.data, original->changed.length);
}

void variables_free(struct variables *variables)
{
    free(variables->entries.items);
    strings_free(&variables->made);
    buffer_free(&variables->changed);
}

/* `index` is the entry's, or the count if there is none. */
static void set_at(struct variables *variables, size_t index, const char *name, const char *value)
{
    struct strings *entries = &variables->entries;
    if (!value) {
        if (index < entries->count) {
            memmove(&entries->items[index], &entries->items[index + 1],
                    (entries->count - index) * sizeof *entries->items);
            entries->count--;
        }
        return;
    }
    char *entry = xasprintf("%.*s=%s", (int)strcspn(name, "="), name, value);
    strings_adopt(&variables->made, entry);
    if (index < entries->count)
        entries->items[index] = entry;
    else
        strings_adopt(entries, entry);
}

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
    if (memmem(changed->data, earlier, changed->data + earlier - 1, length + 2)) {
        changed->length = earlier;
    } else if (before) {
        char *keeper = xasprintf(VARIABLE_BEFORE "%.*s", (int)length, name);
        set_at(variables, variables->entries.count, keeper, before);
        free(keeper);
    }
}

void variable_set(struct variables *variables, const char *name, const char *value)
{
    struct strings *entries = &variables->entries;
    const size_t index = environment_find(entries, name);
    const char *before = index < entries->count ? strchr(entries->items[index], '=') + 1 : NULL;
    if (before == value || (before && value && strcmp(before, value) == 0))
        return;
    set_at(variables, index, name, value);
    remember_change(variables, name, before);
}

void variable_set_for_good(struct variables *variables, const char *name, const char *value)
{
    set_at(variables, environment_find(&variables->entries, name), name, value);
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
    variable_set_for_good(variables, VARIABLE_CHANGES, buffer_text(&variables->changed));
    return variables->entries.items;
}
