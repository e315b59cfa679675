/* Reaching the hub of a job from a host that has neither it nor one of its agents. */
#ifndef SLURM_RELAY_H
#define SLURM_RELAY_H

#include "common/error.h"
#include "launcher/slurm/user_jobs.h"
#include "wire/proto/job_messages.h"

/* The first word with which srun runs pxrun on the node, and what pxrun does with the rest. */
#define RELAY_WORD "--relay-to-hub"
int relay_serve(char *const words[]);

struct relay {
    int fd;              /* -1 if there is no relay */
    struct runner *srun; /* NULL unless it runs */
    struct error complaint;
};

/* Starts a small step of Slurm's on the job's first node, and no agents. If the job has a hub,
 * the next hub_socket_call() reaches it. `only_asks` is as for that. */
bool relay_open(const struct job *job, const struct user_job *found, bool only_asks,
                struct relay *relay, struct error *error);
/* Ends that step, and waits for it. */
void relay_close(struct relay *relay);

#endif
