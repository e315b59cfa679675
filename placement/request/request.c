#include "placement/request/request.h"

#include "common/memory.h"
#include "placement/request/setting_value.h"

struct request_entry {
    struct setting setting;
    char *text, *origin_name; /* what the setting points to */
    struct setting_value *values;
};

struct request {
    size_t count;
    struct request_entry **entries;
};

static void entry_destroy(struct request_entry *entry)
{
    setting_values_destroy(entry->values);
    free(entry->text);
    free(entry->origin_name);
    free(entry);
}

struct request *request_create(void)
{
    return xcalloc(1, sizeof(struct request));
}

bool request_add(struct request *request, const struct setting *setting, struct error *error)
{
    if ((unsigned)setting->key >= SETTING_KEY_COUNT || setting->key == SET_OTHER_GRES ||
        (unsigned)setting->origin.source > FROM_COMMAND_LINE)
        return fail_usage(error, "%s is no setting of placement", setting->origin.name);
    struct request_entry *entry = xcalloc(1, sizeof *entry);
    entry->setting = *setting;
    entry->setting.value = entry->text = xstrdup(setting->value);
    entry->setting.origin.name = entry->origin_name = xstrdup(setting->origin.name);
    if (!setting_values_parse(&entry->values, &entry->setting, error)) {
        entry_destroy(entry);
        return false;
    }
    request->entries =
        xreallocarray(request->entries, request->count + 1, sizeof(struct request_entry *));
    request->entries[request->count++] = entry;
    return true;
}

struct request *request_copy_without(const struct request *request, enum setting_key key)
{
    struct request *copy = request_create();
    for (size_t i = 0; i < request->count; i++)
        if (request->entries[i]->setting.key != key)
            request_add(copy, &request->entries[i]->setting, &(struct error){0});
    return copy;
}

size_t request_setting_count(const struct request *request)
{
    return request->count;
}

const struct setting *request_setting(const struct request *request, size_t index)
{
    return &request->entries[index]->setting;
}

const struct setting_value *request_values(const struct request *request, size_t index)
{
    return request->entries[index]->values;
}

const struct setting_value *request_strongest(const struct request *request, enum setting_key key)
{
    const struct setting_value *strongest = NULL;
    for (size_t i = 0; i < request->count; i++) {
        const struct setting_value *value = request->entries[i]->values;
        if (value->key == key && source_of(value) >= source_of(strongest))
            strongest = value;
    }
    return strongest;
}

unsigned request_component(const struct request *request)
{
    const struct setting_value *group = request_strongest(request, SET_HET_GROUP);
    return group ? (unsigned)group->number : 0;
}

void request_destroy(struct request *request)
{
    if (!request)
        return;
    for (size_t i = 0; i < request->count; i++)
        entry_destroy(request->entries[i]);
    free(request->entries);
    free(request);
}
