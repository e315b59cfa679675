#include "launcher/hub/dispatch.h"

#include "common/log.h"
#include "launcher/hub/backend/backend.h"
#include "launcher/hub/lifecycle.h"
#include "launcher/hub/nodes.h"
#include "launcher/hub/records.h"
#include "launcher/hub/rivals.h"
#include "launcher/hub/services/deadlock.h"
#include "launcher/hub/services/fence.h"
#include "launcher/hub/services/fetch.h"
#include "launcher/hub/services/hang.h"
#include "launcher/hub/services/inspect.h"
#include "launcher/hub/services/publish.h"
#include "launcher/hub/services/relatives.h"
#include "launcher/hub/services/spawn.h"
#include "launcher/hub/services/stdio.h"
#include "launcher/hub/services/waste.h"
#include "launcher/hub/tries.h"

#include <stdlib.h>
#include <string.h>

static void apply_event(const struct step_node *node, struct exit_event event)
{
    event.step = &node->step->exit;
    event.node = step_node_name(node);
    command_apply(node->step->command, event);
}

static bool has_rank(const struct step_node *node, uint32_t rank)
{
    return rank < node->step->plan->task_count;
}

static void take_share(struct step_node *node, struct message *message)
{
    step_send(node->step, &(struct message){STEP_SHARED, .shared = message->shared});
}

static void take_started(struct step_node *node, struct message *message)
{
    (void)message;
    struct step *step = node->step;
    if (++step->nodes_started < step->plan->node_count)
        return;
    command_note(step->command, NOTE_STAGE, "all tasks run");
    spawn_take_start(step);
}

static void take_input_stored(struct step_node *node, struct message *message)
{
    (void)message;
    stdio_take_input_receipt(node);
}

static void take_want_input(struct step_node *node, struct message *message)
{
    (void)message;
    stdio_want_input(node->step);
}

static void take_note(struct step_node *node, struct message *message)
{
    command_take_note(node->step->command, step_node_name(node), message->text.text);
}

static void take_joined(struct step_node *node, struct message *message)
{
    (void)message;
    node->joined_mpi = true;
    if (!node->step->exit.joined_mpi)
        inquiries_watch_mpi_init(node->step);
    apply_event(node, (struct exit_event){.kind = EVENT_JOINED});
}

static void take_ends(struct step_node *node, struct message *message)
{
    struct step *step = node->step;
    for (size_t i = 0; i < message->ends.count; i++) {
        const struct task_end *end = &message->ends.ends[i];
        if (!has_rank(node, end->rank) || hwloc_bitmap_isset(step->ended_ranks, end->rank))
            continue;
        hwloc_bitmap_set(step->ended_ranks, end->rank);
        if (!spawn_take_end(step, end))
            apply_event(step_node_of_rank(step, end->rank),
                        (struct exit_event){.kind = EVENT_TASK_ENDED, .end = end});
    }
    relatives_take_ends(step, &message->ends);
}

static void take_abort(struct step_node *node, struct message *message)
{
    apply_event(node, (struct exit_event){.kind = EVENT_ABORT, .abort = &message->abort});
}

static void take_missing_rank(struct step_node *node, struct message *message)
{
    const bool is_lost = message->type == NODE_RANK_LOST;
    apply_event(node, (struct exit_event){.kind = is_lost ? EVENT_RANK_LOST : EVENT_RANK_ABSENT,
                                          .rank = message->rank.rank});
    if (is_lost)
        relatives_take_lost_rank(node->step, message->rank.rank);
}

static void take_trouble(struct step_node *node, struct message *message)
{
    char *text = xasprintf("on %s: %s", step_node_name(node), message->text.text);
    const enum exit_event_kind kind = message->type == NODE_FAULT ? EVENT_FAULT : EVENT_OUTPUT_LOST;
    apply_event(node, (struct exit_event){.kind = kind, .text = text, .status = STATUS_FAILED});
    free(text);
}

static void take_error_tail(struct step_node *node, struct message *message)
{
    enum { ERRORS_IN_SIGHT = 10 };
    const struct step *step = node->step;
    const struct policy *policy = &step->command->submission.policy;
    /* A lone task's errors stand just above the summary, and so do a line's, or a few lines. */
    const bool are_few =
        step->plan->task_count == 1 || step->command->error_lines <= ERRORS_IN_SIGHT;
    const bool are_in_sight = policy->in_list || (are_few && !policy->errors_are_filed);
    if (*message->error_tail.file || !are_in_sight)
        apply_event(node,
                    (struct exit_event){.kind = EVENT_ERROR_TAIL, .tail = &message->error_tail});
}

static void take_warned(struct step_node *node, struct message *message)
{
    const struct signal_order signal = {message->signal.number, false, SIGNAL_RELAYED_FROM_SLURM};
    apply_event(node, (struct exit_event){.kind = EVENT_SIGNALLED, .signal = signal});
}

static void take_job_ending(struct step_node *node, struct message *message)
{
    (void)message;
    records_take_job_ending(node->step->command);
    apply_event(node, (struct exit_event){.kind = EVENT_JOB_ENDING,
                                          .count = node->step->launch.site.kill_wait});
}

static void take_vacated(struct step_node *node, struct message *message)
{
    (void)message;
    lifecycle_vacate_node(node);
}

static void take_done(struct step_node *node, struct message *message)
{
    (void)message;
    lifecycle_finish_node(node);
}

static void take_lost(struct step_node *node, struct message *message)
{
    struct error why;
    fail(&why, "lost the step on %s: %s", step_node_name(node), message->text.text);
    lifecycle_lose_node(node, &why);
}

static void take_spawn(struct step_node *node, struct message *message)
{
    struct plan *plan;
    struct step *children = spawn_take_call(node, message->call, &message->spawn, &plan);
    if (children && plan)
        lifecycle_take_plan(children, plan);
}

static void take_checked(struct step_node *node, struct message *message)
{
    if (!step_is_spawned(node->step)) {
        tries_take_check(node, message->text.text);
        return;
    }
    struct plan *plan;
    struct step *children = spawn_take_check(node, message->text.text, &plan);
    if (children && plan)
        lifecycle_take_plan(children, plan);
}

static void (*const handlers[MESSAGE_TYPE_LIMIT])(struct step_node *, struct message *) = {
    [NODE_SHARE] = take_share,
    [NODE_STARTED] = take_started,
    [NODE_OUTPUT] = stdio_pass_output,
    [NODE_OUTPUT_LOST] = take_trouble,
    [NODE_INPUT_STORED] = take_input_stored,
    [NODE_WANT_INPUT] = take_want_input,
    [NODE_NOTE] = take_note,
    [NODE_JOINED] = take_joined,
    [NODE_ENDS] = take_ends,
    [NODE_USAGE] = waste_take_usage,
    [NODE_ABORT] = take_abort,
    [NODE_RANK_LOST] = take_missing_rank,
    [NODE_RANK_ABSENT] = take_missing_rank,
    [NODE_FAULT] = take_trouble,
    [NODE_ERROR_TAIL] = take_error_tail,
    [NODE_READS_FIFO] = tries_take_stream,
    [NODE_CHECKED] = take_checked,
    [NODE_QUIET] = hang_take_news,
    [NODE_BUSY] = hang_take_news,
    [NODE_WARNED] = take_warned,
    [NODE_JOB_ENDING] = take_job_ending,
    [NODE_VACATED] = take_vacated,
    [NODE_DONE] = take_done,
    [NODE_LOST] = take_lost,
    [NODE_FETCHED] = fetches_take_answer,
    [NODE_ANNOUNCE] = relatives_announce,
    [NODE_INSPECTED] = inquiries_take_answer,
    [NODE_BLOCKED] = deadlocks_take_answer,
    [CALL_COLLECTIVE] = fences_join,
    [CALL_FETCH] = fetches_take_call,
    [CALL_PUBLISH] = names_publish,
    [CALL_LOOKUP] = names_lookup,
    [CALL_UNPUBLISH] = names_unpublish,
    [CALL_SPAWN] = take_spawn,
    [CALL_RELATIVES] = relatives_describe,
};

static void dispatch_message(struct step_node *node, struct message *message)
{
    const struct step *step = node->step;
    /* A step server still answers for its ranks' data when it is done. */
    if (step->state != STEP_IS_RUNNING || (node->done && message->type != NODE_FETCHED))
        return;
    if (step->backend->intercept && step->backend->intercept(node, message))
        return;
    if (handlers[message->type])
        handlers[message->type](node, message);
}

static void take_step_frame(struct hub *hub, const struct frame *frame)
{
    const struct step *step = steps_find(hub->steps, frame->id);
    struct step_node *node = step ? step_node_of_agent(step, frame->first) : NULL;
    if (!node)
        return;
    struct message message;
    if (frame_decode(frame, &message)) {
        dispatch_message(node, &message);
        message_free(&message);
    } else {
        struct error error;
        fail(&error, "%s sent a malformed %s", step_node_name(node), message_name(frame->type));
        command_fail(step->command, &error);
    }
}

static void take_backend_event(struct step *step, const struct backend_event *event)
{
    struct command *command = step->command;
    struct exit_event trouble = {.step = &step->exit, .text = event->text, .status = STATUS_FAILED};
    switch (event->kind) {
    case BACKEND_NOTE:
        command_note(command, event->note, "%s", event->text);
        break;
    case BACKEND_OUTPUT:
        command_tell(command, &(struct message){
                                  TELL_OUTPUT,
                                  .output = {STREAM_OUTPUT, {event->text, strlen(event->text)}}});
        command->unwritten += command->connection ? strlen(event->text) : 0;
        break;
    case BACKEND_OUTPUT_LOST:
    case BACKEND_FAULT:
        trouble.kind = event->kind == BACKEND_FAULT ? EVENT_FAULT : EVENT_OUTPUT_LOST;
        if (event->kind != BACKEND_FAULT || !exit_policy_is_doomed(command->exit))
            command_apply(command, trouble);
        break;
    case BACKEND_CANCELLED:
        step->was_cancelled = true;
        break;
    case BACKEND_NODE_VACATED:
        lifecycle_vacate_node(&step->nodes[event->node]);
        break;
    case BACKEND_NODE_DONE:
        if (!step->nodes[event->node].done)
            lifecycle_finish_node(&step->nodes[event->node]);
    }
}

/* One event may lead to more. */
void dispatch_backend_events(struct hub *hub)
{
    struct backend_event event;
    for (size_t done = 0; done < hub->backend_events.length; done += sizeof event) {
        memcpy(&event, hub->backend_events.data + done, sizeof event);
        struct step *step = steps_find(hub->steps, event.step);
        if (step)
            take_backend_event(step, &event);
        free(event.text);
    }
    hub->backend_events.length = 0;
}

void dispatch_loss(struct hub *hub, uint32_t agent, const struct error *why)
{
    for (struct step *step = steps_first(hub->steps); step; step = TAILQ_NEXT(step, link)) {
        struct step_node *node = step->plan ? step_node_of_agent(step, agent) : NULL;
        if (node && step->state != STEP_IS_OVER && !node->done)
            lifecycle_lose_node(node, why);
        else if (node && step->state == STEP_IS_RUNNING && step->ticket.claim.is_line)
            command_apply(step->command, (struct exit_event){.kind = EVENT_SHARE_LOST});
        rivals_lose_agent(step, agent);
    }
    connections_lose_agent(hub->connections, agent);
    hub_review(hub);
}

static void take_others_claims(struct hub *hub, const struct frame *frame)
{
    struct plan *plan;
    struct step *step = rivals_take_answer(hub, frame, &plan);
    if (step)
        lifecycle_place(step, plan);
}

static void set_suspended(struct hub *hub, bool suspended)
{
    if (!job_clock_set_suspended(&hub->clock, suspended))
        return;
    log_debug("the job is %s", suspended ? "suspended" : "resumed");
    struct command *command;
    TAILQ_FOREACH (command, &hub->commands, link)
        command_reset_timer(command);
    hub_review(hub);
}

void dispatch_frame(struct hub *hub, const struct frame *frame)
{
    if (frame->type == AGENT_OUTAGE) {
        nodes_report_outage(hub, frame);
        return;
    }
    if (ledger_node_state(hub->ledger, frame->first) == NODE_IS_SILENT)
        nodes_set_state(hub, frame->first, NODE_IS_UP);

    const enum message_route route = message_route(frame->type);
    if (route == STEP_TO_HUB || route == STEP_CALLS_HUB) {
        take_step_frame(hub, frame);
    } else if (frame->type == AGENT_SUSPENDED || frame->type == AGENT_RESUMED) {
        set_suspended(hub, frame->type == AGENT_SUSPENDED);
    } else if (frame->type == AGENT_OTHERS_HOLD) {
        take_others_claims(hub, frame);
    } else if (frame->type == AGENT_WARNED) {
        tries_take_warning(hub);
    } else if (frame->type == AGENT_TERMINATED) {
        hub->agents_were_terminated = true;
        for (struct connection *connection = connections_first(hub->connections); connection;
             connection = LIST_NEXT(connection, link))
            warn_list(connection, SIGTERM);
        hub_review(hub);
    }
}
