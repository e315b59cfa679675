/* The names of steps, as PMIx and Open MPI spell them. */
#ifndef PMIX_NAMESPACES_H
#define PMIX_NAMESPACES_H

#include "pmix_server/step/server.h"

#include <pmix.h>
#include <pmix_server.h>

pmix_proc_t namespace_proc(const struct server *server, uint32_t step, pmix_rank_t rank);
pmix_proc_t namespace_server_proc(const struct server *server);
/* Returns 0 for a namespace that is no step of this hub's. */
uint32_t namespace_step(const struct server *server, const char *nspace);
/* The step that opened a port of Open MPI's, which starts "JOB.RANK:"; or 0. The job is a hash, so
 * only steps that started near this one are found. */
uint32_t namespace_step_of_port(const struct server *server, const char *port);

#endif
