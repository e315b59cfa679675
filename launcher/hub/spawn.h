/* MPI_Comm_spawn. The children are one more step of the same command, a core for each. */
#ifndef HUB_SPAWN_H
#define HUB_SPAWN_H

#include "launcher/hub/step.h"

/* Starts the children, or fails in the caller. It waits for room only briefly, and only if
 * earlier children may be about to leave. */
void spawn_step(struct member *caller, uint64_t call, struct reader *reader);

/* Gives the spawning rank its answer, if it still waits for one. */
void spawn_answer(struct step *step, enum reply reply);

/* Returns true if the task's end belongs to a failed spawn. That is the caller's to handle, and
 * no failure of the command. */
bool spawn_take_end(struct step *step, const struct task_end *end);

#endif
