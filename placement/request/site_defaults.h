/* Slurm's configuration as settings, the weakest that have a source. */
#ifndef PLACEMENT_SITE_DEFAULTS_H
#define PLACEMENT_SITE_DEFAULTS_H

#include "placement/model/site_config.h"
#include "placement/request/resolve.h"

/* Returns NULL if the default binding is malformed. */
struct request *site_defaults_create(const struct site_config *site, struct error *error);

/* Fills in what the resolved options leave open. Unlike another source's -m, which counts whole or
 * not at all, the site's defaults are for one level each. */
void site_defaults_apply(struct effective_options *options, const struct request *defaults);

#endif
