/* The processes of a step, as PMIx's queries give them. */
#ifndef PMIX_PROC_TABLE_H
#define PMIX_PROC_TABLE_H

#include "pmix_server/step/server.h"

/* Takes a STEP_FETCH of the kind FETCH_PROC_TABLE. */
void proc_table_serve(struct server *server, uint64_t call);
/* Adds what the step's nodes have answered to a list of PMIx_Info_list_start's, by rank. If
 * `only_host` is not NULL, it leaves out the processes of other hosts. */
void proc_table_add(void *list, const char *key, const struct server *server, uint32_t step,
                    struct bytes answers, const char *only_host);

#endif
