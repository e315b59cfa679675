/* MPI_Comm_spawn, in both dialects. */
#ifndef PMI_SPAWN_H
#define PMI_SPAWN_H

#include "pmix_server/step/plugins/pmi/pmi_client.h"

/* Takes over the request's fields. The answer's value is the name of the children's job. */
void pmi_spawn(struct pmi_client *client, struct strings *fields, pmi_answer *answer);

#endif
