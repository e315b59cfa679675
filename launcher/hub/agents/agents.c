/* The agents come up in three stages, each of which waits for answers:
 *
 *   ASKING    Slurm says which nodes the job has, if there is a job (launcher/slurm/survey.h).
 *   STARTING  The bootstrap runs, and each agent says where it listens (bootstrap.h).
 *   LINKING   The hub dials the tree, and each agent reports its node (links.h, inventory.h).
 *
 * A clock ticks meanwhile. It says what is missing, and ends a wait that is too long. It counts its
 * own ticks, so that the time for which the job is suspended, with the hub in it, is left out. And
 * it stands still while Slurm itself holds the step back, as srun would wait then too.
 *
 * One node that srun cannot reach fails its whole step. The agents are then started again without
 * that node, which counts as silent for as long as this hub lives.
 *
 * last_words.h interprets the bootstrap, and losses.h takes over once all are ready. */
#include "launcher/hub/agents/agents.h"

#include "common/hostlist.h"
#include "common/log.h"
#include "common/memory.h"
#include "common/number.h"
#include "common/process.h"
#include "launcher/hub/agents/inventory.h"
#include "launcher/hub/agents/losses.h"
#include "launcher/slurm/hub_socket.h"
#include "launcher/slurm/site.h"

#include <assert.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum {
    /* srun gives a node's Prolog ten minutes, and then fails with words of its own. */
    SRUN_START_TIMEOUT = 660,
    SECONDS_BEFORE_NOTE = 10,
    SECONDS_BEFORE_SLURM_NOTE = 1, /* where Slurm has said that it holds the step back */
};

static const double TICK = 0.5;

enum stage { NEW, ASKING, STARTING, LINKING, READY, FAILED };

struct agents {
    struct ev_loop *loop;
    const struct job *job;
    const struct agents_handlers *handlers;
    void *owner;
    enum stage stage;

    struct survey *survey; /* NULL where Slurm has no say */
    char *cluster;
    struct slurm_facts own_facts;
    const struct slurm_facts *facts;
    struct bootstrap *bootstrap;
    struct last_words *words;
    struct links *links;
    struct losses *losses;
    struct inventory *inventory;
    struct strings unreachable; /* nodes that the present srun has not reached */

    ev_timer clock;
    double waited, held_back; /* seconds */
    bool has_noted_wait;
};

static void enter(struct agents *agents, enum stage stage)
{
    static const char *const names[] = {"new",     "asking Slurm", "starting",
                                        "linking", "ready",        "failed"};
    log_debug("agents: %s", names[stage]);
    agents->stage = stage;
    if (stage >= READY)
        ev_timer_stop(agents->loop, &agents->clock);
}

__attribute__((format(printf, 3, 4))) static void note(struct agents *agents, enum note_kind kind,
                                                       const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    agents->handlers->noted(agents->owner, kind, buffer_text(&text));
    buffer_free(&text);
}

static void give_up(void *owner, const struct error *error)
{
    struct agents *agents = owner;
    if (agents->stage == FAILED)
        return;
    enter(agents, FAILED);
    agents->handlers->failed(agents->owner, error);
}

static bool uses_srun(const struct agents *agents)
{
    return agents->job->options.bootstrap == BOOTSTRAP_SRUN;
}

static uint32_t start_timeout(const struct agents *agents)
{
    return given_or(agents->job->options.start_timeout,
                    uses_srun(agents) ? SRUN_START_TIMEOUT : DEFAULT_START_TIMEOUT);
}

uint32_t agents_node_timeout(const struct agents *agents)
{
    uint32_t of_site = agents->facts->config.slurmd_timeout;
    if (of_site == 0)
        of_site = UINT16_MAX; /* Slurm never gives a node up */
    return given_or(agents->job->options.node_timeout, of_site);
}

/* The nodes that the present stage waits for. The caller frees the list. */
static char *missing_nodes(const struct agents *agents)
{
    const struct job_nodes *nodes = &agents->facts->nodes;
    struct strings missing = {0};
    for (size_t i = 0; i < nodes->count && !nodes->items[i]->lost; i++) {
        bool is_there = links_address(agents->links, i);
        if (agents->stage == LINKING)
            is_there = inventory_has_report(agents->inventory, i);
        if (!is_there)
            strings_add(&missing, nodes->items[i]->name);
    }
    char *folded = hostlist_fold(&missing);
    strings_free(&missing);
    return folded;
}

static void fail_to_start(struct agents *agents, const char *cause)
{
    struct error error;
    char *missing = missing_nodes(agents);
    fail(&error, "%s %.500s: %s%s",
         agents->stage == LINKING ? "no link to the agent on" : "no agent started on", missing,
         cause, last_words_quote(agents->words));
    free(missing);
    if (last_words_of_srun(agents->words)->job_is_over)
        fail(&error, "no step can start, because Slurm has ended the job (SLURM_JOB_ID=%s)",
             agents->job->id);
    give_up(agents, &error);
}

/* What the clock's notes name. The caller frees it. */
static char *describe_wait(const struct agents *agents, bool *slurm_holds_back)
{
    if (agents->stage == ASKING)
        return xstrdup(survey_awaited(agents->survey, slurm_holds_back));
    *slurm_holds_back = agents->stage == STARTING && last_words_of_srun(agents->words)->is_queued;
    if (*slurm_holds_back)
        return xstrdup("Slurm to make the agents' step: another step holds what it needs, or the "
                       "job is not ready (see squeue --steps)");
    char *missing = missing_nodes(agents);
    const bool may_be_prolog =
        agents->stage == STARTING && uses_srun(agents) && agents->waited >= SECONDS_BEFORE_NOTE;
    char *text = xasprintf("the agents on %.200s%s", missing,
                           may_be_prolog ? ": the site's Prolog may still run there" : "");
    free(missing);
    return text;
}

static void time_out(struct agents *agents, const char *awaited)
{
    struct error error;
    fail(&error, "%u s have passed (--start-timeout)", start_timeout(agents));
    if (agents->stage != ASKING) {
        fail_to_start(agents, error.text);
        return;
    }
    fail(&error, "no agent started: %s in waiting for %s", error.text, awaited);
    give_up(agents, &error);
}

static void start_without_unreachable(struct agents *agents);

static bool will_start_again(const struct agents *agents)
{
    const struct job_nodes *nodes = &agents->facts->nodes;
    const size_t count = agents->unreachable.count;
    const bool leaves_some = count < nodes->count && !nodes->items[count]->lost;
    return agents->stage == STARTING && count > 0 && leaves_some;
}

static void on_tick(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct agents *agents = timer->data;
    if (will_start_again(agents) && bootstrap_has_ended(agents->bootstrap)) {
        start_without_unreachable(agents);
        return;
    }
    const bool is_bounded = agents->job->options.start_timeout != NOT_GIVEN;
    bool slurm_holds_back;
    char *awaited = describe_wait(agents, &slurm_holds_back);
    if (slurm_holds_back)
        agents->held_back += TICK;
    const bool is_long =
        agents->waited >= SECONDS_BEFORE_NOTE || agents->held_back >= SECONDS_BEFORE_SLURM_NOTE;
    const bool is_news = is_long && !agents->has_noted_wait;
    note(agents, is_news ? NOTE_WAITING : NOTE_STAGE, "waiting for %s", awaited);
    agents->has_noted_wait |= is_news;
    if (!slurm_holds_back || is_bounded)
        agents->waited += TICK;
    if (agents->waited >= start_timeout(agents))
        time_out(agents, awaited);
    free(awaited);
}

static void on_agent_lost(void *owner, uint32_t agent, struct agent_loss loss)
{
    struct agents *agents = owner;
    if (agents->stage == READY)
        losses_take(agents->losses, agent, loss);
    if (agents->stage >= READY)
        return;
    struct error error;
    links_describe_loss(agents->links, agent, loss, &error);
    if (agents_trouble(agents))
        fail(&error, "%s, after %s", error.text, last_words_trouble(agents->words));
    fail(&error, "%s%s", error.text, last_words_quote(agents->words));
    give_up(agents, &error);
}

static void note_missing_gpus(struct agents *agents)
{
    char *names = inventory_nodes_short_of_gpus(agents->inventory);
    if (names && uses_srun(agents))
        note(agents, NOTE_ERROR,
             "Slurm gave the agents on %.200s fewer GPUs than the job holds there, and steps get "
             "only those (see scontrol -d show job)",
             names);
    free(names);
}

static void take_report(struct agents *agents, const struct frame *frame)
{
    struct error error;
    if (!inventory_take_report(agents->inventory, frame, &error)) {
        give_up(agents, &error);
        return;
    }
    if (!inventory_is_complete(agents->inventory))
        return;
    struct allocation *allocation = inventory_take_allocation(agents->inventory);
    allocation->unscheduled = !agents->job->id;
    allocation->site = site_for_placement(agents->facts);
    last_words_start_passing_on(agents->words);
    note_missing_gpus(agents);
    if (agents->facts->lacks_topology_order)
        note(agents, NOTE_ERROR,
             "scontrol show topology has not answered, so ranks follow the nodes' names and not "
             "the network; after pxrun --stop it is asked again");
    enter(agents, READY);
    links_start_healing(agents->links);
    agents->handlers->ready(agents->owner, allocation, inventory_slurm_step(agents->inventory));
    losses_start_telling(agents->losses);
    for (uint32_t node = 0; node < agents->facts->nodes.count; node++)
        if (agents->facts->nodes.items[node]->is_unreachable)
            agents->handlers->node_changed(agents->owner, node, NODE_IS_SILENT);
}

static void on_frame(void *owner, const struct frame *frame)
{
    struct agents *agents = owner;
    if (agents->stage == FAILED)
        return;
    if (frame->type != AGENT_REPORT)
        agents->handlers->received(agents->owner, frame);
    else if (agents->stage == LINKING)
        take_report(agents, frame);
    else
        losses_take_report(agents->losses, frame->first);
}

static void link_agents(struct agents *agents)
{
    static const struct links_handlers handlers = {on_frame, on_agent_lost};
    note(agents, NOTE_STAGE, "the agents listen; dialling them");
    enter(agents, LINKING);
    agents->inventory = inventory_create(&agents->facts->nodes);
    struct tree_settings settings = {
        .node_timeout = agents_node_timeout(agents),
        .socket_name = xasprintf("%s" AGENT_SOCKET_SUFFIX, agents->job->socket_name)};
    if (agents->job->id)
        settings.lock_prefix = hub_socket_of_whole_job(agents->job->socket_name);
    if (agents->job->options.debug_directory)
        settings.debug_directory = xstrdup(agents->job->options.debug_directory);
    bootstrap_describe_origin(agents->bootstrap, &settings);
    links_dial(agents->links, settings, &handlers, agents);
    if (agents->job->options.bootstrap != BOOTSTRAP_LOCAL)
        links_allow_callbacks(agents->links, agents->bootstrap,
                              agents->facts->config.srun_port_range);
}

static void on_answered(void *owner, unsigned component, const char *name, bool ready,
                        const char *text)
{
    struct agents *agents = owner;
    if (agents->stage != STARTING && agents->stage != READY)
        return;
    const struct job_node *node = job_nodes_find(&agents->facts->nodes, component, name);
    const bool is_known = node && !node->lost;
    if (agents->stage == READY && is_known)
        losses_take_answer(agents->losses, (uint32_t)node->index, ready ? text : NULL);
    if (agents->stage == READY || (is_known && links_address(agents->links, node->index)))
        return;
    if (!ready || !is_known) {
        struct error error;
        fail(&error, "the agent on %s cannot start: %s", name,
             ready ? "that node is not among the job's" : text);
        give_up(agents, &error);
        return;
    }
    links_set_address(agents->links, (uint32_t)node->index, text);
    if (links_has_all_addresses(agents->links))
        link_agents(agents);
}

static void forget_start(struct agents *agents)
{
    losses_destroy(agents->losses);
    links_destroy(agents->links);
    last_words_destroy(agents->words);
    bootstrap_destroy(agents->bootstrap);
    agents->losses = NULL;
    agents->links = NULL;
    agents->words = NULL;
    agents->bootstrap = NULL;
}

static void on_complaint(void *owner, const char *line)
{
    note(owner, NOTE_ERROR, "%s", line);
}

static void on_cancellation(void *owner, const char *line)
{
    const struct agents *agents = owner;
    agents->handlers->cancelled(agents->owner, line);
}

static void on_node_failed(void *owner, const char *name)
{
    const struct agents *agents = owner;
    losses_take_node_failure(agents->losses, name);
}

static void on_last_words_heard(void *owner, bool is_final)
{
    struct agents *agents = owner;
    if (agents->stage == READY)
        losses_release(agents->losses);
    const char *trouble = last_words_trouble(agents->words);
    if (!is_final || !trouble || agents->stage == FAILED || will_start_again(agents))
        return;
    if (agents->stage == STARTING && uses_srun(agents) && bootstrap_has_ended(agents->bootstrap) &&
        survey_await_record(agents->survey)) {
        forget_start(agents);
        enter(agents, ASKING);
    } else if (agents->stage < READY) {
        fail_to_start(agents, trouble);
    } else {
        struct error error;
        fail(&error, "lost the agents: %s", trouble);
        if (last_words_of_srun(agents->words)->is_cancelled)
            describe_cancellation(&error);
        give_up(agents, &error);
    }
}

/* The sruns of a heterogeneous job's other components would have to be ended first. */
static void look_for_unreachable(struct agents *agents, const char *line)
{
    const struct job_nodes *nodes = &agents->facts->nodes;
    char *name = srun_unreachable_node(line);
    if (name && job_nodes_component_count(nodes) == 1 && job_nodes_find(nodes, 0, name) &&
        strings_find(&agents->unreachable, name) == agents->unreachable.count)
        strings_add(&agents->unreachable, name);
    free(name);
}

static void on_said(void *owner, const struct job_node *node, const char *line)
{
    struct agents *agents = owner;
    if (agents->stage == STARTING && uses_srun(agents))
        look_for_unreachable(agents, line);
    if (agents->stage != FAILED)
        last_words_take_line(agents->words, line, node == NULL);
}

static void on_ended(void *owner, unsigned component, const struct job_node *node, const char *how)
{
    struct agents *agents = owner;
    if (agents->stage < READY) {
        last_words_take_trouble(agents->words, how);
    } else if (agents->stage == READY && node) {
        /* The end of an agent that has answered shows on its link. */
        losses_take_answer(agents->losses, (uint32_t)node->index, NULL);
    } else if (agents->stage == READY && !losses_take_end_of_srun(agents->losses, component)) {
        last_words_take_trouble(agents->words, how);
        agents->handlers->degraded(agents->owner);
    }
}

static void start_agents(void *owner)
{
    static const struct bootstrap_handlers handlers = {on_answered, on_said, on_ended};
    static const struct last_words_handlers of_words = {on_complaint, on_cancellation,
                                                        on_node_failed, on_last_words_heard};
    struct agents *agents = owner;
    if (agents->stage == FAILED)
        return;
    enter(agents, STARTING);
    agents->bootstrap = bootstrap_create(agents->loop, &agents->job->options, start_timeout(agents),
                                         &handlers, agents);
    agents->links =
        links_create(agents->loop, &agents->facts->nodes, bootstrap_secret(agents->bootstrap),
                     given_or(agents->job->options.tree_width, DEFAULT_TREE_WIDTH));
    char *names = missing_nodes(agents);
    note(agents, NOTE_STAGE, "starting the agents on %.200s", names);
    free(names);
    agents->words = last_words_create(agents->loop, uses_srun(agents), &of_words, agents);
    struct error error;
    if (!bootstrap_run(agents->bootstrap, agents->facts, &error)) {
        give_up(agents, &error);
        return;
    }
    agents->losses = losses_create(&(struct loss_setting){
        agents->loop, agents->survey ? agents->job->id : NULL, &agents->facts->nodes,
        agents->bootstrap, agents->words, agents->links, agents->handlers, agents->owner});
}

static void start_without_unreachable(struct agents *agents)
{
    char *names = hostlist_fold(&agents->unreachable);
    note(agents, NOTE_ERROR,
         "srun cannot reach %.200s, so steps keep to the job's other nodes until pxrun --stop",
         names);
    free(names);
    forget_start(agents);
    for (size_t i = 0; i < agents->unreachable.count; i++)
        survey_set_aside(agents->survey, agents->unreachable.items[i]);
    strings_free(&agents->unreachable);
    start_agents(agents);
}

struct agents *agents_create(struct ev_loop *loop, const struct job *job,
                             const struct agents_handlers *handlers, void *owner)
{
    struct agents *agents = xcalloc(1, sizeof *agents);
    *agents = (struct agents){.loop = loop, .job = job, .handlers = handlers, .owner = owner};
    slurm_config_init(&agents->own_facts.config);
    agents->facts = &agents->own_facts;
    ev_timer_init(&agents->clock, on_tick, TICK, TICK);
    agents->clock.data = agents;
    return agents;
}

void agents_start(struct agents *agents)
{
    static const struct survey_handlers handlers = {start_agents, give_up};
    assert(agents->stage == NEW);
    const struct job *job = agents->job;
    if (job->id)
        agents->cluster = hub_socket_cluster(job->socket_name);
    ev_now_update(agents->loop);
    ev_timer_start(agents->loop, &agents->clock);
    struct error error;
    if (job->id && job->options.bootstrap != BOOTSTRAP_LOCAL) {
        enter(agents, ASKING);
        agents->survey = survey_create(agents->loop, job->id, uses_srun(agents), &handlers, agents);
        agents->facts = survey_facts(agents->survey);
        survey_start(agents->survey);
    } else if (job_nodes_add_list(&agents->own_facts.nodes, 0, job->options.hosts, &error)) {
        start_agents(agents);
    } else {
        give_up(agents, &error);
    }
}

void agents_send(struct agents *agents, const struct frame *frame)
{
    if (agents->links)
        links_send(agents->links, frame);
}

const char *agents_address(const struct agents *agents, uint32_t agent)
{
    return links_address(agents->links, agent);
}

void agents_flush(struct agents *agents)
{
    if (agents->links)
        links_flush(agents->links);
}

const struct slurm_facts *agents_facts(const struct agents *agents)
{
    return agents->facts;
}

const char *agents_cluster(const struct agents *agents)
{
    return agents->cluster;
}

/* With their links gone, the agents kill their tasks and exit. pxrun --stop waits for that. */
void agents_stop(struct agents *agents)
{
    agents->stage = FAILED;
    if (agents->survey)
        survey_cancel(agents->survey);
    losses_destroy(agents->losses);
    agents->losses = NULL;
    links_destroy(agents->links);
    agents->links = NULL;
    if (agents->bootstrap)
        bootstrap_await_end(agents->bootstrap);
}

void agents_give_up(struct agents *agents, uint32_t agent, uint32_t seconds)
{
    links_give_up(agents->links, agent, seconds);
}

void agents_ask_for_drains(struct agents *agents)
{
    if (agents->stage == READY)
        losses_ask_for_drains(agents->losses);
}

bool agents_were_cancelled(const struct agents *agents)
{
    return agents->words && last_words_of_srun(agents->words)->is_cancelled;
}

const char *agents_trouble(struct agents *agents)
{
    if (!agents->bootstrap)
        return NULL;
    bootstrap_poll(agents->bootstrap); /* news of its victims may come before SIGCHLD */
    return agents_were_cancelled(agents) ? NULL : last_words_trouble(agents->words);
}

bool agents_may_linger(const struct agents *agents)
{
    return agents->job->id && !hub_socket_is_private(agents->job->socket_name);
}

struct traffic agents_traffic(const struct agents *agents)
{
    return agents->links ? links_traffic(agents->links) : (struct traffic){0};
}

void agents_apply_site(const struct agents *agents, struct submission *submission)
{
    if (agents->survey)
        site_apply(&agents->facts->config, submission);
}
