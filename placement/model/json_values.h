/* Sets and indexes in the JSON of machines and allocations. */
#ifndef PLACEMENT_JSON_VALUES_H
#define PLACEMENT_JSON_VALUES_H

#include <hwloc.h>
#include <jansson.h>
#include <stdbool.h>

bool is_below(json_int_t number, size_t limit);
/* Ranges in a string. */
json_t *bitmap_to_json(hwloc_const_bitmap_t set);
/* Replaces `set` by ranges in a string, or by an array of numbers. */
bool bitmap_from_json(const json_t *json, unsigned limit, hwloc_bitmap_t set);

#endif
