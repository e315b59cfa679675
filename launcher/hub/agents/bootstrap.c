#include "launcher/hub/agents/bootstrap.h"

#include "common/environment.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/own_programs.h"
#include "common/process.h"
#include "common/runner.h"
#include "launcher/slurm/agents_step.h"
#include "launcher/slurm/variables.h"

#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>
#include <sys/stat.h>
#include <unistd.h>

enum { SECONDS_TO_END = 3, SECONDS_AFTER_SIGNAL = 2 };

/* One of the processes, for as long as it runs. */
struct starter {
    LIST_ENTRY(starter) link;
    struct bootstrap *bootstrap;
    struct runner *runner;
    unsigned component;
    const struct job_node *node; /* NULL if it serves all of the component's */
    int input;                   /* an agent that waits for a parent gives up when this closes */
};

struct bootstrap {
    struct ev_loop *loop;
    const struct bootstrap_handlers *handlers;
    void *owner;
    enum bootstrap_method method;
    struct secret secret;
    struct briefing briefing;
    const struct slurm_facts *facts;
    char *agent; /* the path of pxrund */
    struct strings environment;
    LIST_HEAD(, starter) starters;
    bool was_killed; /* one of them, by SIGKILL */
};

/* A login script may print before the agent does, and need not end its line. */
static bool take_answer(const struct starter *starter, char *line, const char *word, bool ready)
{
    char *found = strstr(line, word);
    char *node = found ? found + strlen(word) : NULL;
    char *space = node ? strchr(node, ' ') : NULL;
    if (!space)
        return false;
    *space = '\0';
    const struct bootstrap *bootstrap = starter->bootstrap;
    bootstrap->handlers->answered(bootstrap->owner, starter->component, node, ready, space + 1);
    return true;
}

static void on_said(void *owner, int stream, char *line)
{
    (void)stream;
    const struct starter *starter = owner;
    line[strcspn(line, "\r")] = '\0';
    if (!take_answer(starter, line, ANSWER_READY " ", true) &&
        !take_answer(starter, line, ANSWER_FAILED " ", false))
        starter->bootstrap->handlers->said(starter->bootstrap->owner, starter->node, line);
}

static const char *title_of(const struct bootstrap *bootstrap)
{
    static const char *const titles[BOOTSTRAP_METHOD_COUNT] = {[BOOTSTRAP_SRUN] =
                                                                   "the agents' srun",
                                                               [BOOTSTRAP_SSH] = "ssh",
                                                               [BOOTSTRAP_LOCAL] = "pxrund"};
    return titles[bootstrap->method];
}

static void on_ended(void *owner, const struct runner_end *end)
{
    struct starter *starter = owner;
    struct bootstrap *bootstrap = starter->bootstrap;
    LIST_REMOVE(starter, link);
    close_once(&starter->input);
    bootstrap->was_killed |=
        !starter->node && shell_status(end->wait_status) == STATUS_SIGNALLED + SIGKILL;
    struct error how;
    fail(&how, "%s exited with status 0", title_of(bootstrap));
    bootstrap->handlers->ended(bootstrap->owner, starter->component, starter->node,
                               end->error ? end->error->text : how.text);
    free(starter);
}

static bool run(struct bootstrap *bootstrap, char *const argv[], unsigned component,
                const struct job_node *node, struct error *error)
{
    static const struct runner_handlers handlers = {on_said, on_ended};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) < 0)
        return fail_errno(error, "cannot start %s", argv[0]);
    struct briefing briefing = bootstrap->briefing;
    snprintf(briefing.name, sizeof briefing.name, "%s", node ? node->name : "");
    char *line = briefing_format(&briefing);
    write_all(ends[1], line, strlen(line)); /* it fits in the pipe */
    free(line);
    set_nonblocking(ends[1]);

    struct starter *starter = xcalloc(1, sizeof *starter);
    *starter = (struct starter){
        .bootstrap = bootstrap, .component = component, .node = node, .input = ends[1]};
    const struct runner_spec spec = {.argv = argv,
                                     .name = title_of(bootstrap),
                                     .environment = bootstrap->environment.items,
                                     .fds = {ends[0]}};
    starter->runner = runner_start(bootstrap->loop, &spec, &handlers, starter);
    LIST_INSERT_HEAD(&bootstrap->starters, starter, link);
    close(ends[0]);
    return true;
}

/* One srun for all components would need all to be there, and a site that allows such steps. */
static bool run_sruns(struct bootstrap *bootstrap, const char *agent_option, struct error *error)
{
    const struct job_nodes *nodes = &bootstrap->facts->nodes;
    bool started = true;
    for (size_t i = 0; started && i < nodes->count && !nodes->items[i]->lost; i++) {
        const unsigned component = nodes->items[i]->component;
        if (i > 0 && nodes->items[i - 1]->component == component)
            continue;
        struct strings argv = {0};
        agents_step_command(bootstrap->facts, component, &bootstrap->environment, &argv);
        strings_add(&argv, bootstrap->agent);
        if (agent_option)
            strings_add(&argv, agent_option);
        started = run(bootstrap, argv.items, component, NULL, error);
        strings_free(&argv);
    }
    return started;
}

static bool run_srun_on_node(struct bootstrap *bootstrap, const struct job_node *node,
                             struct error *error)
{
    struct slurm_facts alone = *bootstrap->facts;
    alone.nodes = (struct job_nodes){.count = 1, .items = &alone.nodes.items[node->index]};
    struct strings argv = {0};
    agents_step_command(&alone, node->component, &bootstrap->environment, &argv);
    if (node->component == 0 && job_nodes_component_count(&bootstrap->facts->nodes) > 1)
        strings_add(&argv, "--het-group=0");
    strings_adopt(&argv, xasprintf("--nodelist=%s", node->name));
    strings_add(&argv, bootstrap->agent);
    const bool started = run(bootstrap, argv.items, node->component, node, error);
    strings_free(&argv);
    return started;
}

bool bootstrap_run_on_node(struct bootstrap *bootstrap, const struct job_node *node,
                           struct error *error)
{
    if (bootstrap->method == BOOTSTRAP_SRUN)
        return run_srun_on_node(bootstrap, node, error);
    if (bootstrap->method == BOOTSTRAP_LOCAL)
        return run(bootstrap, (char *const[]){bootstrap->agent, NULL}, 0, node, error);
    if (strchr(bootstrap->agent, '\''))
        return fail(error, "ssh cannot start %s: install pxrun in a path without quotes",
                    bootstrap->agent);
    char *command = xasprintf("'%s'", bootstrap->agent);
    char *const argv[] = {"ssh", "-xT", "-oBatchMode=yes", "--", node->name, command, NULL};
    const bool started = run(bootstrap, argv, node->component, node, error);
    free(command);
    return started;
}

struct bootstrap *bootstrap_create(struct ev_loop *loop, const struct hub_options *options,
                                   uint32_t timeout, const struct bootstrap_handlers *handlers,
                                   void *owner)
{
    struct bootstrap *bootstrap = xcalloc(1, sizeof *bootstrap);
    *bootstrap = (struct bootstrap){
        .loop = loop, .handlers = handlers, .owner = owner, .method = options->bootstrap};
    bootstrap->briefing = (struct briefing){
        .first_port = options->first_port, .last_port = options->last_port, .timeout = timeout};
    keys_create(&bootstrap->secret, &bootstrap->briefing.job_key);
    slurm_agents_environment(bootstrap->method == BOOTSTRAP_SRUN, &bootstrap->environment);
    /* A script may answer --version through Slurm's srun, and still send steps to pxrun. */
    if (bootstrap->method == BOOTSTRAP_SRUN)
        environment_set(&bootstrap->environment, "PXRUN_DISABLE", "1");
    return bootstrap;
}

void bootstrap_destroy(struct bootstrap *bootstrap)
{
    strings_free(&bootstrap->environment);
    free(bootstrap->agent);
    free(bootstrap);
}

bool bootstrap_run(struct bootstrap *bootstrap, const struct slurm_facts *facts,
                   struct error *error)
{
    bootstrap->facts = facts;
    bootstrap->agent = own_program_find("pxrund", error);
    if (!bootstrap->agent)
        return false;
    /* The hub and the agents serve more commands than the one that started them. */
    raise_limits((uint64_t[RLIM_NLIMITS]){0});
    umask(S_IWGRP | S_IWOTH);
    if (bootstrap->method == BOOTSTRAP_SRUN)
        return run_sruns(bootstrap, NULL, error);
    for (size_t i = 0; i < facts->nodes.count && !facts->nodes.items[i]->lost; i++)
        if (!bootstrap_run_on_node(bootstrap, facts->nodes.items[i], error))
            return false;
    return true;
}

bool bootstrap_request_callback(struct bootstrap *bootstrap, const struct callback_request *request)
{
    char *line = callback_request_format(request);
    bool had_room = true;
    const struct starter *starter;
    /* A pipe takes so short a line whole, or not at all. */
    LIST_FOREACH (starter, &bootstrap->starters, link)
        if (write(starter->input, line, strlen(line)) < 0 && would_block())
            had_room = false;
    free(line);
    return had_room;
}

static void wait_at_most(struct bootstrap *bootstrap, double seconds)
{
    const double deadline = monotonic_seconds() + seconds;
    for (struct starter *next, *starter = LIST_FIRST(&bootstrap->starters); starter;
         starter = next) {
        next = LIST_NEXT(starter, link);
        runner_wait(starter->runner, deadline - monotonic_seconds(), NULL, 0);
    }
}

void bootstrap_poll(struct bootstrap *bootstrap)
{
    if (bootstrap->method == BOOTSTRAP_SRUN) /* the end of an ssh shows on its agent's link */
        wait_at_most(bootstrap, 0);
}

bool bootstrap_has_ended(const struct bootstrap *bootstrap)
{
    return LIST_EMPTY(&bootstrap->starters);
}

static void end_starters(struct bootstrap *bootstrap)
{
    struct starter *starter;
    LIST_FOREACH (starter, &bootstrap->starters, link)
        close_once(&starter->input);
    wait_at_most(bootstrap, SECONDS_TO_END);
    LIST_FOREACH (starter, &bootstrap->starters, link)
        runner_signal(starter->runner, SIGTERM);
    wait_at_most(bootstrap, SECONDS_AFTER_SIGNAL);
    LIST_FOREACH (starter, &bootstrap->starters, link)
        runner_signal(starter->runner, SIGKILL);
}

void bootstrap_await_end(struct bootstrap *bootstrap)
{
    const bool srun_was_killed = bootstrap->method == BOOTSTRAP_SRUN && bootstrap->was_killed;
    end_starters(bootstrap);
    /* When srun dies, Slurm kills all of its step at once, and nobody is left to clean up. */
    if (srun_was_killed) {
        run_sruns(bootstrap, SWEEP_OPTION, &(struct error){0});
        end_starters(bootstrap);
    }
}

const struct secret *bootstrap_secret(const struct bootstrap *bootstrap)
{
    return &bootstrap->secret;
}

void bootstrap_describe_origin(const struct bootstrap *bootstrap, struct tree_settings *settings)
{
    if (bootstrap->method == BOOTSTRAP_SRUN)
        agents_step_exports(&bootstrap->environment, &settings->environment);
}
