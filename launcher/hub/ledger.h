/* Who holds which CPUs, GPUs and memory on each node. What is free is always worked out from the
 * claims that stand, so nothing can be given out twice or stay claimed by mistake. */
#ifndef HUB_LEDGER_H
#define HUB_LEDGER_H

#include "launcher/hub/step.h"

struct ledger *ledger_create(const struct allocation *allocation);

void ledger_claim(struct ledger *ledger, struct member *member);
/* Its tasks are gone, though it may still have output to send. */
void ledger_vacate(struct ledger *ledger, struct member *member);
void ledger_release(struct ledger *ledger, struct member *member);
/* The node has no agent: nothing on it is free. */
void ledger_close_node(struct ledger *ledger, size_t node);
bool ledger_is_closed(const struct ledger *ledger, size_t node);

/* The claims on a node. Both may return NULL. */
struct member *ledger_first_member(const struct ledger *ledger, size_t node);
struct member *ledger_find_member(const struct ledger *ledger, size_t node, uint32_t step);

size_t ledger_core_count(const struct ledger *ledger);

/* What `step` may have on each node: what is free and what its outer steps lend it, less what
 * the plans in `reserved` would claim. That list is NULL or ends with NULL. The offer is good until
 * the ledger is next used. */
const struct resources *ledger_offer(struct ledger *ledger, const struct step *step,
                                     struct plan *const reserved[]);

#endif
