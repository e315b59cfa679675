/* What PMIx and PMI share: how far each task has come with MPI. One environment offers both, so
 * there is nothing for the user to choose.
 *
 * A task may run any number of MPI programs. Each joins, should finalize, and leaves when its
 * connection ends. All of this is for the loop's thread, unless it says otherwise. */
#ifndef PLUGINS_MPI_H
#define PLUGINS_MPI_H

#include "pmix_server/step/plugin.h"
#include "wire/proto/inspect_messages.h"

bool mpi_is_offered(const struct server *server);

/* A program of the task has connected. It `is_in_shell` if the step has a terminal, and the
 * program is not the task's own process: whatever it does must then leave the task alive. Returns
 * false, with a note to the user, if such a program would wait for ranks that have ended. */
bool mpi_join(const struct task *task, enum mpi_protocol protocol, bool is_in_shell);
/* From any thread. */
void mpi_finalize(const struct task *task);
/* Returns whether the program had finalized. */
bool mpi_leave(const struct task *task);
/* From any thread. The program either `waits` to be killed or exits by itself. `message` may be
 * NULL. Returns whether the step will end; if not, the program must be let go. */
bool mpi_abort(const struct task *task, int status, bool waits, const char *message);
/* The task is about to be ended on purpose, and no rank will miss it. */
void mpi_dismiss(const struct task *task);

/* Whether a program of the task has joined and not yet finalized or left. */
bool mpi_is_in_use(const struct task *task);
/* Ranks of another step may now wait for those of this one. */
void mpi_meet_other_step(void);

/* Whether the task waits for an answer. */
void mpi_set_waiting(const struct task *task, bool waits);
/* These may be asked of any task, also where MPI is not offered. */
enum mpi_phase mpi_phase_of(const struct task *task);
/* That of its latest program. */
enum mpi_protocol mpi_protocol_of(const struct task *task);
/* As a shell gives it; 0 until the task has ended. */
int mpi_exit_code(const struct task *task);

#endif
