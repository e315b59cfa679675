/* Starts an agent again, alone, after it has died. Slurm is asked first whether the job still has
 * the node. */
#ifndef HUB_REVIVAL_H
#define HUB_REVIVAL_H

#include "launcher/hub/agents/bootstrap.h"

/* No agent will come for that node: it keeps dying, or does not start. */
typedef void revival_failure(void *owner, uint32_t agent);

struct revivals *revivals_create(struct ev_loop *loop, struct bootstrap *bootstrap,
                                 const struct job_nodes *nodes, revival_failure *failed,
                                 void *owner);
void revivals_destroy(struct revivals *all);

/* The agent has died. It is started by the next revivals_start. */
void revivals_add(struct revivals *all, uint32_t agent);
void revivals_start(struct revivals *all);
/* Whether an agent has been started for that node, and has yet to report. */
bool revivals_await(const struct revivals *all, uint32_t agent);
/* It has reported, or is wanted no more. */
void revivals_remove(struct revivals *all, uint32_t agent);
/* Its start has gone wrong. */
void revivals_take_failure(struct revivals *all, uint32_t agent);

#endif
