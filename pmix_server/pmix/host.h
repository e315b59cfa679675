/* Hosting libpmix's server. It starts the first time that anything needs it. */
#ifndef PMIX_HOST_H
#define PMIX_HOST_H

#include "pmix_server/step/server.h"

/* Sets *port to libpmix's own. */
bool pmix_host_start(struct server *server, unsigned *port, struct error *error);

/* These take STEP_INTRODUCE and STEP_FETCH. */
void pmix_host_introduce(struct server *server, struct reader *reader);
void pmix_host_fetch(struct server *server, struct reader *reader);

#endif
