/* The hub's agents, from none to an allocation and until they have gone: asks Slurm about the job,
 * starts them, links them, and collects their reports. It calls the hub only through handlers. */
#ifndef HUB_AGENTS_H
#define HUB_AGENTS_H

#include "launcher/slurm/survey.h"
#include "placement/model/allocation.h"
#include "wire/transport/channel.h"

struct agents_handlers {
    /* For every command that waits for the agents or runs on them. */
    void (*noted)(void *owner, enum note_kind kind, const char *text);
    /* The owner takes the allocation. `bootstrap_step` is the agents' step in Slurm, or 0. */
    void (*ready)(void *owner, struct allocation *allocation, uint64_t bootstrap_step);
    /* The hub should fail all commands and leave. No other handler is called afterwards. */
    void (*failed)(void *owner, const struct error *error);
    /* The bootstrap or an agent has ended: start afresh when that harms no step. */
    void (*degraded)(void *owner);
    /* Everything from the tree but the first reports; AGENT_LOST only once ready. */
    void (*received)(void *owner, const struct frame *frame);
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

void agents_describe_loss(struct agents *agents, uint32_t first, uint32_t last,
                          struct agent_loss loss, struct error *error);
/* How the bootstrap ended. NULL while it runs, and if Slurm cancelled it, as that is the cause. */
const char *agents_trouble(struct agents *agents);
bool agents_may_linger(const struct agents *agents);
bool agents_have_links(const struct agents *agents);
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
