/* A node tells only at its next tick that its tasks have written again, so the hub waits two ticks
 * more. The steps that the command's tasks have started or spawned count as its own. */
#include "launcher/hub/services/hang.h"

#include "launcher/hub/services/inspect.h"
#include "launcher/records/backtrace.h"

#include <stdlib.h>
#include <string.h>

static bool belongs_to(const struct step *step, const struct command *command)
{
    while (step && step->command != command)
        step = step_outer(step);
    return step != NULL;
}

static bool is_quiet(const struct command *command)
{
    for (const struct step *step = steps_first(command->hub->steps); step;
         step = TAILQ_NEXT(step, link))
        if (step->state == STEP_IS_RUNNING && step->quiet_nodes < step->nodes_left &&
            belongs_to(step, command))
            return false;
    return exit_policy_state(command->exit) == EXIT_RUNNING;
}

static bool has_nodes_left(const struct command *command)
{
    const struct step *step;
    LIST_FOREACH (step, &command->steps, of_command)
        if (step->state == STEP_IS_RUNNING && step->nodes_left > 0)
            return true;
    return false;
}

static void on_stacks(struct command *command, struct reports *reports)
{
    if (!has_nodes_left(command) || !is_quiet(command))
        return;
    size_t length;
    FILE *text = must(open_memstream(&command->record.stacks, &length));
    reports_sort(reports);
    backtrace_print(text, text, reports);
    fclose(text);

    struct exit_event event = {.kind = EVENT_HUNG};
    const struct reported_rank *odd = backtrace_odd_rank(reports);
    struct step *step = odd ? steps_find_number(command->hub->steps, odd->step) : NULL;
    if (step) {
        event.step = &step->exit;
        event.rank = odd->report.rank;
        event.node = step_node_name(step_node_of_rank(step, event.rank));
    }
    command_apply(command, event);
    if (length > 0)
        command_note(command, NOTE_ERROR, "the ranks' stacks, the odd ones first:\n%.*s",
                     (int)length - 1, command->record.stacks);
}

static void on_still_quiet(struct ev_loop *loop, ev_timer *timer, int events)
{
    (void)events;
    struct command *command = timer->data;
    if (command->hub->clock.is_suspended || exit_policy_state(command->exit) == EXIT_ENDING)
        return; /* the timer repeats, and the step may yet go on */
    ev_timer_stop(loop, timer);
    if (is_quiet(command))
        inquiries_collect_stacks(command, on_stacks);
}

static void review(const struct step *step)
{
    for (; step; step = step_outer(step)) {
        struct command *command = step->command;
        const double timeout = command->submission.policy.hang_timeout;
        ev_timer_stop(step->hub->loop, &command->hang_check);
        if (timeout == 0 ||
            (step->state == STEP_IS_RUNNING && step->quiet_nodes < step->nodes_left))
            continue;
        ev_timer_init(&command->hang_check, on_still_quiet, 0, 2 * timeout / HANG_TICKS);
        command->hang_check.data = command;
        ev_timer_again(step->hub->loop, &command->hang_check);
    }
}

static void set_quiet(struct step_node *node, bool is_quiet)
{
    node->step->quiet_nodes = node->step->quiet_nodes - node->is_quiet + is_quiet;
    node->is_quiet = is_quiet;
    review(node->step);
}

void hang_take_news(struct step_node *node, struct message *message)
{
    set_quiet(node, message->type == NODE_QUIET);
}

void hang_drop_node(struct step_node *node)
{
    set_quiet(node, false);
}

void hang_drop_command(struct command *command)
{
    ev_timer_stop(command->hub->loop, &command->hang_check);
}
