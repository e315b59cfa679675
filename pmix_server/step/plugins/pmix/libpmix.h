/* Hosting libpmix's server. It starts the first time that anything needs it. */
#ifndef PMIX_LIBPMIX_H
#define PMIX_LIBPMIX_H

#include "pmix_server/step/server.h"

/* Sets *port to libpmix's own. The step is described in terms that the first client knows. */
bool libpmix_start(struct server *server, const char *client_version, unsigned *port,
                   struct error *error);
bool libpmix_has_started(void);
/* Has it forget the step and its ranks' data, until libpmix_start is next called. */
void libpmix_deregister(const struct server *server);

/* Takes STEP_INTRODUCE. */
void libpmix_introduce(struct server *server, const struct step_info *info);

#endif
