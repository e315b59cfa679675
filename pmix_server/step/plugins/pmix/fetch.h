/* Direct modex, on the node of the rank whose data is asked for. */
#ifndef PMIX_FETCH_H
#define PMIX_FETCH_H

#include "pmix_server/step/server.h"

/* Takes STEP_FETCH. */
void fetch_serve(struct server *server, uint64_t call, uint32_t rank);

#endif
