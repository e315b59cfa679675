/* What a plugin of the step server is: a set of hooks, any of which may be NULL. They run on the
 * loop's thread, in the order of plugins/builtins.c, and must not block. A process serves one step
 * at a time, so a plugin keeps its state in a static struct of its own. */
#ifndef STEP_PLUGIN_H
#define STEP_PLUGIN_H

#include "pmix_server/step/exec.h"
#include "pmix_server/step/sample.h"
#include "pmix_server/step/topics.h"

struct plugin {
    const char *name;
    const struct topic *const *topics; /* its own messages; ends in NULL */

    /* Asked once, when the layout has come. If not, only `take_message` is ever called. */
    bool (*is_wanted)(const struct server *server);
    /* Before any task exists. Failing ends the step. */
    bool (*prepare)(struct server *server, struct error *error);
    /* For a `prepare` that waits. Asked after each turn of the loop; no task starts until then. */
    bool (*is_ready)(const struct server *server);

    /* Once for each part of `a : b`, then once for each task. */
    void (*step_environment)(const struct server *server, struct variables *environment);
    void (*task_environment)(const struct task *task, struct variables *environment);
    /* In the server, for all tasks before any is forked. It may change the plan: wrap its argv,
     * pass it a descriptor, or have it held. Failing ends the step. */
    bool (*before_exec)(struct task *task, struct exec_plan *plan, struct error *error);
    /* The task's process runs its program, or is held at the start of it. */
    void (*task_started)(struct task *task);
    /* Its process is reaped, and `end` is about to go to the hub; a text put there must last.
     * Comes for a failed exec too. */
    void (*task_ended)(struct task *task, const struct rusage *usage, struct task_end *end);
    /* A process that outlived its parent is reaped. It was in that task's process group. */
    void (*stray_ended)(struct task *task, const struct rusage *usage);
    /* Every so often while there are processes; see sampler.h. */
    void (*take_sample)(struct server *server, const struct sample *sample);

    /* Offered each message that the server has no use for, in any state: there may be no tasks
     * yet. Returns whether it was the plugin's. */
    bool (*take_message)(struct server *server, const struct message *message);

    /* No process is left, and the hub is about to be told so. */
    void (*finish)(struct server *server);
    /* Asked after each turn of the loop from then on, for as long as the agent is there. */
    bool (*may_exit)(const struct server *server);
    /* The step is over, and the process could serve another. It stops its watchers, frees what it
     * holds, zeroes its state and returns true. If it returns false, or a plugin that the step
     * wanted lacks this hook, the process exits instead, which is only slower. */
    bool (*forget)(struct server *server);
};

/* The `forget` of a plugin that has no state. */
static inline bool plugin_keeps_nothing(struct server *server)
{
    (void)server;
    return true;
}

/* Ends in NULL. */
extern const struct plugin *const plugins[];

#endif
