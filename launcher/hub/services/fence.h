/* Fences, barriers, connections and groups. To the hub they are all the same: wait for a piece
 * from each node that takes part, and give every such node all the pieces. */
#ifndef HUB_SERVICES_FENCE_H
#define HUB_SERVICES_FENCE_H

#include "launcher/hub/step.h"

struct fences *fences_create(struct hub *hub);
/* Takes CALL_COLLECTIVE. */
void fences_join(struct step_node *node, struct message *message);
/* These fail the fences that would wait for ever. */
void fences_drop_node(struct fences *fences, const struct step_node *node);
void fences_drop_step(struct fences *fences, const struct step *step);

#endif
