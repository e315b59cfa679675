/* The processes that start the agents: an srun for each component of the job, an ssh for each host,
 * or the agent itself on this one. Their input carries the briefing, and their output the answers.
 */
#ifndef HUB_BOOTSTRAP_H
#define HUB_BOOTSTRAP_H

#include "launcher/slurm/survey.h"
#include "wire/proto/message.h"
#include "wire/transport/briefing.h"

/* A `node` is the one that the process serves, or NULL if it serves a whole component. */
struct bootstrap_handlers {
    /* `text` is the agent's address if it is ready, or else the reason. */
    void (*answered)(void *owner, unsigned component, const char *name, bool ready,
                     const char *text);
    /* A line on standard error, or one on standard output that is no answer. */
    void (*said)(void *owner, const struct job_node *node, const char *line);
    /* `how` is as in "ssh exited with status 255". All that it said has come before. */
    void (*ended)(void *owner, unsigned component, const struct job_node *node, const char *how);
};

struct bootstrap;

/* An agent waits `timeout` seconds for its parent. */
struct bootstrap *bootstrap_create(struct ev_loop *loop, const struct hub_options *options,
                                   uint32_t timeout, const struct bootstrap_handlers *handlers,
                                   void *owner);
/* Its processes must have ended. */
void bootstrap_destroy(struct bootstrap *bootstrap);

/* Starts an agent on each of the job's nodes. */
bool bootstrap_run(struct bootstrap *bootstrap, const struct slurm_facts *facts,
                   struct error *error);
/* Starts one more agent, for a node that has lost its own. */
bool bootstrap_run_on_node(struct bootstrap *bootstrap, const struct job_node *node,
                           struct error *error);
/* Returns false if some process's input is full just now. Asking twice does no harm. */
bool bootstrap_request_callback(struct bootstrap *bootstrap,
                                const struct callback_request *request);
/* Reports the ends that the loop has yet to come to. */
void bootstrap_poll(struct bootstrap *bootstrap);
bool bootstrap_has_ended(const struct bootstrap *bootstrap);
/* Waits for the agents to go, and has their nodes cleaned if they had no time to. */
void bootstrap_await_end(struct bootstrap *bootstrap);

const struct secret *bootstrap_secret(const struct bootstrap *bootstrap);
/* Sets the variables that srun passes to the agents, by which they see what Slurm added. */
void bootstrap_describe_origin(const struct bootstrap *bootstrap, struct tree_settings *settings);

#endif
