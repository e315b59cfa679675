/* Moves steps from state to state: into the queue, onto their nodes, and out of the hub. */
#ifndef HUB_LIFECYCLE_H
#define HUB_LIFECYCLE_H

#include "launcher/hub/command.h"

/* The review. The first admits new commands, and concludes and frees what has ended. The second
 * also starts what can start. */
void lifecycle_settle(struct hub *hub);
void lifecycle_advance(struct hub *hub);

/* Takes over a plan that the ledger has entered. It is placed once no other hub stands in its way.
 */
void lifecycle_take_plan(struct step *step, struct plan *plan);
/* Launches the step, unless its client must confirm first. */
void lifecycle_place(struct step *step, struct plan *plan);
void lifecycle_launch(struct step *step);
/* The node's tasks are gone, though it may still have output to send. */
void lifecycle_vacate_node(struct step_node *node);
void lifecycle_finish_node(struct step_node *node);
/* The node or its step server is gone, which fails the step. */
void lifecycle_lose_node(struct step_node *node, const struct error *why);
/* Ends a step that has no tasks, or none any more. */
void lifecycle_end(struct step *step);

#endif
