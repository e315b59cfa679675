/* What --steps prints: the steps that the hub has, and those that records tell of. */
#ifndef INSPECT_STEPS_H
#define INSPECT_STEPS_H

#include "launcher/options/options.h"

#include <jansson.h>

/* `listing` is the hub's answer to CLIENT_LIST, or NULL if there is no hub. So may `job_id` be. */
bool steps_print(const struct options *options, const char *job_id, json_t *listing,
                 struct error *error);

#endif
