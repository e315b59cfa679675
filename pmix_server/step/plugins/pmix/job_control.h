/* PMIx_Job_control: signals for ranks, and new process sets. */
#ifndef PMIX_JOB_CONTROL_H
#define PMIX_JOB_CONTROL_H

#include "pmix_server/step/server.h"

/* Takes a STEP_FETCH of the kind FETCH_SIGNAL, and answers whether any task got the signal. */
void job_control_signal(struct server *server, const struct message *message);

#endif
