/* Allocation files. Beside what allocation_json.h reads, a node may name an hwloc XML file as its
 * "topology", and the file may list the job's "variables". */
#ifndef PREVIEW_SAVED_H
#define PREVIEW_SAVED_H

#include "launcher/preview/preview.h"

#include <jansson.h>

bool save_allocation(const struct options *options, const struct allocation *allocation,
                     struct error *error);
/* `path` is what a relative topology is relative to. Changes `json`. */
struct allocation *read_saved_allocation(json_t *json, const char *path, struct error *error);
/* Adds those of the request's component, unless it has variables of its own. */
bool read_saved_variables(const json_t *json, struct request *request, struct error *error);

#endif
