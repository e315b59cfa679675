/* Asks the controller which nodes a running job still has, and which of them are drained. It asks
 * only when it is told that something has happened, and never has two equal questions out. */
#ifndef SLURM_ROLL_CALL_H
#define SLURM_ROLL_CALL_H

#include "launcher/slurm/job_nodes.h"

#include <ev.h>

struct roll_call_handlers {
    void (*taken)(void *owner, const struct job_node *node);
    /* After those, or if there was no answer. */
    void (*done)(void *owner);
    /* For every node. */
    void (*drained)(void *owner, const struct job_node *node, bool is_drained);
};

/* `job_id` and `nodes` must outlive it. */
struct roll_call *roll_call_create(struct ev_loop *loop, const char *job_id,
                                   const struct job_nodes *nodes,
                                   const struct roll_call_handlers *handlers, void *owner);
/* Kills the questions that are out. Accepts NULL. */
void roll_call_destroy(struct roll_call *call);

void roll_call_ask_for_nodes(struct roll_call *call);
/* Asks later if it has just asked: the pause doubles up to a minute. A job of one node never asks.
 */
void roll_call_ask_for_drains(struct roll_call *call);

#endif
