/* Flow control for the tasks' streams. It bounds the hub's buffers without ever blocking a link.
 *
 * Output: each node starts with some credit, and spends a byte of it for each that it sends. The
 * hub pays it back, half of it at a time, as long as the client has confirmed nearly all that it
 * was given. While the client is further behind, the debts wait, and the nodes soon fall silent.
 * A list has many commands, so what is on the way to its client has a limit of its own.
 *
 * Input: one chunk is in flight. The client is asked for the next when every node that got it has
 * sent a receipt, and some task wants more. */
#include "launcher/hub/services/stdio.h"

#include <stdlib.h>

enum {
    CREDIT_FOR_A_STEP = 4 << 20,
    MIN_CREDIT = 16 << 10,
    MAX_CREDIT = 512 << 10,
    MAX_CREDIT_OF_LINE = 128 << 10,
    MAX_UNWRITTEN = 4 * WRITTEN_BATCH,
    MAX_UNRECEIVED = 32 * WRITTEN_BATCH,
};

struct step_stdio {
    size_t input_receipts_owed;
    bool input_in_flight; /* a chunk has been sent, and the next not yet asked for */
    bool input_wanted;
    struct node_stdio {
        uint32_t owed_credit;
        bool owes_input_receipt;
    } nodes[];
};

static struct node_stdio *stdio_of(const struct step_node *node)
{
    return &node->step->stdio->nodes[node - node->step->nodes];
}

void stdio_start(struct step *step)
{
    const size_t count = step->plan->node_count;
    step->stdio = xcalloc(1, sizeof *step->stdio + count * sizeof step->stdio->nodes[0]);
    step->info.output_credit =
        (uint32_t)MIN(MAX(CREDIT_FOR_A_STEP / count, MIN_CREDIT),
                      step->ticket.claim.is_line ? MAX_CREDIT_OF_LINE : MAX_CREDIT);
}

void stdio_end(struct step *step)
{
    free(step->stdio);
    step->stdio = NULL;
}

static void repay(const struct step_node *node)
{
    struct node_stdio *stdio = stdio_of(node);
    if (stdio->owed_credit < node->step->info.output_credit / 2)
        return;
    step_node_send(node, &(struct message){STEP_CREDIT, .count = {stdio->owed_credit}});
    stdio->owed_credit = 0;
}

bool stdio_is_backed_up(const struct connection *connection)
{
    return connection->unreceived >= MAX_UNRECEIVED;
}

static bool is_behind(const struct command *command)
{
    return command->connection &&
           (command->unwritten >= MAX_UNWRITTEN || stdio_is_backed_up(command->connection));
}

void stdio_pass_output(struct step_node *node, struct message *message)
{
    struct command *command = node->step->command;
    const size_t length = message->output.data.length;
    command_tell(command, &(struct message){TELL_OUTPUT, .output = message->output});
    for (size_t i = 0; message->output.stream == STREAM_ERROR && i < length; i++)
        command->error_lines += message->output.data.data[i] == '\n';
    if (command->connection)
        command->unwritten += length;
    if (command->connection && command->submission.policy.in_list)
        command->connection->unreceived += length;
    stdio_of(node)->owed_credit += (uint32_t)length;
    if (!is_behind(command))
        repay(node);
}

static void repay_unless_behind(const struct command *command)
{
    const struct step *step;
    LIST_FOREACH (step, &command->steps, of_command)
        for (size_t i = 0;
             !is_behind(command) && step->state == STEP_IS_RUNNING && i < step->plan->node_count;
             i++)
            repay(&step->nodes[i]);
}

void stdio_confirm_output(struct command *command, size_t bytes)
{
    const bool was_behind = is_behind(command) || !command->connection;
    command->unwritten -= MIN(bytes, command->unwritten);
    if (was_behind)
        repay_unless_behind(command);
}

void stdio_take_receipt(struct connection *connection, size_t bytes)
{
    const bool was_backed_up = stdio_is_backed_up(connection);
    connection->unreceived -= MIN(bytes, connection->unreceived);
    if (!was_backed_up || stdio_is_backed_up(connection))
        return;
    const struct command *command;
    LIST_FOREACH (command, &connection->commands, of_connection)
        repay_unless_behind(command);
}

static bool takes_input(const struct step_node *node)
{
    const struct route *route = &node->step->launch.input;
    if (node->done)
        return false;
    return route->kind != ROUTE_ONE_RANK || node == step_node_of_rank(node->step, route->rank);
}

void stdio_send_input(struct step *step, const struct input_chunk *chunk)
{
    const struct message message = {STEP_INPUT, .input = *chunk};
    const bool to_all = step->launch.input.kind == ROUTE_CLIENT;
    if (to_all)
        step_send(step, &message);
    step->stdio->input_in_flight = true;
    step->stdio->input_wanted = false;
    for (size_t i = 0; i < step->plan->node_count; i++) {
        const struct step_node *node = &step->nodes[i];
        if (!takes_input(node))
            continue;
        stdio_of(node)->owes_input_receipt = true;
        step->stdio->input_receipts_owed++;
        if (!to_all)
            step_node_send(node, &message);
    }
}

static void ask_if_due(const struct step *step)
{
    struct step_stdio *stdio = step->stdio;
    if (stdio->input_in_flight && stdio->input_wanted && stdio->input_receipts_owed == 0) {
        stdio->input_in_flight = false;
        command_tell(step->command, &(struct message){.type = TELL_WANT_INPUT});
    }
}

void stdio_take_input_receipt(struct step_node *node)
{
    if (!stdio_of(node)->owes_input_receipt)
        return;
    stdio_of(node)->owes_input_receipt = false;
    node->step->stdio->input_receipts_owed--;
    ask_if_due(node->step);
}

void stdio_want_input(struct step *step)
{
    step->stdio->input_wanted = true;
    ask_if_due(step);
}
