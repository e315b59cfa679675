/* What PMIx and PMI share: how far each task has come with MPI. One environment offers both, so
 * there is nothing for the user to choose. */
#ifndef PLUGINS_MPI_H
#define PLUGINS_MPI_H

#include "pmix_server/step/plugin.h"

bool mpi_is_offered(const struct server *server);

/* Any thread may call these. A task that aborts either `waits` to be killed or exits by itself.
 * `message` may be NULL. */
enum mpi_state mpi_state_of(const struct task *task);
void mpi_set_state(const struct task *task, enum mpi_state state);
void mpi_abort(const struct task *task, int status, bool waits, const char *message);

/* Whether the task waits for an answer. On the loop's thread, like mpi_phase_of. */
void mpi_set_waiting(const struct task *task, bool waits);
/* May be asked of any task, also where MPI is not offered. */
enum mpi_phase mpi_phase_of(const struct task *task);

#endif
