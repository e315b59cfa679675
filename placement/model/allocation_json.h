/* Machines and allocations as JSON: how an agent reports its node, how the hub shows a client
 * the job, and what --save-allocation writes. */
#ifndef PLACEMENT_ALLOCATION_JSON_H
#define PLACEMENT_ALLOCATION_JSON_H

#include "placement/model/allocation.h"

#include <jansson.h>

/* Equal machines give equal JSON. */
json_t *machine_to_json(const struct machine *machine);
struct machine *machine_from_json(const json_t *json, struct error *error);

/* Self-contained and versioned. */
json_t *allocation_to_json(const struct allocation *allocation);
struct allocation *allocation_from_json(const json_t *json, struct error *error);

#endif
