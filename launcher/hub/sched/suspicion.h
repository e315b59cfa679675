/* Finds a node on which line after line of a list fails at once. Such a node is always the one that
 * is free, so it would otherwise use up the whole list. It has no clock, and sets no state but
 * NODE_IS_SUSPECT and, from that, NODE_IS_UP. */
#ifndef HUB_SCHED_SUSPICION_H
#define HUB_SCHED_SUSPICION_H

#include "launcher/hub/sched/ledger.h"

struct suspicion *suspicion_create(struct ledger *ledger, size_t node_count);
/* Clears every suspect. Accepts NULL. */
void suspicion_destroy(struct suspicion *suspicion);

void suspicion_take_start(struct suspicion *suspicion, const struct plan *plan);
/* For a line that has succeeded, or has failed by itself. Returns whether a state may have changed.
 */
bool suspicion_take_end(struct suspicion *suspicion, const struct plan *plan, bool failed,
                        double seconds, double now);

/* The nodes that one review has set aside, and the least that holds for each of them. */
struct node_verdict {
    hwloc_bitmap_t nodes; /* the caller's */
    double seconds_aside;
    uint64_t failures_in_a_row;
};

/* Judges the suspects whose time has come, or all if no more lines will tell. */
void suspicion_review(struct suspicion *suspicion, double now, bool is_last,
                      struct node_verdict *verdict);
/* When the next review is due; INFINITY for never. */
double suspicion_deadline(const struct suspicion *suspicion);

#endif
