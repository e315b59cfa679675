/* The hub's agents, from none to an allocation and until they have gone: asks Slurm about the job,
 * starts them, links them, and collects their reports. It calls the hub only through handlers. */
#ifndef HUB_AGENTS_H
#define HUB_AGENTS_H

#include "launcher/hub/sched/ledger.h"
#include "launcher/slurm/survey.h"
#include "wire/transport/channel.h"

struct agents_handlers {
    /* For every command that waits for the agents or runs on them. */
    void (*noted)(void *owner, enum note_kind kind, const char *text);
    /* Slurm says, in this line, that it has cancelled the agents' step. */
    void (*cancelled)(void *owner, const char *line);
    /* The owner takes the allocation. `bootstrap_step` is the agents' step in Slurm, or 0. */
    void (*ready)(void *owner, struct allocation *allocation, uint64_t bootstrap_step);
    /* The hub should fail all commands and leave. No other handler is called afterwards. */
    void (*failed)(void *owner, const struct error *error);
    /* An agent is gone that will not be started again: start afresh when that harms no step. */
    void (*degraded)(void *owner);

    /* The agents' frames but for their reports, and AGENT_OUTAGE. */
    void (*received)(void *owner, const struct frame *frame);
    /* These three come only after `ready`. */
    void (*node_changed)(void *owner, uint32_t node, enum node_state state);
    void (*node_drained)(void *owner, uint32_t node, bool is_drained);
    /* All that ran there is lost. */
    void (*node_lost)(void *owner, uint32_t node, const struct error *why);
};

struct agents;

/* Starts nothing. `job` must outlive the agents, and be filled in by agents_start. */
struct agents *agents_create(struct ev_loop *loop, const struct job *job,
                             const struct agents_handlers *handlers, void *owner);
/* Ends in `ready` or `failed`, with a note on any long wait. */
void agents_start(struct agents *agents);
/* Does nothing until they are linked. */
void agents_send(struct agents *agents, const struct frame *frame);
/* Where an agent listens, once they are ready. */
const char *agents_address(const struct agents *agents, uint32_t agent);
/* Writes what is queued now, waiting a moment if need be. */
void agents_flush(struct agents *agents);
/* After the loop: flushes, drops the links, and waits for the bootstrap to end. */
void agents_stop(struct agents *agents);

/* Takes a node that has been out of reach for that long for silent. */
void agents_give_up(struct agents *agents, uint32_t agent, uint32_t seconds);
/* A step has failed, perhaps for a reason for which its node has been drained. */
void agents_ask_for_drains(struct agents *agents);
bool agents_were_cancelled(const struct agents *agents);
/* How the bootstrap ended. NULL while it runs, and if Slurm cancelled it, as that is the cause. */
const char *agents_trouble(struct agents *agents);
bool agents_may_linger(const struct agents *agents);
struct traffic agents_traffic(const struct agents *agents);
/* Its nodes are the allocation's, in the same order, once the agents are ready. */
const struct slurm_facts *agents_facts(const struct agents *agents);
/* The cluster's name in lower case, or NULL. It is the same for all of a job's hubs. */
const char *agents_cluster(const struct agents *agents);
/* --node-timeout, or its default here. It is final once the agents are ready. */
uint32_t agents_node_timeout(const struct agents *agents);

/* Fills in what the submission leaves to Slurm's configuration. Call it once for each command,
 * after `ready` and before its step is planned. */
void agents_apply_site(const struct agents *agents, struct submission *submission);

#endif
