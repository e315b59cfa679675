/* Builds the allocation from what Slurm says of the job and each agent says of its node. */
#ifndef HUB_INVENTORY_H
#define HUB_INVENTORY_H

#include "launcher/hub/slurm.h"
#include "placement/model/allocation.h"
#include "pmix_server/wire/pack.h"

struct inventory;

/* A name that `hosts` repeats counts once. */
struct inventory *inventory_create(const char *hosts, struct error *error);

const struct strings *inventory_names(const struct inventory *inventory);
/* A node's number, or the count of nodes if there is none of that name. */
size_t inventory_find(struct inventory *inventory, const char *name);

/* One for each node, to be filled before the reports come. */
struct grant *inventory_grants(struct inventory *inventory);
grant_finder inventory_find_grant;

/* Takes AGENT_REPORT, less its last field. */
bool inventory_take_report(struct inventory *inventory, size_t node, struct reader *report,
                           struct error *error);
bool inventory_has_report(const struct inventory *inventory, size_t node);

/* NULL until every node has reported. The caller then owns it. */
struct allocation *inventory_allocation(struct inventory *inventory);

#endif
