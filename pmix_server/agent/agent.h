/* The agent: one on each node for the whole job. It has a single thread, so it can fork.
 *
 *     agent.c      its life, its signals, and where each frame from above goes
 *     adoption.c   how a parent finds it
 *     uplink.c     all that goes up, through merge.c
 *     servers.c    the step servers
 *     fences.c     their collectives, whose data ring.c passes round
 *     node_locks.c what other hubs of the job must keep off
 *     tunnels.c    clients on this node */
#ifndef AGENT_AGENT_H
#define AGENT_AGENT_H

#include "pmix_server/host.h"
#include "pmix_server/step/witness.h"
#include "wire/transport/briefing.h"
#include "wire/transport/journal.h"
#include "wire/transport/link_watch.h"
#include "wire/transport/tree.h"

#include <sys/queue.h>

struct agent {
    struct ev_loop *loop;
    struct briefing briefing;
    struct host host;
    ev_io signals;
    struct witness witness; /* only in a step of Slurm's */
    bool witness_may_know;  /* of a signal that the agent has dealt with */
    char *address;
    struct listener *listener;
    bool bootstrap_is_gone;

    bool has_joined; /* the rest is set only then */
    struct secret secret;
    uint32_t generation;
    bool parent_is_hub;
    struct channel *parent; /* NULL while it has none */
    ev_timer orphanhood;    /* runs while it waits for one */
    struct link_watch parent_watch;
    ev_timer parent_clock;
    uint32_t number, last_below;
    struct tree_settings settings;
    struct tree *children;
    bool retiring; /* the hub is gone, so leave with the last step server */
    int exit_status;

    bool keeps_journal; /* it has been below another agent */
    bool awaits_replay; /* its own frames neither leave nor count until then */
    struct agent_journal journal;
    struct merge *merge;
    ev_tstamp told_warned;                /* when; like these: */
    bool told_suspended, told_terminated; /* the parent, by this agent or one below */
    ev_timer suspension;                  /* runs from SIGTSTP to SIGCONT */

    struct node_locks *locks;
    struct subtree_fences *fences;
    LIST_HEAD(, server_process) servers;
    LIST_HEAD(, tunnel) tunnels;
    ev_io client_listener;
    uint32_t last_tunnel;
};

/* agent.c */
bool agent_start(struct agent *agent, struct error *error);
/* Says on standard output where it listens, serves, and returns the process's status. */
int agent_serve(struct agent *agent);

/* uplink.c */
void uplink_open(struct agent *agent);
/* After AGENT_REPLAY: sends what the hub has not got. */
void uplink_catch_up(struct agent *agent);
/* Passes on a frame from below. */
void uplink_send(struct agent *agent, const struct frame *frame);
void agent_send_up(struct agent *agent, uint32_t id, const struct message *message);
/* Takes every frame of a step server's that is for the hub. */
void agent_pass_up(struct agent *agent, uint32_t step, const struct frame *frame);
/* Leaves if that is due and nothing runs. */
void agent_consider_leaving(struct agent *agent);

/* servers.c: the step servers */
void servers_launch(struct agent *agent, const struct frame *frame);
void servers_deliver(struct agent *agent, const struct frame *frame);
/* Passes on a STEP_REPLY whose data is in a file. */
void servers_deliver_with_file(struct agent *agent, const struct frame *frame, int fd);
void servers_pass_signal(struct agent *agent, int number);
void servers_reap(struct agent *agent);
/* Hangs up on them all, which makes each kill its tasks. */
void servers_abandon(struct agent *agent);

/* tunnels.c: clients on this node, whose frames go to the hub and back */
void tunnels_open(struct agent *agent);
void tunnels_deliver(struct agent *agent, const struct frame *frame);
/* Hangs up on all. Unless the agent is retiring, others may call afterwards. */
void tunnels_close(struct agent *agent);

#endif
