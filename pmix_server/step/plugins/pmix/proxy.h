/* The port that tasks know as their PMIx server's. It is ours, not libpmix's, and each
 * connection is relayed. That buys four things:
 *  - libpmix starts only when a task calls, so a step without MPI never pays for it;
 *  - the kernel is asked who calls, where libpmix would take the caller's word;
 *  - libpmix, which a rank dying in a fence can crash, hears of deaths too late to matter;
 *  - every segment is acknowledged at once, which saves MPI_Finalize a 40 ms stall. */
#ifndef PMIX_PROXY_H
#define PMIX_PROXY_H

#include "pmix_server/step/server.h"

struct pmix_proxy *pmix_proxy_open(struct server *server, struct error *error);
unsigned pmix_proxy_port(const struct pmix_proxy *proxy);

#endif
