/* MPI_Comm_spawn. The children are one more step of the same command, a core for each. */
#ifndef HUB_SERVICES_SPAWN_H
#define HUB_SERVICES_SPAWN_H

#include "launcher/hub/step.h"

/* Takes CALL_SPAWN, and returns the children's step unless the call has failed. If they fit now,
 * *plan is theirs and entered in the ledger. If not, it is NULL and they wait, but only briefly,
 * and only if earlier children may be about to leave. */
struct step *spawn_take_call(struct step_node *caller, uint64_t call,
                             const struct spawn_call *asked, struct plan **plan);
/* Between the children's placing and their launch. */
void spawn_take_plan(struct step *step);
/* Takes NODE_CHECKED from a node of children. If some node has failed its check, they are spawned
 * anew, and the result is that of spawn_take_call. Otherwise it is NULL. */
struct step *spawn_take_check(struct step_node *node, const char *failure, struct plan **plan);
/* Fails the call for a step that has not been placed. The next review ends the step. */
void spawn_refuse(struct step *step, const char *reason);
bool spawn_has_failed(const struct step *step);

/* These take any step, and do nothing if it was not spawned. */
void spawn_take_launch(struct step *step);
void spawn_take_start(struct step *step);
/* Returns true if the end belongs to a failed spawn. That is the calling rank's to handle, and
 * no failure of the command. */
bool spawn_take_end(struct step *step, const struct task_end *end);
void spawn_end(struct step *step);

#endif
