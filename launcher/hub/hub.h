/* The hub: one process for a job. It starts the agents, keeps the ledger and the queue, and
 * stands between each client and its steps. */
#ifndef HUB_HUB_H
#define HUB_HUB_H

#include "pmix_server/proto/submission.h"
#include "pmix_server/transport/tree.h"

#include <sys/queue.h>

enum hub_state { HUB_NEW, HUB_STARTING, HUB_READY, HUB_LEAVING };

TAILQ_HEAD(step_list, step);

struct hub {
    struct ev_loop *loop;
    enum hub_state state;
    uint64_t id;
    struct job job;
    ev_io listener, signals;
    ev_timer idle;
    ev_prepare review; /* looks at the queue once something has changed */

    struct startup *startup;
    struct tree *tree;
    struct allocation *allocation; /* NULL until HUB_READY */
    struct ledger *ledger;
    bool agents_missing; /* some have died, so start afresh when that harms no step */

    LIST_HEAD(, client) clients;
    struct step_list waiting, running; /* oldest first */
    bool resources_changed;            /* since the waiting steps were last tried */
    uint32_t last_step_id;
    uint64_t first_step_number;

    struct collectives *collectives;
    struct names *names;
};

/* Serves the listening socket on standard input until the job has no more use for a hub. */
int hub_main(void);

/* The first client says what the job is. Later ones may only prolong the lingering. */
void hub_take_job(struct hub *hub, struct client *client, struct job *job);

/* The startup calls these. */
void hub_receive(void *hub, const struct frame *frame);
void hub_become_ready(struct hub *hub, struct allocation *allocation, uint64_t bootstrap_step);

/* Fails every command with `error` or, if that is NULL, sends the clients to a new hub. */
void hub_leave(struct hub *hub, const struct error *error);

/* Has the queue, and whether to stay, looked at before the loop next waits. */
void hub_review(struct hub *hub);

/* Sends one frame for each run of consecutive `agents`, which are in ascending order. */
void hub_multicast(struct hub *hub, enum message type, uint32_t step, const uint32_t agents[],
                   size_t count, struct bytes payload);

#endif
