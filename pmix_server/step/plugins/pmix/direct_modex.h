/* Direct modex, on the node of the rank whose data is asked for. */
#ifndef PMIX_DIRECT_MODEX_H
#define PMIX_DIRECT_MODEX_H

#include "pmix_server/step/server.h"

/* Takes a STEP_FETCH of the kind FETCH_MODEX. */
void direct_modex_serve(struct server *server, uint64_t call, uint32_t rank);

#endif
