/* A command is "due" when something about it may have changed for good: it is new, it is being
 * ended, or one of its steps is over. The review settles those, and then asks the queue for one
 * decision, again and again. So a step that was cancelled is never placed. */
#include "launcher/hub/lifecycle.h"

#include "common/limits.h"
#include "common/number.h"
#include "launcher/hub/backend/backend.h"
#include "launcher/hub/backend/choose.h"
#include "launcher/hub/failures.h"
#include "launcher/hub/nodes.h"
#include "launcher/hub/records.h"
#include "launcher/hub/rivals.h"
#include "launcher/hub/sched/line_share.h"
#include "launcher/hub/services/deadlock.h"
#include "launcher/hub/services/fence.h"
#include "launcher/hub/services/fetch.h"
#include "launcher/hub/services/hang.h"
#include "launcher/hub/services/inheritance.h"
#include "launcher/hub/services/inspect.h"
#include "launcher/hub/services/publish.h"
#include "launcher/hub/services/relatives.h"
#include "launcher/hub/services/spawn.h"
#include "launcher/hub/services/stdio.h"
#include "launcher/hub/services/waste.h"
#include "launcher/hub/spares.h"
#include "launcher/hub/tries.h"
#include "launcher/slurm/broadcast.h"
#include "launcher/slurm/components.h"
#include "placement/model/allocation_json.h"
#include "placement/request/setting_value.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>

/* Some of the options name ranks, and only a plan says how many there are. */
static bool check_ranks(const struct launch *launch, size_t task_count, struct error *error)
{
    const struct route *const routes[] = {&launch->input, &launch->output[STREAM_OUTPUT],
                                          &launch->output[STREAM_ERROR]};
    static const char *const options[] = {"--input", "--output", "--error"};
    for (size_t i = 0; i < LENGTH_OF(routes); i++)
        if (routes[i]->kind == ROUTE_ONE_RANK && routes[i]->rank >= task_count)
            return fail(error,
                        "%s=%u names no task: the ranks are 0 to %zu; for a file, write ./%u",
                        options[i], routes[i]->rank, task_count - 1, routes[i]->rank);

    for (size_t i = 0; i < launch->settings.count; i++) {
        const struct plugin_setting *setting = &launch->settings.items[i];
        for (size_t k = 0; k < setting->span_count; k++)
            if (setting->spans[k].first >= task_count)
                return fail(error, "--%s names rank %u, but the ranks are 0 to %zu", setting->name,
                            setting->spans[k].first, task_count - 1);
    }
    uint32_t offset;
    for (uint32_t rank = 0; launch->rule_count > 0 && rank < task_count; rank++)
        if (!launch_rule_for(launch, rank, &offset))
            return fail(error, "%s has no line for rank %u of %zu; add one, or a last line for *",
                        launch->programs[0].argv.items[0], rank, task_count);
    return true;
}

/* A -n that was typed may leave lines of --multi-prog out, but no count that the job implies. */
static bool check_all_rules_run(const struct step *step, size_t task_count, struct error *error)
{
    const struct launch *launch = &step->launch;
    const bool is_typed = is_explicit(request_strongest(step->ticket.parts[0], SET_NTASKS));
    for (size_t k = 0; k < launch->rule_count; k++) {
        const struct rule *rule = &launch->rules[k];
        for (size_t i = 0; i < rule->span_count; i++) {
            if (rule->spans[i].last < task_count || rule->spans[i].last == MAX_TASKS - 1)
                continue;
            fail(error, "%s has a line for rank %u, but the step has %zu tasks",
                 launch->programs[0].argv.items[0], rule->spans[i].last, task_count);
            if (!is_typed)
                return fail(error, "%s; give -n, or ask for a larger job", error->text);
            command_note(step->command, NOTE_REMARK, "%s, so that rank does not run", error->text);
            return true;
        }
    }
    return true;
}

static void report_plan(const struct step *step)
{
    const struct command *command = step->command;
    const struct plan *plan = step->plan;
    for (size_t i = 0; i < plan->explanation.count; i++)
        command_note(command, NOTE_EXPLANATION, "%s", plan->explanation.items[i]);
    if (!step_is_spawned(step)) {
        for (size_t i = 0; i < plan->notes.count; i++)
            command_note(command, NOTE_REMARK, "%s", plan->notes.items[i]);
    }
    if (command->submission.policy.verbose)
        command_note(command, NOTE_STAGE, "step %" PRIu64 " is placed: %zu task%s on %.200s",
                     step_number(step), plan->task_count, plural(plan->task_count),
                     step->info.node_list);
}

static bool settle_backend(struct step *step, struct error *error)
{
    const struct policy *policy = &step->command->submission.policy;
    char *why;
    if (!backend_settle(step, &why, error))
        return false;
    if (policy->explain || policy->verbose)
        command_note(step->command, policy->explain ? NOTE_EXPLANATION : NOTE_STAGE,
                     "back end: %s, %s", step->backend->name, why);
    free(why);
    return true;
}

/* Through an agent, the launch may outrun the client's welcome, or outlive it. Only an answer shows
 * that the client will not take its request to another hub. A list submits after its welcome. */
static bool needs_confirmation(const struct command *command)
{
    /* Nor may a list run further ahead of a client that takes no output, or that should stop. */
    if (command->connection &&
        (command->connection->list_is_warned || stdio_is_backed_up(command->connection)))
        return true;
    const bool comes_through_agent = command->connection && !command->connection->channel;
    return command->submission.policy.confirm ||
           (comes_through_agent && !command->submission.policy.in_list);
}

void lifecycle_place(struct step *step, struct plan *plan)
{
    struct command *command = step->command;
    const struct submission *submission = &command->submission;
    struct error error;
    if (!check_ranks(&step->launch, plan->task_count, &error) ||
        !check_all_rules_run(step, plan->task_count, &error)) {
        command_fail(command, &error);
        step_take_plan(step, plan);
        return;
    }
    step_take_plan(step, plan);
    if (step_is_spawned(step))
        spawn_take_plan(step);
    else
        components_set_variables(&step->launch, plan, step->hub->allocation);
    if (!step->ticket.fixed_plan)
        report_plan(step);
    if (!step_is_spawned(step) &&
        (!nodes_check_size(step, &error) || !settle_backend(step, &error))) {
        command_fail(command, &error);
        return;
    }
    const struct broadcast *broadcast = &submission->backend.broadcast;
    if (step_is_spawned(step) || !(needs_confirmation(command) || broadcast->source)) {
        lifecycle_launch(step);
        return;
    }
    struct placed_step placed = {.number = step_number(step),
                                 .map = step->info.map,
                                 .node_list = step->info.node_list,
                                 .append = step->launch.append,
                                 .prolog = submission->prolog,
                                 .epilog = submission->epilog};
    if (broadcast->source)
        broadcast_plan(broadcast, &agents_facts(step->hub->agents)->config, step->hub->job.id,
                       step_number(step), &step->launch, &placed.broadcast);
    command_tell(command, &(struct message){TELL_PLACED, .placed = placed});
    strings_free(&placed.broadcast);
}

void lifecycle_take_plan(struct step *step, struct plan *plan)
{
    if (!rivals_ask(step, plan))
        lifecycle_place(step, plan);
}

void lifecycle_launch(struct step *step)
{
    struct command *command = step->command;
    step_set_state(step, STEP_IS_RUNNING);
    stdio_start(step);
    command_apply(command, (struct exit_event){.kind = EVENT_LAUNCHED,
                                               .step = &step->exit,
                                               .count = step->plan->task_count});
    if (!step_is_spawned(step)) {
        if (!step->ticket.fixed_plan)
            stand_in_for_first_node(step, &step->launch);
        tries_take_launch(step);
        const struct started_step started = {step_number(step), step->launch.kill_wait,
                                             agents_node_timeout(step->hub->agents)};
        command_tell(command, &(struct message){TELL_STARTED, .started = started});
        if (command->connection)
            connection_deliver_welcome(command->connection);
        records_take_start(command);
        waste_begin(step);
        nodes_take_start(step);
    }
    step->backend->launch(step);
    spawn_take_launch(step);
}

/* A line keeps all its nodes to its end, since steps inside it may still use them. */
void lifecycle_vacate_node(struct step_node *node)
{
    struct step *step = node->step;
    if (step->ticket.claim.is_line)
        return;
    rivals_release_node(step, (size_t)(node - step->nodes));
    ledger_release_node(step->hub->ledger, &step->ticket.claim, (size_t)(node - step->nodes));
    queue_reconsider(step->hub->queue);
    hub_review(step->hub);
}

void lifecycle_finish_node(struct step_node *node)
{
    struct step *step = node->step;
    assert(step->state == STEP_IS_RUNNING && !node->done);
    node->done = true;
    lifecycle_vacate_node(node);
    step->nodes_left--;
    hang_drop_node(node);
    inquiries_drop_node(step->hub->inquiries, node);
    if (step->nodes_left == 0) {
        lifecycle_end(step);
        return;
    }
    stdio_take_input_receipt(node);
    fences_drop_node(step->hub->fences, node);
    fetches_drop_node(step->hub->fetches, node);
}

/* A list runs the line again as soon as it hears of its end. But a node that is cut off gives up
 * its steps only when TCP has tried once more, which it does ever more rarely (link_watch.c). */
static void outwait_survivors(const struct step_node *node)
{
    enum { LONGEST_RETRANSMISSION = 120, MARGIN = 3 };
    struct hub *hub = node->step->hub;
    const struct claim *claim = &node->step->ticket.claim;
    const struct claim *line = claim->is_line ? claim : line_around(claim);
    if (!line || ledger_node_state(hub->ledger, node->agent) != NODE_IS_SILENT)
        return;
    struct command *command = ((const struct step *)line)->command;
    if (ev_is_active(&command->survivors))
        return;
    const uint32_t seconds = MIN(agents_node_timeout(hub->agents), LONGEST_RETRANSMISSION) + MARGIN;
    command_note(command, NOTE_WAITING, "waiting %u s, until no rank can be alive on %s", seconds,
                 step_node_name(node));
    command_outwait_survivors(command, seconds);
}

void lifecycle_lose_node(struct step_node *node, const struct error *why)
{
    tries_take_loss(node);
    outwait_survivors(node);
    command_apply(node->step->command, (struct exit_event){.kind = EVENT_NODE_LOST,
                                                           .node = step_node_name(node),
                                                           .text = why->text,
                                                           .status = (int)why->status});
    if (node->step->state != STEP_IS_RUNNING)
        return;
    node->joined_mpi = false; /* and so nobody waits for its ranks' data */
    relatives_take_lost_node(node);
    lifecycle_finish_node(node);
}

/* An inner pxrun dies with the step: its client was among the step's processes, and the hub is
 * about to hear that it is gone. What the step spawned lives on. */
static void hand_down_inner_steps(const struct step *ended)
{
    struct queue *queue = ended->hub->queue;
    for (struct step *step = steps_first(ended->hub->steps); step; step = TAILQ_NEXT(step, link)) {
        if (step_outer(step) != ended)
            continue;
        const bool waits = step->ticket.shape != NULL;
        if (waits)
            queue_remove(queue, &step->ticket);
        step->ticket.claim.outer = ended->ticket.claim.outer;
        step->caller_agent = NO_AGENT;
        /* The line may run again at once, so this cannot wait to see whether Slurm is behind it. */
        if (ended->ticket.claim.is_line && !ended->command->job_is_ending && !step_is_spawned(step))
            command_signal(step->command, &(struct signal_order){SIGKILL, true, SIGNAL_ORDERED});
        if (waits)
            queue_add(queue, &step->ticket);
    }
}

void lifecycle_end(struct step *step)
{
    struct hub *hub = step->hub;
    spawn_end(step);
    if (step->state == STEP_IS_WAITING && !rivals_withdraw(step))
        queue_remove(hub->queue, &step->ticket);
    if (step->state == STEP_IS_RUNNING) {
        fences_drop_step(hub->fences, step);
        fetches_drop_step(hub->fetches, step);
        names_drop_step(hub->names, step);
        inquiries_drop_step(hub->inquiries, step);
        waste_end(step);
        step->backend->end(step);
        stdio_end(step);
    }
    if (step->plan) {
        for (size_t i = 0; i < step->plan->node_count; i++)
            rivals_release_node(step, i);
        ledger_release(hub->ledger, &step->ticket.claim);
        queue_reconsider(hub->queue);
    }
    if (step->has_inner_steps)
        hand_down_inner_steps(step);
    step_set_state(step, STEP_IS_OVER);
    command_set_due(step->command);
}

static void tell_summary(const struct command *command, const struct exit_summary *summary,
                         const char *of_tries)
{
    if (summary->is_followed)
        command_note(command, NOTE_ERROR, "%s", of_tries);
    for (size_t i = 0; i < summary->lines.count; i++) {
        const char *line = summary->lines.items[i];
        char *text = xasprintf("%s%s", i == 0 ? summary->lead : "", line);
        if (!summary->is_followed || line != summary->first_failure)
            command_complain(command, text);
        free(text);
    }
    if (of_tries && !summary->is_followed)
        command_note(command, NOTE_ERROR, "%s", of_tries);
}

/* Returns whether another try follows. */
static bool conclude(struct command *command)
{
    struct hub *hub = command->hub;
    if (command->submission.policy.verbose) {
        const struct traffic traffic = agents_traffic(hub->agents);
        command_note(command, NOTE_STAGE,
                     "the step has ended; the hub's links have carried %" PRIu64
                     " messages and %" PRIu64 " bytes so far",
                     traffic.frames, traffic.bytes);
    }
    struct exit_summary summary = exit_policy_summarize(command->exit);
    nodes_take_end(command->own_step, summary.result);
    char *of_tries;
    summary.is_followed = tries_follow(command, &summary, &of_tries);
    tell_summary(command, &summary, of_tries);
    free(of_tries);

    /* When the agents' srun dies, Slurm kills from the tasks upwards, so they fail first. */
    const char *trouble = summary.status != 0 ? agents_trouble(hub->agents) : NULL;
    if (trouble && summary.result != RESULT_INTERRUPTED)
        command_note(command, NOTE_ERROR, "the likely cause is that %s", trouble);
    records_take_end(command, &summary);
    const struct command_result result = {(uint32_t)summary.status, summary.gave_up_waiting};
    command_tell(command, summary.is_followed ? &(struct message){.type = TELL_TRYING_AGAIN}
                                              : &(struct message){TELL_FINISHED, .result = result});
    strings_free(&summary.lines);
    return summary.is_followed;
}

static bool is_sized(const struct step *step)
{
    const struct plan *plan = queue_idle_plan(step->hub->queue, &step->ticket);
    return (plan && plan->parts[0].cpus_per_task > 0) ||
           request_strongest(step->ticket.parts[0], SET_EXACT);
}

static const char *advise_on_wait(const struct step *step)
{
    if (strstr(ticket_reason(&step->ticket), " MiB on "))
        return "To run steps side by side, give each a smaller --mem, or the job more memory";
    const struct node *node = &step->hub->allocation->nodes[0];
    if (is_sized(step) && machine_count_cores(node->machine, node->held.cpus) <
                              (size_t)hwloc_bitmap_weight(node->held.cpus))
        return "Tasks take whole cores unless you give --cpu-bind=threads; to share CPUs, give "
               "--overlap";
    return is_sized(step) ? "To share CPUs, give --overlap"
                          : "To run steps side by side, give each -c or --exact; to share CPUs, "
                            "give --overlap";
}

static void tell_waiting(struct command *command, const struct ticket *goes_first)
{
    const struct policy *policy = &command->submission.policy;
    command->own_step->ticket.was_told = true;
    command->own_step->goes_first = goes_first ? step_number((const struct step *)goes_first) : 0;
    command_apply(command, (struct exit_event){.kind = EVENT_MUST_WAIT});
    if (policy->in_list || (policy->immediate && policy->immediate_wait == 0))
        return;

    char *reason = describe_wait(command->own_step);
    struct buffer text = {0};
    buffer_printf(&text, "step %" PRIu64 " is %s", step_number(command->own_step), reason);
    if (!goes_first && ticket_reason(&command->own_step->ticket) &&
        !command->own_step->ticket.fixed_plan && !command->hub->needs_fresh_agents &&
        ledger_count_nodes(command->hub->ledger, NODE_IS_RESTARTING) == 0)
        buffer_printf(&text, ". %s", advise_on_wait(command->own_step));
    command_note(command, NOTE_WAITING, "%s", buffer_text(&text));
    buffer_free(&text);
    free(reason);
}

static void apply_site_defaults(struct command *command)
{
    struct submission *submission = &command->submission;
    struct step *step = command->own_step;
    submission->launch = step->launch;
    agents_apply_site(command->hub->agents, submission);
    step->launch = submission->launch;
    submission->launch = (struct launch){0};

    struct policy *policy = &submission->policy;
    policy->kill_wait = given_or(policy->kill_wait, DEFAULT_KILL_WAIT);
    policy->wait = given_or(policy->wait, 0);
    policy->oom_ends_step = given_or(policy->oom_ends_step, false);
    if ((submission->prolog && *submission->prolog) || (submission->epilog && *submission->epilog))
        policy->confirm = true;
    step->launch.kill_wait = policy->kill_wait;
    step->launch.append = submission->open_mode == OPEN_APPEND;
}

/* Nodes that the agents started without stand last, but -r and scripts count as the job does. */
static void restore_order_of_job(struct step *step)
{
    const struct job_nodes *nodes = &agents_facts(step->hub->agents)->nodes;
    if (step->ticket.node_order || step->ticket.claim.is_line ||
        !nodes->items[nodes->count - 1]->is_unreachable)
        return;
    step->ticket.node_order = xcalloc(nodes->count, sizeof *step->ticket.node_order);
    for (size_t i = 0; i < nodes->count; i++)
        step->ticket.node_order[nodes->items[i]->place] = i;
}

static void admit(struct command *command)
{
    struct hub *hub = command->hub;
    struct step *step = command->own_step;
    apply_site_defaults(command);
    command->exit =
        exit_policy_create(&command->submission.policy, agents_node_timeout(hub->agents));
    struct error error;
    if (!backend_choose(step, &error) || !inherit_unfit_nodes(step, &error)) {
        command_fail(command, &error);
        return;
    }

    restore_order_of_job(step);
    tries_begin(command);
    if (steps_are_used_up(hub->steps) && !step_outer(step)) {
        tell_waiting(command, NULL); /* for the next hub */
        return;
    }
    step_set_state(step, STEP_IS_WAITING);
    queue_add(hub->queue, &step->ticket);
    if (hub->clock.is_suspended)
        tell_waiting(command, NULL);
}

static void answer_with_allocation(const struct command *command)
{
    json_t *json = allocation_to_json(command->hub->allocation);
    char *text = must(json_dumps(json, JSON_COMPACT));
    command_tell(command, &(struct message){TELL_JSON, .text = {text}});
    command_tell(command, &(struct message){.type = TELL_FINISHED});
    free(text);
    json_decref(json);
}

/* A command that is being ended starts nothing more, and one that has given up waits for
 * nothing. */
static void end_needless_steps(struct command *command)
{
    const enum exit_state state = exit_policy_state(command->exit);
    struct step *step;
    LIST_FOREACH (step, &command->steps, of_command) {
        if (step->state == STEP_IS_RUNNING && state == EXIT_OVER) {
            nodes_set_aside_busy(step);
            lifecycle_end(step);
        } else if (step->state < STEP_IS_RUNNING &&
                   (state > EXIT_RUNNING || spawn_has_failed(step))) {
            lifecycle_end(step);
        }
    }
}

/* Its own step stays until the last, since it lends the command its number. */
static void free_ended_steps(struct command *command)
{
    for (struct step *next, *step = LIST_FIRST(&command->steps); step; step = next) {
        next = LIST_NEXT(step, of_command);
        if (step->state == STEP_IS_OVER && step != command->own_step) {
            LIST_REMOVE(step, of_command);
            step_destroy(step);
        }
    }
    struct step *own = command->own_step;
    if (own->state != STEP_IS_OVER || LIST_FIRST(&command->steps) != own ||
        ev_is_active(&command->survivors))
        return;
    struct step *next_try = conclude(command) ? tries_create_next(command) : NULL;
    hang_drop_command(command);
    LIST_REMOVE(own, of_command);
    step_destroy(own);
    if (next_try) {
        command_start_over(command, next_try);
    } else {
        tries_destroy(command);
        command_destroy(command);
    }
}

static void settle(struct command *command)
{
    const bool is_ready = command->hub->state == HUB_READY;
    if (!command->own_step) {
        if (command->connection && ev_is_active(&command->survivors))
            return;
        if (is_ready)
            answer_with_allocation(command);
        if (is_ready || !command->connection)
            command_destroy(command);
    } else if (command->exit) {
        end_needless_steps(command);
        free_ended_steps(command);
    } else if (is_ready) {
        admit(command);
    }
}

static void refuse(struct command *command, const struct error *reason)
{
    if (command->submission.policy.returns_refusal && !reason->is_policy) {
        command_tell(command, &(struct message){.type = TELL_REFUSED});
        free(command->submission.state_folder); /* the step is Slurm's now, and so is its record */
        command->submission.state_folder = NULL;
        command_apply(command, (struct exit_event){.kind = EVENT_END, .signal.number = SIGKILL});
    } else {
        command_fail(command, reason);
    }
}

static void carry_out(struct decision *decision)
{
    struct step *step = (struct step *)decision->ticket;
    if (decision->status == PLAN_PLACED) {
        lifecycle_take_plan(step, decision->plan);
    } else if (step_is_spawned(step)) {
        if (decision->status == PLAN_REFUSED)
            spawn_refuse(step, decision->reason.text);
    } else if (decision->status == PLAN_REFUSED) {
        refuse(step->command, &decision->reason);
    } else {
        tell_waiting(step->command, decision->goes_first);
        if (step_outer(step))
            deadlocks_watch(step->hub->deadlocks);
    }
}

void lifecycle_settle(struct hub *hub)
{
    for (struct command *command; (command = TAILQ_FIRST(&hub->due_commands));) {
        TAILQ_REMOVE(&hub->due_commands, command, due_link);
        command->is_due = false;
        settle(command);
    }
}

void lifecycle_advance(struct hub *hub)
{
    struct decision decision;
    while (hub->state == HUB_READY && !hub->clock.is_suspended &&
           queue_decide(hub->queue, &decision)) {
        carry_out(&decision);
        lifecycle_settle(hub);
    }
}
