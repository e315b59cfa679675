/* MPI_Publish_name and its kin. The hub keeps the names. */
#ifndef PMI_NAMES_H
#define PMI_NAMES_H

#include "pmix_server/step/plugins/pmi/pmi_client.h"

void pmi_publish(struct pmi_client *client, const char *name, const char *port, pmi_answer *answer);
void pmi_unpublish(struct pmi_client *client, const char *name, pmi_answer *answer);
void pmi_lookup(struct pmi_client *client, const char *name, pmi_answer *answer);

#endif
