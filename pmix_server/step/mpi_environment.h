/* The variables by which each MPI library, and PyTorch, finds the other ranks. One environment
 * serves them all, so there is nothing for the user to choose. */
#ifndef STEP_MPI_ENVIRONMENT_H
#define STEP_MPI_ENVIRONMENT_H

#include "pmix_server/step/server.h"

void mpi_environment_of_step(const struct server *server, struct variables *environment);
void mpi_environment_of_task(const struct task *task, struct variables *environment);

#endif
