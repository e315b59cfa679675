/* Each try is a step of its own, with its own number, exit policy and record. All share one plan,
 * in which only nodes are exchanged, so every rank keeps its CPUs and GPUs.
 *
 * A node that is lost, or that fails its check, must be replaced, and costs no try. The node of the
 * first failure is replaced if there is a spare.
 *
 * The two nodes also change places in the job, as the variables show it and as inner steps see it.
 *
 * Ranks on a node that is cut off may live on. While a spare is ready, the step therefore runs on a
 * lease (plugins/try_lease.c), and the next try waits until that has surely run out. */
#include "launcher/hub/tries.h"

#include "common/number.h"
#include "common/process.h"
#include "launcher/hub/agents/agents.h"
#include "launcher/hub/nodes.h"
#include "launcher/hub/spares.h"
#include "wire/proto/signal_delays.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LOST_TRIES = 8 }; /* more than that in a row, and it is the step that kills the agents */

enum { RENEWALS_BETWEEN_DRAINS = 60 };

/* Seconds. The margin is for a kill to take effect. */
static const double RENEWAL_INTERVAL = 1, KILL_MARGIN = 2;

struct tries {
    struct command *command;
    struct launch launch; /* as the first step had it before it was placed */
    unsigned number, failures, losses;
    bool input_is_spent, was_warned;
    hwloc_bitmap_t used;           /* nodes on which a try has been launched */
    hwloc_bitmap_t unfit, suspect; /* nodes that have failed their check, and that were blamed */

    /* Of the present try. */
    uint32_t id;    /* its step's */
    uint32_t lease; /* in seconds; 0 for none */
    size_t checks_awaited;
    hwloc_bitmap_t passed; /* the nodes that have passed their check */
    bool has_run_tasks;
    ev_timer renewal;
    unsigned renewals;
    const char *inner_failed_node; /* of the latest step inside it that has failed, and when */
    double inner_failed_at;

    /* Of the next. */
    struct plan *plan;
    double may_start_at;
    ev_timer pause;
};

static void on_renewal_due(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct tries *tries = timer->data;
    struct hub *hub = tries->command->hub;
    /* The answer would come too late for the choice of a spare, if it were asked for only then. */
    if (++tries->renewals % RENEWALS_BETWEEN_DRAINS == 0)
        agents_ask_for_drains(hub->agents);
    for (struct step *step = steps_first(hub->steps); step; step = TAILQ_NEXT(step, link)) {
        if (step->try_id != tries->id)
            continue;
        for (size_t i = 0; step->state == STEP_IS_RUNNING && i < step->plan->node_count; i++)
            if (!step->nodes[i].done && nodes_silence(hub, step->nodes[i].agent) >= tries->lease)
                agents_give_up(hub->agents, step->nodes[i].agent, tries->lease);
        step_send(step, &(struct message){.type = STEP_RENEW});
    }
}

/* The steps that a try's tasks have started end with it, but a node that is cut off takes longer.
 */
static bool has_inner_steps_left(const struct tries *tries, bool *is_cut_off)
{
    const struct hub *hub = tries->command->hub;
    bool are_left = false;
    for (struct step *step = steps_first(hub->steps); step; step = TAILQ_NEXT(step, link)) {
        if (step->try_id != tries->id || step->state != STEP_IS_RUNNING)
            continue;
        are_left = true;
        for (size_t i = 0; i < step->plan->node_count; i++)
            *is_cut_off |= !step->nodes[i].done && nodes_silence(hub, step->nodes[i].agent) > 0;
    }
    return are_left;
}

static void on_pause_over(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)events;
    static const double LOOK_INTERVAL = 0.05;
    const struct tries *tries = timer->data;
    struct step *step = tries->command->own_step;
    bool is_cut_off = false;
    if (step->state != STEP_IS_NEW)
        return;
    if (has_inner_steps_left(tries, &is_cut_off) ||
        monotonic_seconds() + LOOK_INTERVAL < tries->may_start_at) {
        ev_timer_set(timer, is_cut_off ? 2 * KILL_MARGIN : LOOK_INTERVAL, 0);
        ev_timer_start(loop, timer);
        return;
    }
    step_set_state(step, STEP_IS_WAITING);
    queue_add(step->hub->queue, &step->ticket);
    hub_review(step->hub);
}

void tries_begin(struct command *command)
{
    const struct launch *launch = &command->own_step->launch;
    if (command->submission.policy.retries == 0 && !plugin_option(launch, "node-check"))
        return;
    struct tries *tries = command->tries = xcalloc(1, sizeof *tries);
    *tries = (struct tries){.command = command,
                            .number = 1,
                            .used = must(hwloc_bitmap_alloc()),
                            .passed = must(hwloc_bitmap_alloc()),
                            .unfit = must(hwloc_bitmap_alloc()),
                            .suspect = must(hwloc_bitmap_alloc())};
    schema_copy(&launch_schema, &tries->launch, launch);
    ev_timer_init(&tries->renewal, on_renewal_due, 0, RENEWAL_INTERVAL);
    ev_init(&tries->pause, on_pause_over);
    tries->renewal.data = tries->pause.data = tries;
}

void tries_destroy(struct command *command)
{
    struct tries *tries = command->tries;
    if (!tries)
        return;
    ev_timer_stop(command->hub->loop, &tries->renewal);
    ev_timer_stop(command->hub->loop, &tries->pause);
    launch_free(&tries->launch);
    plan_destroy(tries->plan);
    hwloc_bitmap_free(tries->used);
    hwloc_bitmap_free(tries->passed);
    hwloc_bitmap_free(tries->unfit);
    hwloc_bitmap_free(tries->suspect);
    free(tries);
}

static void add_setting(struct launch *launch, const char *name, unsigned number)
{
    char *text = xasprintf("%u", number);
    plugin_settings_add(&launch->settings, name, text)->is_inherited = true;
    free(text);
}

/* Their own files hold nothing of this command, and so are not appended to. */
static void name_new_nodes(const struct tries *tries, struct launch *launch)
{
    struct buffer names = {0};
    for (size_t i = 0; i < tries->plan->node_count; i++) {
        const size_t node = tries->plan->nodes[i].node;
        if (!hwloc_bitmap_isset(tries->used, (unsigned)node))
            buffer_printf(&names, "%s,", tries->command->hub->allocation->nodes[node].name);
    }
    plugin_settings_add(&launch->settings, "new-nodes", buffer_text(&names));
    buffer_free(&names);
}

void tries_take_launch(struct step *step)
{
    struct tries *tries = step->command->tries;
    if (!tries)
        return;
    const struct policy *policy = &step->command->submission.policy;
    const bool has_check = plugin_option(&step->launch, "node-check") != NULL;
    tries->checks_awaited = has_check ? step->plan->node_count : 0;
    tries->has_run_tasks = !has_check;
    hwloc_bitmap_zero(tries->passed);
    if (!tries->plan) {
        tries->plan = plan_hold(step->plan);
        stand_in_for_first_node(step, &tries->launch);
    }
    if (!tries->launch.append && tries->number > 1)
        name_new_nodes(tries, &step->launch);
    for (size_t i = 0; i < step->plan->node_count; i++)
        hwloc_bitmap_set(tries->used, (unsigned)step->plan->nodes[i].node);
    step->try_number = tries->number;
    step->try_id = tries->id = step->info.id;
    add_setting(&step->launch, "try", tries->number);

    const bool has_spare = policy->retries > 0 &&
                           spare_for(step, step->plan, 0, tries->unfit, tries->suspect) != NO_SPARE;
    tries->lease = has_spare ? policy->lease : 0;
    if (has_spare) {
        add_setting(&step->launch, "lease", tries->lease);
        ev_timer_again(step->hub->loop, &tries->renewal);
    } else {
        ev_timer_stop(step->hub->loop, &tries->renewal);
    }
}

static bool has_unfit_node(const struct tries *tries)
{
    for (size_t i = 0; i < tries->plan->node_count; i++)
        if (hwloc_bitmap_isset(tries->unfit, (unsigned)tries->plan->nodes[i].node))
            return true;
    return false;
}

bool tries_take_children(struct step *children)
{
    const struct tries *tries = children->command->tries;
    for (size_t i = 0; tries && i < children->plan->node_count; i++)
        hwloc_bitmap_set(tries->used, children->nodes[i].agent);
    const char *check = tries ? plugin_option(&tries->launch, "node-check") : NULL;
    if (!check)
        return false;
    struct strings passed = {0};
    for (size_t i = 0; i < children->plan->node_count; i++)
        if (hwloc_bitmap_isset(tries->passed, children->nodes[i].agent))
            strings_add(&passed, step_node_name(&children->nodes[i]));
    if (passed.count == children->plan->node_count) {
        strings_free(&passed);
        return false;
    }
    /* The children may have another working directory. */
    const bool is_relative = *check != '/' && strchr(check, '/');
    char *path = is_relative ? xasprintf("%s/%s", tries->launch.programs[0].directory, check)
                             : xstrdup(check);
    struct plugin_setting *setting =
        plugin_settings_add(&children->launch.settings, "node-check", path);
    strings_add_all(&setting->words, passed.items);
    strings_free(&passed);
    free(path);
    return true;
}

void tries_note_check(const struct step_node *node, const char *failure)
{
    const struct command *command = node->step->command;
    hwloc_bitmap_set(*failure ? command->tries->unfit : command->tries->passed, node->agent);
    if (*failure)
        command_note(command, NOTE_ERROR, "--node-check on %s: %s", step_node_name(node), failure);
}

hwloc_const_bitmap_t tries_unfit_nodes(const struct command *command)
{
    return command->tries ? command->tries->unfit : NULL;
}

/* All nodes are heard first, so that one round finds every bad one. */
void tries_take_check(struct step_node *node, const char *failure)
{
    struct command *command = node->step->command;
    struct tries *tries = command->tries;
    if (!tries || tries->checks_awaited == 0)
        return;
    tries_note_check(node, failure);
    if (--tries->checks_awaited > 0)
        return;
    tries->has_run_tasks = !has_unfit_node(tries);
    if (!tries->has_run_tasks) {
        command_fail(command, &(struct error){STATUS_FAILED, "a node has failed its check", false});
        return;
    }
    step_send(node->step, &(struct message){.type = STEP_CHECKED});
    command_tell(command, &(struct message){.type = TELL_WANT_INPUT});
}

void tries_take_stream(struct step_node *node, struct message *message)
{
    (void)message;
    if (node->step->command->tries)
        node->step->command->tries->input_is_spent = true;
}

void tries_take_input(struct command *command)
{
    struct tries *tries = command->tries;
    if (!tries || command->submission.policy.input_rewinds)
        return;
    tries->input_is_spent = true;
    if (tries->number > 1 && command->own_step->state < STEP_IS_RUNNING)
        command_fail(command,
                     &(struct error){STATUS_FAILED, "some input came between two tries", false});
}

void tries_take_warning(struct hub *hub)
{
    struct command *command;
    TAILQ_FOREACH (command, &hub->commands, link) {
        if (!command->tries || !command->tries->plan)
            continue;
        const bool is_between =
            command->own_step->state < STEP_IS_RUNNING || command->tries->checks_awaited > 0;
        command->tries->was_warned |= is_between || exit_policy_is_doomed(command->exit);
        if (is_between)
            command_fail(command, &(struct error){
                                      STATUS_FAILED,
                                      "Slurm has signalled the job before this try began", false});
    }
}

/* When nothing of the old try can be left on a node that it has lost. */
static double time_of_sure_death(const struct tries *tries, size_t node)
{
    const struct hub *hub = tries->command->hub;
    const double now = monotonic_seconds();
    if (ledger_node_state(hub->ledger, node) == NODE_IS_RESTARTING)
        return now + seconds_of_ms(RELAY_ALLOWANCE_MS);
    const double limit = tries->lease ? tries->lease : agents_node_timeout(hub->agents);
    return now - nodes_silence(hub, node) + limit + KILL_MARGIN;
}

/* Those of the other command in whose present try the step was started, or NULL. */
static struct tries *tries_around(const struct step *step)
{
    const struct command *command;
    TAILQ_FOREACH (command, &step->hub->commands, link)
        if (command->tries && command->tries->id == step->try_id && command != step->command)
            return command->tries;
    return NULL;
}

/* If only its step server has died, the agent has cleared up. */
void tries_take_loss(const struct step_node *node)
{
    struct tries *tries = node->step->try_id ? tries_around(node->step) : NULL;
    if (tries && ledger_node_state(node->step->hub->ledger, node->agent) >= NODE_IS_RESTARTING)
        tries->may_start_at = MAX(tries->may_start_at, time_of_sure_death(tries, node->agent));
}

static void change_places(struct step *step, size_t old, size_t spare)
{
    const size_t count = step->hub->allocation->node_count;
    size_t *order = step->ticket.node_order;
    if (!order) {
        order = step->ticket.node_order = xcalloc(count, sizeof *order);
        for (size_t i = 0; i < count; i++)
            order[i] = i;
    }
    for (size_t i = 0; i < count; i++)
        order[i] = order[i] == old ? spare : order[i] == spare ? old : order[i];
}

/* Returns false if there is no spare. */
static bool replace_node(struct tries *tries, size_t index, struct buffer *news)
{
    const struct step *step = tries->command->own_step;
    const struct node *nodes = step->hub->allocation->nodes;
    const size_t old = tries->plan->nodes[index].node;
    const size_t spare = spare_for(step, tries->plan, index, tries->unfit, tries->suspect);
    hwloc_bitmap_set(tries->suspect, (unsigned)old);
    if (spare == NO_SPARE)
        return false;
    tries->plan->nodes[index].node = spare;
    change_places(tries->command->own_step, old, spare);
    swap_hosts_in_variables(&tries->launch, nodes[old].name, nodes[spare].name,
                            tries->plan->node_of_rank[0] == index);
    buffer_printf(news, "; %s takes the place of %s", nodes[spare].name, nodes[old].name);
    return true;
}

void tries_avoid_rivals(struct step *step)
{
    struct tries *tries = step->command->tries;
    const struct node *nodes = step->hub->allocation->nodes;
    for (size_t i = 0; step->ticket.fixed_plan && i < tries->plan->node_count; i++) {
        const char *busy = nodes[tries->plan->nodes[i].node].name;
        struct buffer news = {0};
        if (rival_has_place(step, tries->plan, i) && replace_node(tries, i, &news)) {
            swap_hosts_in_variables(&step->launch, busy, nodes[tries->plan->nodes[i].node].name,
                                    tries->plan->node_of_rank[0] == i);
            command_note(step->command, NOTE_ERROR, "another hub of the job has steps on %s%s",
                         busy, buffer_text(&news));
        }
        buffer_free(&news);
    }
}

struct replacements {
    size_t count, lost;
    bool lacks_spare;
    const char *missing; /* the node that it lacks one for */
};

static struct replacements replace_bad_nodes(struct tries *tries, struct buffer *news)
{
    const struct hub *hub = tries->command->hub;
    struct replacements done = {0};
    for (size_t i = 0; i < tries->plan->node_count && !done.lacks_spare; i++) {
        const size_t node = tries->plan->nodes[i].node;
        const enum node_state state = ledger_node_state(hub->ledger, node);
        const bool is_lost = state >= NODE_IS_RESTARTING;
        const bool must_go = state >= NODE_IS_SILENT || (is_lost && hub->needs_fresh_agents) ||
                             hwloc_bitmap_isset(tries->unfit, (unsigned)node);
        if (is_lost && tries->has_run_tasks)
            tries->may_start_at = MAX(tries->may_start_at, time_of_sure_death(tries, node));
        done.lost += is_lost;
        if ((is_lost || must_go || state == NODE_IS_DRAINED) && replace_node(tries, i, news))
            done.count++;
        else
            done.lacks_spare = must_go;
        done.missing = hub->allocation->nodes[node].name;
    }
    return done;
}

static void replace_blamed_node(struct tries *tries, const char *name, struct buffer *news)
{
    const struct node *nodes = tries->command->hub->allocation->nodes;
    for (size_t i = 0; name && i < tries->plan->node_count; i++)
        if (strcmp(nodes[tries->plan->nodes[i].node].name, name) == 0)
            replace_node(tries, i, news);
}

static void note_inner_failure(const struct step *step, const struct exit_summary *summary)
{
    const bool has_failed = summary->result == RESULT_FAILED || summary->result == RESULT_LOST;
    struct tries *tries = has_failed && step->try_id ? tries_around(step) : NULL;
    if (!tries || exit_policy_is_doomed(tries->command->exit))
        return;
    tries->inner_failed_node = summary->failed_node;
    tries->inner_failed_at = monotonic_seconds();
}

/* A script that fails right after a step of its own is only the messenger. */
static const char *find_culprit(const struct tries *tries, const struct exit_summary *summary)
{
    enum { SOON = 10 };
    const bool follows_inner =
        tries->inner_failed_node && monotonic_seconds() < tries->inner_failed_at + SOON;
    return follows_inner ? tries->inner_failed_node : summary->failed_node;
}

static bool may_follow(const struct command *command, const struct exit_summary *summary)
{
    return command->tries && command->tries->plan && command->connection &&
           summary->result != RESULT_OK && summary->result != RESULT_CANCELLED &&
           !summary->only_lost_output && !command->job_is_ending &&
           !agents_were_cancelled(command->hub->agents);
}

static char *announcement(const struct tries *tries, const struct exit_summary *summary,
                          const char *news)
{
    const struct step *step = tries->command->own_step;
    const uint64_t seconds = (uint64_t)(monotonic_seconds() - step->since);
    const double pause = tries->may_start_at - monotonic_seconds();
    struct buffer text = {0};
    if (tries->has_run_tasks)
        buffer_printf(&text, "try %u failed after %" PRIu64 ":%02" PRIu64 ":%02" PRIu64 ": ",
                      tries->number, seconds / 3600, seconds / 60 % 60, seconds % 60);
    buffer_printf(&text, "%s%s", summary->first_failure ? summary->first_failure : "it failed",
                  news);
    if (pause > seconds_of_ms(RELAY_ALLOWANCE_MS))
        buffer_printf(&text, "; the next try starts in %.0f s, when no old rank can be alive",
                      pause);
    return buffer_take(&text);
}

static char *explain_lack_of_spare(const struct hub *hub, const char *node)
{
    if (ledger_count_nodes(hub->ledger, NODE_IS_UP) == 0 || hub->needs_fresh_agents)
        return xasprintf("no further try follows, because %s is out of use, and no node with an "
                         "agent can take its place",
                         node);
    return xasprintf(
        "no further try follows, because no idle node of the job is like %s and is "
        "allowed by -w, -x, -r and --node-check; ask for more nodes than the step's -N",
        node);
}

bool tries_follow(struct command *command, const struct exit_summary *summary, char **message)
{
    *message = NULL;
    note_inner_failure(command->own_step, summary);
    if (!may_follow(command, summary))
        return false;
    struct tries *tries = command->tries;
    const unsigned retries = command->submission.policy.retries;
    const bool was_cancelled = command->own_step->was_cancelled && summary->result == RESULT_FAILED;
    if (was_cancelled || summary->was_signalled || tries->was_warned) {
        if (summary->status != 0 && tries->failures < retries)
            *message = xstrdup("no further try follows, because the step has had a signal");
        return false;
    }
    if (tries->input_is_spent) {
        *message =
            xasprintf("no further try follows, because the input cannot be read again; name a file "
                      "with --input, or give --input=none");
        return false;
    }

    struct buffer news = {0};
    struct replacements done = replace_bad_nodes(tries, &news);
    done.lost += summary->result == RESULT_LOST; /* its agent may be back already */
    tries->losses = done.lost > 0 ? tries->losses + 1 : 0;
    const bool is_free = tries->has_run_tasks
                             ? retries > 0 && done.lost > 0 && tries->losses <= MAX_LOST_TRIES
                             : done.count > 0;
    const bool follows =
        !done.lacks_spare && (is_free || (tries->has_run_tasks && tries->failures++ < retries));
    if (follows && (!is_free || done.count == 0))
        replace_blamed_node(tries, find_culprit(tries, summary), &news);
    if (follows)
        *message = announcement(tries, summary, buffer_text(&news));
    else if (done.lacks_spare)
        *message = explain_lack_of_spare(command->hub, done.missing);
    buffer_free(&news);
    return follows;
}

struct step *tries_create_next(struct command *command)
{
    struct tries *tries = command->tries;
    struct step *old = command->own_step;
    tries->number += tries->has_run_tasks;
    tries->has_run_tasks = false;
    tries->inner_failed_node = NULL;
    struct launch launch = {0};
    schema_copy(&launch_schema, &launch, &tries->launch);
    launch.append |= tries->number > 1;

    struct step *step = step_create(command->hub, step_outer(old), &launch, old->ticket.parts);
    old->ticket.parts = NULL;
    old->ticket.part_count = 0;
    step->ticket.fixed_plan = tries->plan;
    free(step->ticket.node_order);
    step->ticket.node_order = old->ticket.node_order;
    old->ticket.node_order = NULL;
    step->backend = old->backend;
    step->caller_agent = old->caller_agent;
    ev_timer_set(&tries->pause, MAX(tries->may_start_at - monotonic_seconds(), 0), 0);
    ev_timer_start(command->hub->loop, &tries->pause);
    return step;
}

bool tries_need_hub(const struct command *command)
{
    const struct plan *plan = command->own_step->ticket.fixed_plan;
    for (size_t i = 0; plan && i < plan->node_count; i++)
        if (ledger_node_state(command->hub->ledger, plan->nodes[i].node) == NODE_IS_RESTARTING)
            return false;
    return plan != NULL;
}
