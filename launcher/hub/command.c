#include "launcher/hub/command.h"

#include "common/hostlist.h"
#include "common/log.h"
#include "common/process.h"
#include "launcher/hub/backend/backend.h"
#include "launcher/hub/services/publish.h"

#include <assert.h>
#include <inttypes.h>
#include <math.h>
#include <search.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_NOTES = 16, MAX_HOLDERS_NAMED = 3 };

static void on_deadline(struct ev_loop *loop, ev_timer *timer, int events);

static int compare_ids(const void *left, const void *right)
{
    const struct command *a = left, *b = right;
    return (a->id > b->id) - (a->id < b->id);
}

struct command *command_find(const struct connection *connection, uint32_t id)
{
    struct command *const *found =
        tfind(&(struct command){.id = id}, &connection->commands_by_id, compare_ids);
    return found ? *found : NULL;
}

struct command *command_create(struct hub *hub, struct connection *connection, uint32_t id)
{
    struct command *command = xcalloc(1, sizeof *command);
    *command = (struct command){
        .hub = hub, .connection = connection, .id = id, .submitted = monotonic_seconds()};
    ev_init(&command->deadline, on_deadline);
    ev_set_priority(&command->deadline, -1); /* after a stall, news that is waiting comes first */
    command->deadline.data = command;
    TAILQ_INSERT_TAIL(&hub->commands, command, link);
    LIST_INSERT_HEAD(&connection->commands, command, of_connection);
    must(tsearch(command, &connection->commands_by_id, compare_ids));
    command_set_due(command);
    return command;
}

void command_destroy(struct command *command)
{
    assert(LIST_EMPTY(&command->steps));
    struct hub *hub = command->hub;
    command_detach(command);
    if (command->is_due)
        TAILQ_REMOVE(&hub->due_commands, command, due_link);
    TAILQ_REMOVE(&hub->commands, command, link);
    ev_timer_stop(hub->loop, &command->deadline);
    ev_timer_stop(hub->loop, &command->survivors);
    exit_policy_destroy(command->exit);
    submission_free(&command->submission);
    strings_free(&command->notes);
    strings_free(&command->silent_nodes);
    free(command);
}

void command_add_step(struct command *command, struct step *step)
{
    step->command = command;
    LIST_INSERT_HEAD(&command->steps, step, of_command);
}

void command_start_over(struct command *command, struct step *step)
{
    command->own_step = step;
    command->submitted = monotonic_seconds();
    command_add_step(command, step);
    command->submission.policy.immediate = command->submission.policy.returns_refusal = false;
    exit_policy_destroy(command->exit);
    command->exit =
        exit_policy_create(&command->submission.policy, agents_node_timeout(command->hub->agents));
    command_reset_timer(command);
}

void command_detach(struct command *command)
{
    if (!command->connection)
        return;
    LIST_REMOVE(command, of_connection);
    if (command_find(command->connection, command->id) == command)
        tdelete(command, &command->connection->commands_by_id, compare_ids);
    command->connection = NULL;
}

static void on_survivors_dead(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    command_set_due(timer->data);
}

void command_outwait_survivors(struct command *command, double seconds)
{
    ev_timer_init(&command->survivors, on_survivors_dead, seconds, 0);
    command->survivors.data = command;
    ev_timer_start(command->hub->loop, &command->survivors);
}

void command_set_due(struct command *command)
{
    if (!command->is_due)
        TAILQ_INSERT_TAIL(&command->hub->due_commands, command, due_link);
    command->is_due = true;
    hub_review(command->hub);
}

void command_tell(const struct command *command, const struct message *message)
{
    if (command->connection)
        connection_tell(command->connection, command->id, message);
}

void command_note(const struct command *command, enum note_kind kind, const char *format, ...)
{
    struct buffer text = {0};
    va_list arguments;
    va_start(arguments, format);
    buffer_vprintf(&text, format, arguments);
    va_end(arguments);
    command_tell(command, &(struct message){TELL_NOTE, .note = {kind, buffer_text(&text)}});
    buffer_free(&text);
}

char *command_label(const struct command *command)
{
    char *label =
        xasprintf("%" PRIu64 " (%.80s)", step_number(command->own_step), command->submission.label);
    make_printable(label);
    return label;
}

/* A step that was never placed has a number that nobody has seen, and a list names its line. */
void command_complain(const struct command *command, const char *text)
{
    const struct step *step = command->own_step;
    if (command->submission.policy.in_list || (!step->plan && !step->ticket.was_told)) {
        command_note(command, NOTE_ERROR, "%s", text);
        return;
    }
    char *label = command_label(command);
    command_note(command, NOTE_ERROR, "step %s: %s", label, text);
    free(label);
}

void command_take_note(struct command *command, const char *node, const char *text)
{
    if (command->notes.count > MAX_NOTES)
        return;
    for (size_t i = 0; i < command->notes.count; i++)
        if (strcmp(command->notes.items[i], text) == 0)
            return;
    strings_add(&command->notes, text);
    command_note(command, NOTE_REMARK, "on %s: %s", node, text);
}

struct holders {
    const struct step *waiting;
    const struct command *named[MAX_HOLDERS_NAMED];
    size_t count;
    bool has_more;
};

static void add_holder(void *context, const struct claim *claim)
{
    struct holders *holders = context;
    const struct step *holder = (const struct step *)claim;
    for (const struct step *outer = step_outer(holders->waiting); outer; outer = step_outer(outer))
        if (outer == holder)
            return;
    for (size_t i = 0; i < holders->count; i++)
        if (holders->named[i] == holder->command)
            return;
    if (holders->count == MAX_HOLDERS_NAMED)
        holders->has_more = true;
    else
        holders->named[holders->count++] = holder->command;
}

/* Names the steps on the nodes that this one would have in an idle job. */
static void append_holders(struct buffer *text, const struct step *step)
{
    const struct plan *plan = queue_idle_plan(step->hub->queue, &step->ticket);
    struct holders holders = {.waiting = step};
    for (size_t i = 0; plan && i < plan->node_count && !holders.has_more; i++)
        ledger_visit_holders(step->hub->ledger, plan->nodes[i].node, add_holder, &holders);
    for (size_t i = 0; i < holders.count; i++) {
        char *label = command_label(holders.named[i]);
        buffer_printf(text, "%s %s", i == 0 ? "; held by step" : ",", label);
        free(label);
    }
    if (holders.has_more)
        buffer_printf(text, " and more");
    bool has_foreign = false;
    for (size_t i = 0; plan && i < plan->node_count; i++)
        has_foreign |= ledger_has_foreign(step->hub->ledger, plan->nodes[i].node);
    if (has_foreign)
        buffer_printf(text, "; another hub of the job has steps there (see squeue --steps)");
}

char *describe_wait(const struct step *step)
{
    const struct hub *hub = step->hub;
    if (hub->state != HUB_READY)
        return xstrdup("waiting for the agents to start");
    if (hub->clock.is_suspended)
        return xstrdup("waiting for the job, which Slurm has suspended, to be resumed");
    if (step->state == STEP_IS_NEW && step->ticket.fixed_plan)
        return xstrdup("waiting until no rank of its last try can be alive");
    if (hub->needs_fresh_agents || step->state == STEP_IS_NEW)
        return xstrdup(
            "waiting for the running steps to end, so that the agents can be started afresh");
    const bool has_restarts =
        step->ticket.shape && ledger_count_nodes(hub->ledger, NODE_IS_RESTARTING) > 0;
    for (size_t node = 0; has_restarts && node < hub->allocation->node_count; node++)
        if (ledger_node_state(hub->ledger, node) == NODE_IS_RESTARTING &&
            !queue_idle_plan(hub->queue, &step->ticket))
            return xasprintf("waiting for a new agent on %s, where the last has died",
                             hub->allocation->nodes[node].name);
    if (!ticket_reason(&step->ticket))
        return xstrdup("waiting for its turn");

    struct buffer text = {0};
    buffer_printf(&text, "%s", ticket_reason(&step->ticket));
    append_holders(&text, step);
    const struct step *first = steps_find_number(hub->steps, step->goes_first);
    if (first && first->state == STEP_IS_WAITING)
        buffer_printf(&text, "; step %" PRIu64 " has waited longer, and goes first",
                      step->goes_first);
    return buffer_take(&text);
}

/* The nodes that still have processes of the command's, or NULL if none has. */
static char *describe_busy_nodes(const struct command *command)
{
    struct strings names = {0};
    const struct step *step;
    LIST_FOREACH (step, &command->steps, of_command)
        for (size_t i = 0; step->plan && i < step->plan->node_count; i++)
            if (claim_holds_node(&step->ticket.claim, i))
                strings_add(&names, step_node_name(&step->nodes[i]));
    char *folded = names.count > 0 ? hostlist_fold(&names) : NULL;
    strings_free(&names);
    return folded;
}

/* --immediate must give up on a suspended job too, so the job's clock starts with the tasks. */
static bool follows_job_clock(const struct command *command)
{
    return exit_policy_state(command->exit) != EXIT_WAITING;
}

static double now_for(const struct command *command)
{
    return follows_job_clock(command) ? job_clock_now(&command->hub->clock) : monotonic_seconds();
}

void command_reset_timer(struct command *command)
{
    struct hub *hub = command->hub;
    if (!command->exit)
        return;
    ev_timer_stop(hub->loop, &command->deadline);
    const double deadline = exit_policy_deadline(command->exit);
    if (!isfinite(deadline) || (hub->clock.is_suspended && follows_job_clock(command)))
        return;
    ev_timer_set(&command->deadline, MAX(deadline - now_for(command), 0), 0);
    ev_timer_start(hub->loop, &command->deadline);
}

static void on_deadline(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)loop, (void)events;
    struct command *command = timer->data;
    char *awaited = follows_job_clock(command) ? describe_busy_nodes(command)
                                               : describe_wait(command->own_step);
    const uint32_t parent = exit_policy_awaited_parent(command->exit);
    command_apply(command,
                  (struct exit_event){
                      .kind = EVENT_DEADLINE,
                      .text = awaited,
                      .parent_waits = parent && names_are_awaited(command->hub->names, parent)});
    free(awaited);
}

static void send_signal(struct command *command, const struct signal_order *order)
{
    struct step *step;
    LIST_FOREACH (step, &command->steps, of_command)
        if (step->state == STEP_IS_RUNNING)
            step->backend->signal(step, order);
}

static void fail_peers(const struct command *command)
{
    const struct step *step;
    LIST_FOREACH (step, &command->steps, of_command) {
        const uint32_t *ids = (const uint32_t *)step->peers.data;
        for (size_t i = 0; i < step->peers.length / sizeof *ids; i++) {
            const struct step *peer = steps_find(command->hub->steps, ids[i]);
            if (!peer || peer->command == command)
                continue;
            char *label = command_label(command);
            command_apply(peer->command,
                          (struct exit_event){.kind = EVENT_PEER_FAILED, .text = label});
            free(label);
        }
    }
}

void warn_list(struct connection *connection, int signal_number)
{
    if (!connection->list.name || connection->list_is_warned)
        return;
    connection->list_is_warned = true;
    connection_tell(connection, 0,
                    &(struct message){TELL_WARNED, .client_signal.number = signal_number});
}

void command_apply(struct command *command, struct exit_event event)
{
    static const char *const names[] = {"waiting", "running", "aborting",
                                        "ending",  "killing", "over"};
    event.now =
        event.kind == EVENT_LAUNCHED ? job_clock_now(&command->hub->clock) : now_for(command);
    const enum exit_state before = exit_policy_state(command->exit);
    struct exit_actions actions = exit_policy_apply(command->exit, &event);
    const enum exit_state after = exit_policy_state(command->exit);
    if (after != before)
        log_debug("the command of step id=%u is %s", command->own_step->info.id, names[after]);

    const bool is_warned =
        event.kind == EVENT_SIGNALLED && event.signal.origin == SIGNAL_RELAYED_FROM_SLURM;
    if (is_warned && command->connection)
        warn_list(command->connection, event.signal.number);
    if (actions.message)
        command_complain(command, actions.message);
    free(actions.message);
    if (actions.sends_signal)
        send_signal(command, &actions.signal);
    if (actions.fails_peers)
        fail_peers(command);
    if (actions.gives_up || (after != before && after > EXIT_RUNNING))
        command_set_due(command);
    command_reset_timer(command);
}

void command_fail(struct command *command, const struct error *error)
{
    command_apply(command, (struct exit_event){.kind = EVENT_FAULT,
                                               .text = error->text,
                                               .status = (int)error->status});
}

void command_signal(struct command *command, const struct signal_order *order)
{
    if (!order->ends_step) {
        if (command->exit)
            command_apply(command, (struct exit_event){.kind = EVENT_SIGNALLED, .signal = *order});
        send_signal(command, order);
        return;
    }
    if (ev_is_active(&command->survivors)) {
        ev_timer_stop(command->hub->loop, &command->survivors);
        command_set_due(command);
    }
    /* With no agents yet, nothing can have started, and no default of the site's matters. */
    if (!command->exit)
        command->exit = exit_policy_create(&command->submission.policy, 0);
    command_apply(command, (struct exit_event){.kind = EVENT_END, .signal = *order});
}
