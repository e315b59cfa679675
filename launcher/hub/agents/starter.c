#include "launcher/hub/agents/starter.h"

#include "common/environment.h"
#include "common/memory.h"
#include "common/process.h"
#include "launcher/front/own_programs.h"
#include "launcher/slurm/agents_step.h"
#include "launcher/slurm/variables.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

enum { SECONDS_TO_END = 3 };

struct starter {
    enum bootstrap_method method;
    struct bootstrap *bootstrap;
    struct briefing briefing;
    const struct slurm_facts *facts;
    char *agent; /* the path of pxrund */
    struct strings environment;
};

/* The hub and the agents serve more commands than the one that started them. */
static void drop_callers_settings(void)
{
    uint64_t before[RLIM_NLIMITS];
    raise_limits(before);
    umask(S_IWGRP | S_IWOTH);
}

static bool run(struct starter *starter, const char *title, char *const argv[], unsigned component,
                const char *node, struct error *error)
{
    const struct bootstrap_command command = {.title = title,
                                              .argv = argv,
                                              .environment = starter->environment.items,
                                              .component = component,
                                              .node = node};
    return bootstrap_run(starter->bootstrap, &command, starter->briefing, error);
}

/* One srun for all components would need all to be there, and a site that allows such steps. */
static bool run_sruns(struct starter *starter, const char *agent_option, struct error *error)
{
    const struct job_nodes *nodes = &starter->facts->nodes;
    bool started = true;
    for (size_t i = 0; started && i < nodes->count && !nodes->items[i]->lost; i++) {
        const unsigned component = nodes->items[i]->component;
        if (i > 0 && nodes->items[i - 1]->component == component)
            continue;
        struct strings argv = {0};
        agents_step_command(starter->facts, component, &starter->environment, &argv);
        strings_add(&argv, starter->agent);
        if (agent_option)
            strings_add(&argv, agent_option);
        started = run(starter, "the agents' srun", argv.items, component, NULL, error);
        strings_free(&argv);
    }
    return started;
}

static bool run_sshs(struct starter *starter, struct error *error)
{
    if (strchr(starter->agent, '\''))
        return fail(error, "ssh cannot start %s: install pxrun in a path without quotes",
                    starter->agent);
    char *command = xasprintf("'%s'", starter->agent);
    const struct job_nodes *nodes = &starter->facts->nodes;
    bool started = true;
    for (size_t i = 0; started && i < nodes->count && !nodes->items[i]->lost; i++) {
        const struct job_node *node = nodes->items[i];
        char *const argv[] = {"ssh", "-xT", "-oBatchMode=yes", "--", node->name, command, NULL};
        started = run(starter, "ssh", argv, node->component, node->name, error);
    }
    free(command);
    return started;
}

struct starter *starter_create(struct ev_loop *loop, const struct hub_options *options,
                               uint32_t timeout, const struct bootstrap_handlers *handlers,
                               void *owner)
{
    struct starter *starter = xcalloc(1, sizeof *starter);
    starter->method = options->bootstrap;
    starter->bootstrap = bootstrap_create(loop, handlers, owner);
    starter->briefing = (struct briefing){
        .first_port = options->first_port, .last_port = options->last_port, .timeout = timeout};
    randombytes_buf(&starter->briefing.secret, sizeof starter->briefing.secret);
    slurm_agents_environment(starter->method == BOOTSTRAP_SRUN, &starter->environment);
    /* A script may answer --version through Slurm's srun, and still send steps to pxrun. */
    if (starter->method == BOOTSTRAP_SRUN)
        environment_set(&starter->environment, "PXRUN_DISABLE", "1");
    return starter;
}

void starter_destroy(struct starter *starter)
{
    if (!starter)
        return;
    bootstrap_destroy(starter->bootstrap);
    strings_free(&starter->environment);
    free(starter->agent);
    free(starter);
}

bool starter_run(struct starter *starter, const struct slurm_facts *facts, struct error *error)
{
    starter->facts = facts;
    starter->agent = own_program_find("pxrund", error);
    if (!starter->agent)
        return false;
    drop_callers_settings();
    if (starter->method == BOOTSTRAP_SRUN)
        return run_sruns(starter, NULL, error);
    if (starter->method == BOOTSTRAP_SSH)
        return run_sshs(starter, error);
    return run(starter, "pxrund", (char *const[]){starter->agent, NULL}, 0,
               facts->nodes.items[0]->name, error);
}

void starter_reap(struct starter *starter)
{
    bootstrap_reap(starter->bootstrap);
}

bool starter_has_ended(const struct starter *starter)
{
    return bootstrap_has_ended(starter->bootstrap);
}

void starter_await_end(struct starter *starter)
{
    const bool srun_was_killed =
        starter->method == BOOTSTRAP_SRUN && bootstrap_was_killed(starter->bootstrap);
    bootstrap_await_end(starter->bootstrap, SECONDS_TO_END);
    /* When srun dies, Slurm kills all of its step at once, and nobody is left to clean up. */
    if (srun_was_killed) {
        run_sruns(starter, SWEEP_OPTION, &(struct error){0});
        bootstrap_await_end(starter->bootstrap, SECONDS_TO_END);
    }
}

struct bootstrap *starter_bootstrap(const struct starter *starter)
{
    return starter->bootstrap;
}

const struct secret *starter_secret(const struct starter *starter)
{
    return &starter->briefing.secret;
}

void starter_describe_origin(const struct starter *starter, struct tree_settings *settings)
{
    if (starter->method == BOOTSTRAP_SRUN)
        agents_step_exports(&starter->environment, &settings->environment);
}
