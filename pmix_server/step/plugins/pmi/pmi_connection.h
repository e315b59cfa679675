/* Where PMI's requests come from: a connection to the step's port, or a socket that a task has
 * inherited. */
#ifndef PMI_CONNECTION_H
#define PMI_CONNECTION_H

#include "pmix_server/step/plugins/loopback.h"

void pmi_admit(struct server *server, struct caller caller);
/* Returns the end that the task is to inherit, or -1. */
int pmi_open_socket(const struct task *task, struct error *error);
/* A task may send an abort and exit at once. */
void pmi_serve_pending(const struct task *task);
void pmi_close_all(void);

#endif
