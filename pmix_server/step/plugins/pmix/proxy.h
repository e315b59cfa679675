/* The port that tasks know as their PMIx server's is ours, not libpmix's, and each connection is
 * relayed. docs/libpmix.md says what that buys. */
#ifndef PMIX_PROXY_H
#define PMIX_PROXY_H

#include "pmix_server/step/plugins/loopback.h"

void pmix_proxy_admit(struct server *server, struct caller caller);
/* The step goes on without the clients that have died, so libpmix may hear of them now. */
void pmix_proxy_report_deaths(struct server *server);
/* Whether anything has connected. */
bool pmix_proxy_was_called(void);

#endif
