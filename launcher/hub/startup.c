#include "launcher/hub/startup.h"

#include "common/environment.h"
#include "common/hostlist.h"
#include "common/memory.h"
#include "common/number.h"
#include "common/process.h"
#include "launcher/hub/bootstrap.h"
#include "launcher/hub/client.h"
#include "launcher/hub/inventory.h"

#include <sodium.h>
#include <stdlib.h>
#include <string.h>

enum { LONGEST_QUOTE = 1200, SECONDS_TO_END = 3 };

static const double PROGRESS_INTERVAL = 0.5;
/* For the rest of a complaint to arrive, or the last frames of agents that have left. */
static const double LAST_WORDS_DELAY = 0.5;

struct startup {
    struct hub *hub;
    struct inventory *inventory;
    struct bootstrap *bootstrap;
    struct briefing briefing;
    struct tree_settings settings;
    struct strings srun; /* its arguments */
    bool blocks_srun, srun_was_killed;

    char **addresses; /* by node; NULL until its agent answers */
    size_t answer_count;
    struct buffer quote;  /* what the bootstrap said */
    struct error trouble; /* why the deadline is near, if it is */
    ev_timer deadline, progress;
};

static bool is_missing(const struct startup *startup, size_t node)
{
    return startup->hub->tree ? !inventory_has_report(startup->inventory, node)
                              : !startup->addresses[node];
}

static char *missing_nodes(const struct startup *startup)
{
    const struct strings *names = startup_node_names(startup);
    struct strings missing = {0};
    for (size_t i = 0; i < names->count; i++)
        if (is_missing(startup, i))
            strings_add(&missing, names->items[i]);
    char *folded = hostlist_fold(&missing);
    strings_free(&missing);
    return folded;
}

static void on_deadline(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct startup *startup = timer->data;
    struct error error = startup->trouble;
    if (startup->hub->state == HUB_STARTING) {
        if (!*error.text)
            fail(&error, "%u s have passed (--start-timeout)", startup->briefing.timeout);
        char *missing = missing_nodes(startup);
        fail(&error, "%s %.500s: %s%s",
             startup->hub->tree ? "no link to the agent on" : "no agent started on", missing,
             error.text, buffer_text(&startup->quote));
        free(missing);
    } else {
        fail(&error, "lost the agents: %s", error.text);
    }
    hub_leave(startup->hub, &error);
}

static void fail_soon(struct startup *startup, const struct error *trouble)
{
    if (*startup->trouble.text)
        return;
    startup->trouble = *trouble;
    ev_timer_stop(startup->hub->loop, &startup->deadline);
    ev_timer_set(&startup->deadline, LAST_WORDS_DELAY, 0);
    ev_timer_start(startup->hub->loop, &startup->deadline);
}

static void on_progress(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct startup *startup = timer->data;
    char *missing = missing_nodes(startup);
    clients_note_stage(startup->hub, "waiting for the agents on %.200s", missing);
    free(missing);
}

static void dial_agents(struct startup *startup)
{
    struct hub *hub = startup->hub;
    const struct strings addresses = {.items = startup->addresses, .count = startup->answer_count};
    clients_note_stage(hub, "the agents listen; dialling them");
    hub->tree = tree_create(hub->loop, &startup->briefing.secret, &startup->settings, 0, &addresses,
                            hub_receive, hub);
}

static void on_answered(void *owner, const char *name, bool ready, const char *text)
{
    struct startup *startup = owner;
    const size_t count = startup_node_names(startup)->count;
    const size_t node = inventory_find(startup->inventory, name);
    struct error error;
    if (startup->hub->state != HUB_STARTING || (node < count && startup->addresses[node]))
        return;
    if (!ready || node == count) {
        fail(&error, "the agent on %s cannot start: %s", name,
             ready ? "that node is not in SLURM_JOB_NODELIST" : text);
        hub_leave(startup->hub, &error);
        return;
    }
    startup->addresses[node] = xstrdup(text);
    if (++startup->answer_count == count)
        dial_agents(startup);
}

/* Once the agents are up, srun has nothing to say but that the job ends. */
static void on_said(void *owner, const char *line)
{
    struct startup *startup = owner;
    if (startup->hub->state != HUB_STARTING)
        return;
    if (startup->quote.length < LONGEST_QUOTE)
        buffer_printf(&startup->quote, "\n  %.300s", line);
    /* srun itself goes on when a task dies, as it was told to. */
    if (starts_with(line, "srun: error: ") &&
        (strstr(line, ": task") || strstr(line, "Task launch")))
        fail_soon(startup, &(struct error){STATUS_FAILED, "srun reports a failure"});
}

static void on_ended(void *owner, const char *node, int wait_status)
{
    struct startup *startup = owner;
    static const char *const starters[] = {[BOOTSTRAP_SRUN] = "the agents' srun",
                                           [BOOTSTRAP_SSH] = "ssh",
                                           [BOOTSTRAP_LOCAL] = "pxrund"};
    /* The end of one node's agent shows on its link. */
    if (node && startup->hub->state != HUB_STARTING)
        return;
    startup->srun_was_killed = !node && shell_status(wait_status) == STATUS_SIGNALLED + SIGKILL;
    char *how = describe_end(wait_status);
    struct error trouble;
    fail(&trouble, "%s %s", starters[startup->hub->job.options.bootstrap], how);
    free(how);
    startup->hub->agents_missing = true;
    hub_review(startup->hub);
    fail_soon(startup, &trouble);
}

static bool ask_slurm(struct startup *startup, char *const argv[], char *const environment[],
                      struct buffer *answer, struct error *error)
{
    answer->length = 0;
    return command_capture(argv, environment, startup->briefing.timeout, answer, error);
}

static bool learn_grants(struct startup *startup, char *const environment[], struct error *error)
{
    char *job_id = startup->hub->job.id;
    const char *cpu_counts = getenv("SLURM_JOB_CPUS_PER_NODE");
    slurm_parse_cpu_counts(cpu_counts ? cpu_counts : "", inventory_grants(startup->inventory),
                           startup_node_names(startup)->count);
    char *const argv[] = {"scontrol", "-d", "show", "job", job_id, NULL};
    struct buffer answer = {0};
    const bool answered = ask_slurm(startup, argv, environment, &answer, error);
    if (answered)
        slurm_parse_job(buffer_text(&answer), job_id, inventory_find_grant, startup->inventory);
    buffer_free(&answer);
    return answered;
}

static bool start_with_srun(struct startup *startup, const char *agent, struct strings *environment,
                            struct error *error)
{
    /* Slurm sets these afresh on each node that has GPUs, and leaves them on any other. */
    static const char *const of_this_host[] = {"CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES",
                                               "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"};
    for (size_t i = 0; i < LENGTH_OF(of_this_host); i++)
        environment_unset(environment, of_this_host[i]);
    strings_add_all(&startup->settings.environment, environment->items);

    struct buffer answer = {0};
    const bool answered = ask_slurm(startup, (char *const[]){"srun", "--version", NULL},
                                    environment->items, &answer, error);
    const unsigned version = slurm_parse_version(buffer_text(&answer));
    buffer_free(&answer);
    if (!answered ||
        (slurm_needs_grants(version) && !learn_grants(startup, environment->items, error)))
        return false;

    struct strings *argv = &startup->srun;
    strings_add(argv, "srun");
    startup->blocks_srun = !slurm_add_options(argv, version, inventory_grants(startup->inventory),
                                              startup_node_names(startup)->count);
    strings_add(argv, agent);
    const bool started = bootstrap_run(startup->bootstrap, argv->items, environment->items, NULL,
                                       startup->briefing, error);
    /* A later srun starts without them, and they only refine what the agents will report. */
    if (started && !slurm_needs_grants(version))
        learn_grants(startup, environment->items, &(struct error){0});
    return started;
}

static bool start_with_ssh(struct startup *startup, const char *agent,
                           const struct strings *environment, struct error *error)
{
    if (strchr(agent, '\''))
        return fail(error, "ssh cannot start %s: install pxrun in a path without quotes", agent);
    if (startup->hub->job.id)
        learn_grants(startup, environment->items, &(struct error){0});
    char *command = xasprintf("'%s'", agent);
    const struct strings *names = startup_node_names(startup);
    bool started = true;
    for (size_t i = 0; started && i < names->count; i++) {
        char *const argv[] = {"ssh",   "-xT", "-oBatchMode=yes", "--", names->items[i],
                              command, NULL};
        started = bootstrap_run(startup->bootstrap, argv, environment->items, names->items[i],
                                startup->briefing, error);
    }
    free(command);
    return started;
}

static bool start_agents(struct startup *startup, struct error *error)
{
    char *agent = bootstrap_find_agent(error);
    if (!agent)
        return false;
    struct strings environment = {0};
    slurm_clean_environment(&environment);
    const enum bootstrap_method method = startup->hub->job.options.bootstrap;
    const bool started =
        method == BOOTSTRAP_SRUN ? start_with_srun(startup, agent, &environment, error)
        : method == BOOTSTRAP_SSH
            ? start_with_ssh(startup, agent, &environment, error)
            : bootstrap_run(startup->bootstrap, (char *const[]){agent, NULL}, environment.items,
                            startup_node_names(startup)->items[0], startup->briefing, error);
    strings_free(&environment);
    free(agent);
    return started;
}

struct startup *startup_create(struct hub *hub)
{
    struct startup *startup = xcalloc(1, sizeof *startup);
    startup->hub = hub;
    ev_init(&startup->deadline, on_deadline);
    ev_timer_init(&startup->progress, on_progress, PROGRESS_INTERVAL, PROGRESS_INTERVAL);
    startup->deadline.data = startup->progress.data = startup;
    return startup;
}

void startup_begin(struct startup *startup)
{
    static const struct bootstrap_handlers handlers = {on_answered, on_said, on_ended};
    struct hub *hub = startup->hub;
    const struct hub_options *options = &hub->job.options;
    startup->briefing = (struct briefing){.first_port = options->first_port,
                                          .last_port = options->last_port,
                                          .timeout = options->start_timeout};
    randombytes_buf(&startup->briefing.secret, sizeof startup->briefing.secret);
    startup->settings = (struct tree_settings){
        .width = options->tree_width,
        .node_timeout = options->node_timeout,
        .socket_name = xasprintf("%s" AGENT_SOCKET_SUFFIX, hub->job.socket_name)};
    clients_note_stage(hub, "starting the agents on %.200s", options->hosts);
    clients_flush(hub);

    /* Only srun keeps the caller's limits, so that the agents can see which the site overrides. */
    if (options->bootstrap != BOOTSTRAP_SRUN)
        raise_limits(startup->settings.limits);
    struct error error;
    if (!(startup->inventory = inventory_create(options->hosts, &error)) ||
        !(startup->bootstrap = bootstrap_create(hub->loop, &handlers, startup, &error)) ||
        !start_agents(startup, &error)) {
        hub_leave(hub, &error);
        return;
    }
    raise_limits(startup->settings.limits);
    startup->addresses = xcalloc(startup_node_names(startup)->count, sizeof *startup->addresses);
    ev_now_update(hub->loop);
    ev_timer_set(&startup->deadline, options->start_timeout, 0);
    ev_timer_start(hub->loop, &startup->deadline);
    ev_timer_start(hub->loop, &startup->progress);
}

void startup_take_report(struct startup *startup, const struct frame *frame)
{
    struct hub *hub = startup->hub;
    struct reader report = {.rest = frame->payload};
    struct error error;
    if (!inventory_take_report(startup->inventory, frame->first, &report, &error)) {
        hub_leave(hub, &error);
        return;
    }
    struct allocation *allocation = inventory_allocation(startup->inventory);
    if (!allocation)
        return;
    if (!*startup->trouble.text)
        ev_timer_stop(hub->loop, &startup->deadline);
    ev_timer_stop(hub->loop, &startup->progress);
    allocation->unscheduled = !hub->job.id;
    uint64_t bootstrap_step = 0;
    number_parse(unpack_text(&report), UINT32_MAX, &bootstrap_step);
    hub_become_ready(hub, allocation, bootstrap_step);
}

void startup_reap(struct startup *startup)
{
    if (startup->bootstrap)
        bootstrap_reap(startup->bootstrap);
}

const struct strings *startup_node_names(const struct startup *startup)
{
    return inventory_names(startup->inventory);
}

bool startup_may_linger(const struct startup *startup)
{
    return startup->hub->job.id && !startup->blocks_srun;
}

const char *startup_trouble(struct startup *startup)
{
    startup_reap(startup); /* news of its victims may come before SIGCHLD */
    return *startup->trouble.text ? startup->trouble.text : NULL;
}

void startup_await_end(struct startup *startup)
{
    if (!startup->bootstrap)
        return;
    bootstrap_await_end(startup->bootstrap, SECONDS_TO_END);
    /* When srun dies, Slurm kills all of its step at once, and nobody is left to clean up. */
    if (startup->srun_was_killed) {
        strings_add(&startup->srun, SWEEP_OPTION);
        bootstrap_run(startup->bootstrap, startup->srun.items, startup->settings.environment.items,
                      NULL, startup->briefing, &(struct error){0});
        bootstrap_await_end(startup->bootstrap, SECONDS_TO_END);
    }
}
