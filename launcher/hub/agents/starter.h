/* The three ways to start the agents: an srun for each component of the job, an ssh for each host,
 * or the agent itself on this one. */
#ifndef HUB_STARTER_H
#define HUB_STARTER_H

#include "launcher/hub/agents/bootstrap.h"
#include "launcher/slurm/survey.h"
#include "wire/proto/message.h"

struct starter;

/* An agent waits `timeout` seconds for its parent. */
struct starter *starter_create(struct ev_loop *loop, const struct hub_options *options,
                               uint32_t timeout, const struct bootstrap_handlers *handlers,
                               void *owner);
/* Accepts NULL. Its processes must have ended. */
void starter_destroy(struct starter *starter);

bool starter_run(struct starter *starter, const struct slurm_facts *facts, struct error *error);
void starter_reap(struct starter *starter);
bool starter_has_ended(const struct starter *starter);
/* Waits for the agents to go, and has their nodes cleaned if they had no time to. */
void starter_await_end(struct starter *starter);

struct bootstrap *starter_bootstrap(const struct starter *starter);
const struct secret *starter_secret(const struct starter *starter);
/* Sets the variables that srun passes to the agents, by which they see what Slurm added. */
void starter_describe_origin(const struct starter *starter, struct tree_settings *settings);

#endif
