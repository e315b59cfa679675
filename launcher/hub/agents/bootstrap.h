/* The processes that start the agents, and their standard streams, which carry the briefing down
 * and each agent's answer back. */
#ifndef HUB_BOOTSTRAP_H
#define HUB_BOOTSTRAP_H

#include "common/strings.h"
#include "wire/proto/briefing.h"

#include <ev.h>

struct bootstrap_handlers {
    /* `text` is the agent's address if it is ready, or else the reason. */
    void (*answered)(void *owner, unsigned component, const char *node, bool ready,
                     const char *text);
    /* A line on standard error, or one on standard output that is no answer. */
    void (*said)(void *owner, const char *line);
    /* `how` is as in "ssh exited with status 255". All that it said has come before. */
    void (*ended)(void *owner, bool served_one_node, const char *how);
};

struct bootstrap_command {
    const char *title; /* for messages; it must outlive the bootstrap */
    char *const *argv;
    char *const *environment;
    unsigned component;
    const char *node; /* NULL if it starts the agents on all of the component's */
};

struct bootstrap;

struct bootstrap *bootstrap_create(struct ev_loop *loop, const struct bootstrap_handlers *handlers,
                                   void *owner);
void bootstrap_destroy(struct bootstrap *bootstrap);

bool bootstrap_run(struct bootstrap *bootstrap, const struct bootstrap_command *command,
                   struct briefing briefing, struct error *error);

/* Returns false if some process's input is full just now. Asking twice does no harm. */
bool bootstrap_request_callback(struct bootstrap *bootstrap,
                                const struct callback_request *request);
void bootstrap_reap(struct bootstrap *bootstrap);
/* Whether all of its processes have ended, and whether any did so by SIGKILL. */
bool bootstrap_has_ended(const struct bootstrap *bootstrap);
bool bootstrap_was_killed(const struct bootstrap *bootstrap);

/* Waits for the processes to end, and ends those that take more than `seconds`. */
void bootstrap_await_end(struct bootstrap *bootstrap, double seconds);

#endif
