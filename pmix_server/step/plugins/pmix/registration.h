/* What libpmix is told about a step. */
#ifndef PMIX_REGISTRATION_H
#define PMIX_REGISTRATION_H

#include "pmix_server/step/plugins/pmix/namespaces.h"

/* Whether the step is small enough for libpmix to be told of each rank. */
bool registration_has_all_ranks(const struct server *server, const struct step_info *info);
/* Registers the server's own step and its tasks. */
pmix_status_t register_own_step(const struct server *server, bool with_distances);
/* Registers another step, so that the tasks here can connect to it. */
pmix_status_t register_other_step(const struct server *server, const struct step_info *info);

#endif
