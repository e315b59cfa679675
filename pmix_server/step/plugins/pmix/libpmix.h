/* Hosting libpmix's server. It starts the first time that anything needs it. */
#ifndef PMIX_LIBPMIX_H
#define PMIX_LIBPMIX_H

#include "pmix_server/step/plugins/pmix/namespaces.h"

/* `offer` fills in the upcalls, which may themselves need libpmix started. Call this first. */
void libpmix_set_upcalls(void (*offer)(pmix_server_module_t *module));
/* A client of a version before 4.2 fails if it has to unpack the distances of devices. */
bool libpmix_start(struct server *server, bool with_distances, struct error *error);
/* Where it listens, once it has started. */
unsigned libpmix_port(void);
/* Such as "5.0.8". It need not have started. */
const char *libpmix_version(void);
bool libpmix_has_started(void);
/* Has it forget the step and its ranks' data, until libpmix_start is next called. */
void libpmix_deregister(const struct server *server);

/* Takes STEP_INTRODUCE. */
void libpmix_introduce(struct server *server, const struct step_info *info);

#endif
