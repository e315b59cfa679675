/* One MPI program as its ranks on this node see it: the values that they share, and their
 * barrier. The n-th program of each task belongs to the n-th job. */
#ifndef PMI_JOB_H
#define PMI_JOB_H

#include "pmix_server/step/plugins/pmi/pmi_client.h"

enum { PMI_MAX_VALUE = 1024 };

/* What a spawn leaves in its children's launch: the name of the parents' job, and KEY=VALUE words.
 */
#define SETTING_PMI_SPAWNER "pmi-spawner"
#define SETTING_PMI_PREPUT "pmi-preput"

/* Makes the client a rank of its task's next job, or of a job of its own if it cannot be that. A
 * process that connects again, for a further session, keeps its place. */
void pmi_job_join(struct pmi_client *client, const struct task *task);
/* Both do nothing for a client that has not joined. */
void pmi_job_finalize(struct pmi_client *client);
void pmi_job_leave(struct pmi_client *client);
void pmi_job_abort(struct pmi_client *client, int status, const char *message);

/* The job's name differs from that of every other job. */
const char *pmi_job_name(const struct pmi_client *client);
/* That of a step's first job. The caller frees it. */
char *pmi_first_job_name(const struct server *server, uint32_t step);
/* That of the job that spawned the client's, or NULL. */
const char *pmi_job_spawner(const struct pmi_client *client);
uint32_t pmi_job_size(const struct pmi_client *client);
uint32_t pmi_job_rank(const struct pmi_client *client);

void pmi_put(struct pmi_client *client, const char *key, const char *value);
const char *pmi_get(struct pmi_client *client, const char *key);
/* Answers when all ranks have come, and every node knows all that they put. */
void pmi_barrier(struct pmi_client *client, pmi_answer *answer);

/* A barrier after which pmi_ring_value has what the two ranks next to this one gave. */
void pmi_ring(struct pmi_client *client, const char *value, pmi_answer *answer);
const char *pmi_ring_value(struct pmi_client *client, int offset);

/* Attributes are seen on this node alone. The second serves the request's "key". */
void pmi_put_node_attribute(struct pmi_client *client, const char *key, const char *value);
void pmi_get_node_attribute(struct pmi_client *client, bool wait, pmi_answer *answer);

#endif
