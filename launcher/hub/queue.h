/* The steps that wait, oldest first. A later one that fits may pass one that does not, but only
 * so often: after that, what that one needs is kept for it as it comes free. */
#ifndef HUB_QUEUE_H
#define HUB_QUEUE_H

#include "launcher/hub/step.h"

void queue_add(struct step *step);

/* Something came free, so every waiting step gets another try. */
void queue_reconsider(struct hub *hub);

/* Tries the steps that are due a try: each starts, is refused, or waits on. */
void queue_serve(struct hub *hub);

/* Plans a step on what the ledger offers it now. See ledger_offer for `reserved`. */
enum plan_status queue_plan(const struct step *step, struct plan *const reserved[],
                            struct plan **plan, struct error *error);

#endif
