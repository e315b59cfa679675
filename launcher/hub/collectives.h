/* Fences, barriers, connections and groups. To the hub they are all the same: wait for a piece
 * from each node that takes part, and give every such node all the pieces. */
#ifndef HUB_COLLECTIVES_H
#define HUB_COLLECTIVES_H

#include "launcher/hub/step.h"

struct collectives *collectives_create(struct hub *hub);

void collectives_join(struct collectives *collectives, struct member *member, uint64_t call,
                      struct reader *reader);

/* These fail the collectives that would wait for ever. */
void collectives_drop_member(struct collectives *collectives, const struct member *member);
void collectives_drop_step(struct collectives *collectives, uint32_t step);

#endif
