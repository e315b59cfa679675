/* The names under which a job's hub and agents listen on their hosts. */
#ifndef SLURM_HUB_SOCKET_H
#define SLURM_HUB_SOCKET_H

#include "wire/proto/job_messages.h"

/* The name for a hub that this command would start, which the caller frees. */
char *hub_socket_of_job(const char *job_id, bool is_named_by_option);
/* Whether the hub of that name serves one command, and so has nothing to linger for. */
bool hub_socket_is_private(const char *name);
/* The name of the job's own hub, given that of any of its hubs. The caller frees it. */
char *hub_socket_of_whole_job(const char *name);
/* The same where there is no job. */
char *hub_socket_of_hosts(const struct hub_options *options);
/* The cluster in the name of a job's hub, which the caller frees; or NULL. */
char *hub_socket_cluster(const char *name);
/* Whether that is the name of a hub or an agent of that job, or for NULL of no job. */
bool hub_socket_is_of_job(const char *name, const char *job_id);

/* Connects to the hub, or to an agent that leads to it. Returns -1 if there is neither. A command
 * that `only_asks` also gets a hub that is not the whole job's. */
int hub_socket_call(const struct job *job, bool only_asks);
/* Has the next call return this connection, which leads to the hub from elsewhere. */
void hub_socket_offer(int fd);

#endif
