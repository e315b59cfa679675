/* Hosting libpmix's server. It starts the first time that anything needs it. */
#ifndef PMIX_LIBPMIX_H
#define PMIX_LIBPMIX_H

#include "pmix_server/step/server.h"

/* Sets *port to libpmix's own. */
bool libpmix_start(struct server *server, unsigned *port, struct error *error);

/* These take STEP_INTRODUCE and STEP_FETCH. */
void libpmix_introduce(struct server *server, const struct step_info *info);
void libpmix_fetch(struct server *server, uint64_t call, uint32_t rank);

#endif
