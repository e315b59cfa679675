/* The hub: one process for a job. It starts the agents, keeps the ledger and the queue, and
 * stands between each command and its steps. docs/hub.md says which part calls which.
 *
 * This struct is only the directory of the parts. What a part alone uses is in its own. */
#ifndef HUB_HUB_H
#define HUB_HUB_H

#include "launcher/hub/job_clock.h"
#include "wire/proto/message.h"

#include <ev.h>
#include <sys/queue.h>

enum hub_state { HUB_NEW, HUB_STARTING, HUB_READY, HUB_LEAVING };

TAILQ_HEAD(command_list, command);

struct hub {
    struct ev_loop *loop;
    enum hub_state state;
    uint64_t id;
    struct job job; /* as the first client described it */
    struct job_clock clock;
    ev_prepare review; /* see hub_review */

    struct connections *connections;
    struct command_list commands;     /* oldest first */
    struct command_list due_commands; /* those that the next review must look at */
    struct steps *steps;
    struct buffer backend_events; /* for the next review; see backend/backend.h */
    struct agents *agents;
    bool agents_were_terminated; /* by a signal that may be the job's end: leave once idle */
    bool needs_fresh_agents; /* some are gone for good, so start again when that harms no step */
    bool has_rivals;         /* see rivals.h */

    /* These are NULL until HUB_READY. */
    struct allocation *allocation;
    struct ledger *ledger;
    struct queue *queue;

    struct node_watch *nodes;
    struct fences *fences;
    struct fetches *fetches;
    struct names *names;
    struct deadlocks *deadlocks;
    struct inquiries *inquiries;
    struct records *records;
    struct bulletin *bulletin;

    /* The next review makes the hub leave, and fails every command if there is a reason. */
    bool must_leave;
    bool was_stopped; /* by pxrun --stop */
    struct error reason_to_leave;
};

/* Serves the listening socket on standard input until the job has no more use for a hub. */
int hub_main(void);

/* The queue is asked, back ends are heard, and commands and steps are freed only in the review,
 * which runs once the loop has handled all input. So no call frees what its caller holds. */
static inline void hub_review(struct hub *hub)
{
    ev_feed_event(hub->loop, &hub->review, EV_CUSTOM);
}

/* Without a reason, the clients take their commands to a new hub. */
static inline void hub_leave(struct hub *hub, const struct error *reason)
{
    if (reason && !hub->must_leave)
        hub->reason_to_leave = *reason;
    hub->must_leave = true;
    hub_review(hub);
}

#endif
