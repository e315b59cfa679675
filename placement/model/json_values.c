#include "placement/model/json_values.h"

#include "common/memory.h"
#include "placement/model/bitmap.h"

bool is_below(json_int_t number, size_t limit)
{
    return number >= 0 && (uint64_t)number < limit;
}

json_t *bitmap_to_json(hwloc_const_bitmap_t set)
{
    char *text = bitmap_format(set);
    json_t *json = must(json_string(text));
    free(text);
    return json;
}

bool bitmap_from_json(const json_t *json, unsigned limit, hwloc_bitmap_t set)
{
    hwloc_bitmap_zero(set);
    if (json_is_string(json))
        return bitmap_parse(json_string_value(json), limit, set);
    for (size_t i = 0; i < json_array_size(json); i++) {
        const json_t *member = json_array_get(json, i);
        if (!json_is_integer(member) || !is_below(json_integer_value(member), limit))
            return false;
        hwloc_bitmap_set(set, (unsigned)json_integer_value(member));
    }
    return json_is_array(json);
}
