/* Where a rank is in its node, as PMIx describes that. libpmix must have started. */
#ifndef PMIX_HARDWARE_H
#define PMIX_HARDWARE_H

#include "pmix_server/step/server.h"

/* Adds to a list of PMIx_Info_list_start's. */
void hardware_describe(void *list, const struct task *task, bool with_distances);
/* For PMIX_BINDTO, in PRRTE's words: the largest kind of object that the first task's CPUs fill. */
const char *hardware_binding(const struct server *server);

#endif
