/* How many tasks each chosen node gets, and which ranks. */
#ifndef PLACEMENT_DISTRIBUTE_H
#define PLACEMENT_DISTRIBUTE_H

#include "placement/nodes/node_select.h"

/* Completes the shares of the selection, and gives each of the `tasks` its node in the allocation.
 */
bool distribute(struct node_selection *selection, size_t tasks, uint32_t node_of_rank[],
                struct strings *notes, struct error *error);

#endif
