#include "launcher/client/client_command.h"

#include "common/log.h"
#include "launcher/client/scripts.h"

#include <stdlib.h>

static void set_state(struct client_command *command, enum client_command_state state)
{
    static const char *const names[] = {"waiting",  "preparing",     "running",
                                        "finished", "in the epilog", "over"};
    log_debug("command %u is %s", command->id, names[state]);
    command->state = state;
}

void client_command_send(const struct client_command *command, const struct message *message)
{
    if (command->connection && command->state < COMMAND_FINISHED)
        hub_connection_send_for(command->connection, command->id, message);
}

void client_command_withdraw(struct client_command *command)
{
    if (command->state >= COMMAND_RUNNING || command->is_withdrawn)
        return;
    command->is_withdrawn = true;
    client_command_send(command, &(struct message){.type = CLIENT_WITHDRAW});
}

void client_command_fail(struct client_command *command, const char *text)
{
    if (!command->own_failure)
        command->own_failure = xstrdup(text);
}

static void on_script_ended(void *owner, const char *failure)
{
    struct client_command *command = owner;
    if (command->state == COMMAND_IN_EPILOG) {
        set_state(command, COMMAND_OVER);
        command->handlers->over(command->owner);
    } else if (command->state != COMMAND_PREPARING || command->is_withdrawn) {
        return;
    } else if (failure) {
        client_command_fail(command, failure);
        client_command_withdraw(command);
    } else {
        set_state(command, COMMAND_WAITING);
        client_command_send(command, &(struct message){.type = CLIENT_PROCEED});
    }
}

void client_command_proceed(struct client_command *command, const struct strings *argv)
{
    if (!scripts_start_prolog(command->scripts, argv))
        on_script_ended(command, NULL);
}

void client_command_run_epilog(struct client_command *command)
{
    set_state(command, COMMAND_IN_EPILOG);
    if (!scripts_start_epilog(command->scripts))
        on_script_ended(command, NULL);
}

static void take_placed(struct client_command *command, const struct placed_step *placed)
{
    if (command->is_withdrawn)
        return;
    set_state(command, COMMAND_PREPARING);
    command->step.number = placed->number;
    struct placed_step scripts = *placed;
    if (command->is_further_try)
        scripts.prolog = "";           /* like the epilog, it runs once for all tries */
    scripts_destroy(command->scripts); /* of the last try, or of a hub that has left */
    command->scripts = scripts_create(command->loop, &scripts, command->options, command->printer,
                                      on_script_ended, command);
    command->handlers->placed(command->owner, placed);
}

static void take_record(struct client_command *command, const struct step_record *record)
{
    schema_free(&step_record_schema, &command->record);
    schema_copy(&step_record_schema, &command->record, record);
    if (record->end_ms)
        return;
    set_state(command, COMMAND_RUNNING);
    command->handlers->started(command->owner);
}

static void finish(struct client_command *command)
{
    set_state(command, COMMAND_FINISHED);
    command->handlers->finished(command->owner);
}

void client_command_receive(struct client_command *command, const struct message *message)
{
    if (command->state >= COMMAND_FINISHED)
        return;
    if (message->type == TELL_OUTPUT) {
        command->handlers->output(command->owner, &message->output);
    } else if (message->type == TELL_PLACED) {
        take_placed(command, &message->placed);
    } else if (message->type == TELL_STARTED) {
        command->step = message->started;
    } else if (message->type == TELL_RECORD) {
        take_record(command, &message->record);
    } else if (message->type == TELL_TRYING_AGAIN) {
        set_state(command, COMMAND_WAITING);
        command->is_further_try = true;
        command->handlers->tries_again(command->owner);
    } else if (message->type == TELL_FINISHED) {
        command->result = message->result;
        finish(command);
    }
}

void client_command_abandon(struct client_command *command)
{
    command->connection = NULL;
    client_command_withdraw(command);
    if (command->state < COMMAND_FINISHED)
        finish(command);
}

void client_command_credit(struct client_command *command, size_t bytes)
{
    command->uncredited += bytes;
    if (command->uncredited < WRITTEN_BATCH)
        return;
    client_command_send(
        command, &(struct message){CLIENT_WRITTEN, .count = {(uint32_t)command->uncredited}});
    command->uncredited = 0;
}

void client_command_signal(const struct client_command *command, const struct client_signal *signal)
{
    client_command_send(command, &(struct message){CLIENT_SIGNAL, .client_signal = *signal});
    /* At the job's end, Slurm signals the scripts itself. */
    if (signal->ends_step && !signal->from_slurm)
        scripts_signal(command->scripts, signal->number);
}

bool client_command_has_started(const struct client_command *command)
{
    return command->record.backend != NULL;
}

bool client_command_settle_record(struct client_command *command)
{
    struct step_record *record = &command->record;
    const bool has_started = client_command_has_started(command);
    if (!command->own_failure || !record->end_ms || (has_started && record->result != RESULT_OK))
        return false;
    record->result = RESULT_FAILED;
    record->status = STATUS_FAILED;
    free(record->failure);
    record->failure = xstrdup(command->own_failure);
    return has_started;
}

void client_command_free(struct client_command *command)
{
    scripts_destroy(command->scripts);
    schema_free(&step_record_schema, &command->record);
    free(command->own_failure);
}
