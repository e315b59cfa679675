/* The programs of `a : b` may be placed in any order, but their ranks follow the written one. */
#ifndef PLACEMENT_PROGRAM_ORDER_H
#define PLACEMENT_PROGRAM_ORDER_H

#include "placement/plan.h"

/* The plan has the ranks of program order[0] first, then those of order[1], and so on. */
void restore_rank_order(struct plan *plan, const size_t order[]);
void restore_slot_order(struct plan *plan, struct layout *layout);

#endif
