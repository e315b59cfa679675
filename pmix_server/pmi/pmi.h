/* PMI-1 and PMI-2, which MPICH and its relatives speak on an inherited socket. */
#ifndef PMI_PMI_H
#define PMI_PMI_H

#include "pmix_server/step/server.h"

struct pmi *pmi_create(struct server *server);

/* Sets *fd to the task's end of its socket. */
bool pmi_attach(struct pmi *pmi, struct task *task, int *fd, struct error *error);

/* A task may send an abort and exit at once. `pmi` may be NULL. */
void pmi_read_last_words(struct pmi *pmi, const struct task *task);

#endif
