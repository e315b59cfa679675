/* MPI_UNIVERSE_SIZE: a step's tasks, and as many children as they could spawn in an idle job.
 * For a step inside a line of a list, the line is the job. */
#ifndef HUB_UNIVERSE_H
#define HUB_UNIVERSE_H

#include "launcher/hub/sched/queue.h"

uint32_t universe_size(const struct ledger *ledger, const struct allocation *allocation,
                       const struct ticket *ticket, const struct plan *plan);

#endif
