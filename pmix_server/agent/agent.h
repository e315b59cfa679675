/* The agent: one on each node for the whole job. It has a single thread, so it can fork. */
#ifndef AGENT_AGENT_H
#define AGENT_AGENT_H

#include "pmix_server/agent/door.h"
#include "pmix_server/host.h"
#include "pmix_server/transport/tree.h"

#include <sys/queue.h>

struct agent {
    struct ev_loop *loop;
    struct briefing briefing;
    struct host host;
    ev_io signals;

    struct door *door; /* until the parent comes */
    ev_io bootstrap;   /* standard input, whose end means that it never will */
    ev_timer patience; /* for the parent to come, or to let go */

    struct channel *parent;
    uint32_t number;
    struct tree_settings settings;
    struct tree *children;
    bool retiring, leaving;

    LIST_HEAD(, server_process) servers;
    LIST_HEAD(, tunnel) tunnels;
    ev_io client_listener;
    uint32_t last_tunnel;
};

/* agent.c */
/* Says on standard output where it listens, serves, and returns the process's status. */
int agent_serve(struct agent *agent);
bool agent_start(struct agent *agent, struct error *error);
void agent_send_up(struct agent *agent, uint32_t id, const struct message *message);
/* Takes every frame of a step server's that is for the hub. */
void agent_pass_up(struct agent *agent, uint32_t step, const struct frame *frame);
/* Leaves if that is due and nothing runs. */
void agent_consider_leaving(struct agent *agent);

/* servers.c: the step servers */
void servers_launch(struct agent *agent, const struct frame *frame);
void servers_deliver(struct agent *agent, const struct frame *frame);
/* The same for a STEP_REPLY whose data is in a file. */
void servers_deliver_with_file(struct agent *agent, const struct frame *frame, int fd);
void servers_pass_signal(struct agent *agent, int number);
void servers_reap(struct agent *agent);
/* Hangs up on them all, which makes each kill its tasks. */
void servers_abandon(struct agent *agent);

/* tunnels.c: clients on this node, whose frames go to the hub and back */
void tunnels_open(struct agent *agent);
void tunnels_deliver(struct agent *agent, const struct frame *frame);
void tunnels_close(struct agent *agent);

#endif
