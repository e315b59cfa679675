/* Each attempt is a client command on the list's one connection, and its id is its slot plus one.
 */
#include "launcher/each/attempts.h"

#include "launcher/client/client_command.h"

#include <assert.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_REMARKS = 32 };

struct attempt {
    struct attempts *all;
    struct line *line;
    struct client_command command;
    struct line_output *output;
    struct strings complaints;
};

struct attempts {
    struct ev_loop *loop;
    const struct options *command;
    struct line_files *files;
    struct printer *printer;
    const struct attempt_handlers *handlers;
    void *owner;
    struct hub_connection *connection;
    struct outputs *outputs;
    struct shell_cache shell;

    struct attempt **slots;
    size_t slot_count;
    struct buffer free_ids;
    struct attempt_counts counts;
    size_t delivering;
    size_t unreceipted; /* output that the hub has not been told has arrived */

    bool is_ending;
    struct started_step latest_start;
    struct strings remarks; /* already shown */
    struct error fault;
};

static void add_to_slot(struct attempts *all, struct attempt *attempt)
{
    if (all->free_ids.length == 0) {
        const size_t count = MAX(2 * all->slot_count, 1);
        all->slots = xreallocarray(all->slots, count, sizeof(struct attempt *));
        for (uint32_t id = (uint32_t)count; id > all->slot_count; id--) {
            all->slots[id - 1] = NULL;
            buffer_append(&all->free_ids, &id, sizeof id);
        }
        all->slot_count = count;
    }
    all->free_ids.length -= sizeof attempt->command.id;
    memcpy(&attempt->command.id, all->free_ids.data + all->free_ids.length,
           sizeof attempt->command.id);
    all->slots[attempt->command.id - 1] = attempt;
    all->counts.all++;
}

static void remove_from_slot(const struct attempt *attempt)
{
    struct attempts *all = attempt->all;
    all->slots[attempt->command.id - 1] = NULL;
    buffer_append(&all->free_ids, &attempt->command.id, sizeof attempt->command.id);
    all->counts.all--;
}

static enum output_mode output_mode_of(const struct attempts *all, const struct line *line)
{
    if (all->command->label)
        return OUTPUT_LABELLED;
    return line->shared->options->unbuffered ? OUTPUT_STREAMED : OUTPUT_WHOLE;
}

static bool is_new_remark(struct attempts *all, const char *text)
{
    for (size_t i = 0; i < all->remarks.count; i++)
        if (strcmp(all->remarks.items[i], text) == 0)
            return false;
    if (all->remarks.count == MAX_REMARKS)
        return false;
    strings_add(&all->remarks, text);
    return true;
}

/* What went wrong follows the line's output. A remark would be the same for a million lines. */
static void take_note(struct attempt *attempt, const struct note *note)
{
    struct attempts *all = attempt->all;
    if (note->kind == NOTE_ERROR)
        strings_add(&attempt->complaints, note->text);
    else if (note->kind != NOTE_REMARK || is_new_remark(all, note->text))
        printer_note(all->printer, note->kind, "line %" PRIu64 ": %s", attempt->line->number,
                     note->text);
}

static void fail_attempt(struct attempt *attempt, const char *text)
{
    strings_add(&attempt->complaints, text);
    client_command_fail(&attempt->command, text);
}

static bool may_proceed(struct attempt *attempt, const struct placed_step *placed)
{
    struct attempts *all = attempt->all;
    if (attempts_fault(all) || !all->handlers->may_start(all->owner, attempt->line))
        return false;
    struct error error;
    const enum files_result result =
        line_files_open(all->files, attempt->line, placed, attempt->output, &error);
    if (result == LISTS_FILE_FAILED)
        all->fault = error;
    else if (result == LINES_FILE_FAILED)
        fail_attempt(attempt, error.text);
    return result == FILES_ARE_OPEN;
}

static void on_placed(void *owner, const struct placed_step *placed)
{
    struct attempt *attempt = owner;
    if (!may_proceed(attempt, placed)) {
        client_command_withdraw(&attempt->command);
        return;
    }
    struct strings argv = {0};
    if (attempt->command.scripts)
        line_argv(attempt->line, &attempt->all->shell, &argv);
    client_command_proceed(&attempt->command, &argv);
    strings_free(&argv);
}

static void on_started(void *owner)
{
    const struct attempt *attempt = owner;
    struct attempts *all = attempt->all;
    all->latest_start = attempt->command.step;
    all->counts.running++;
    all->counts.cpus += attempt->command.record.cpus;
    all->handlers->started(all->owner, attempt->line, &attempt->command.record);
}

static void on_output(void *owner, const struct output_chunk *chunk)
{
    const struct attempt *attempt = owner;
    struct attempts *all = attempt->all;
    all->unreceipted += chunk->data.length;
    if (all->unreceipted >= WRITTEN_BATCH) {
        hub_connection_send(
            all->connection,
            &(struct message){CLIENT_RECEIVED, .count = {(uint32_t)all->unreceipted}});
        all->unreceipted = 0;
    }
    line_output_add(attempt->output, chunk);
}

static void on_finished(void *owner)
{
    struct attempt *attempt = owner;
    struct attempts *all = attempt->all;
    if (client_command_has_started(&attempt->command)) {
        all->counts.running--;
        all->counts.cpus -= attempt->command.record.cpus;
    }
    client_command_run_epilog(&attempt->command);
    /* At once, so that a failure has been counted when the next line asks to start. */
    attempts_advance(all);
}

static void on_over(void *owner)
{
    const struct attempt *attempt = owner;
    attempt->all->delivering++;
    line_output_end(attempt->output);
}

void attempts_submit(struct attempts *all, struct line *line, bool needs_permission)
{
    static const struct client_command_handlers handlers = {on_placed,   on_started, on_output,
                                                            on_finished, on_over,    NULL};
    struct attempt *attempt = xcalloc(1, sizeof *attempt);
    *attempt =
        (struct attempt){.all = all,
                         .line = line,
                         .command = {.loop = all->loop,
                                     .printer = all->printer,
                                     .options = line->shared->options,
                                     .connection = all->connection,
                                     .handlers = &handlers,
                                     .owner = attempt},
                         .output = line_output_create(all->outputs, output_mode_of(all, line),
                                                      line->number, attempt)};
    add_to_slot(all, attempt);
    const struct strings *notes = &line->shared->options->notes;
    for (size_t i = 0; i < notes->count; i++)
        take_note(attempt, &(struct note){NOTE_REMARK, notes->items[i]});

    struct message run = {CLIENT_RUN, .submission = line_submission(line, &all->shell)};
    run.submission.policy.confirm =
        line_files_plan(all->files, line, &run.submission) || needs_permission;
    client_command_send(&attempt->command, &run);
    line_submission_free(line, &run.submission);
    line->shared->was_submitted = true;
}

void attempts_receive(struct attempts *all, uint32_t id, const struct message *message)
{
    struct attempt *attempt = id <= all->slot_count ? all->slots[id - 1] : NULL;
    if (attempt && message->type == TELL_NOTE)
        take_note(attempt, &message->note);
    else if (attempt)
        client_command_receive(&attempt->command, message);
}

static void on_credited(void *owner, size_t bytes)
{
    struct attempt *attempt = owner;
    client_command_credit(&attempt->command, bytes);
}

static enum outcome_kind kind_of(const struct client_command *command)
{
    if (client_command_has_started(command))
        return command->record.end_ms ? OUTCOME_RAN : OUTCOME_ABANDONED;
    if (!command->record.end_ms)
        return command->is_withdrawn ? OUTCOME_WITHDRAWN : OUTCOME_ABANDONED;
    return command->is_withdrawn && !command->own_failure ? OUTCOME_WITHDRAWN : OUTCOME_REFUSED;
}

static void on_delivered(void *owner, const char *loss)
{
    struct attempt *attempt = owner;
    struct attempts *all = attempt->all;
    struct client_command *command = &attempt->command;
    char *state_folder = attempt->line->shared->submission.state_folder;
    if (loss)
        fail_attempt(attempt, loss);
    else if (command->own_failure && attempt->complaints.count == 0)
        strings_add(&attempt->complaints, command->own_failure);
    if (client_command_settle_record(command) && state_folder && all->connection)
        hub_connection_send(
            all->connection,
            &(struct message){CLIENT_AMEND, .amendment = {state_folder, command->record}});
    remove_from_slot(attempt);
    all->delivering--;

    char *error_tail = line_output_error_tail(attempt->output);
    all->handlers->ended(
        all->owner, attempt->line,
        &(struct outcome){kind_of(command), &command->record, &attempt->complaints, error_tail});
    free(error_tail);
    line_output_destroy(attempt->output);
    client_command_free(command);
    strings_free(&attempt->complaints);
    free(attempt);
}

void attempts_advance(struct attempts *all)
{
    if (all->is_ending && all->delivering == all->counts.all)
        printer_note_tasks_ended(all->printer);
    outputs_advance(all->outputs);
}

void attempts_withdraw_waiting(struct attempts *all)
{
    for (size_t i = 0; i < all->slot_count; i++)
        if (all->slots[i])
            client_command_withdraw(&all->slots[i]->command);
}

void attempts_signal(struct attempts *all, const struct client_signal *signal)
{
    if (signal->ends_step) {
        all->is_ending = true;
        attempts_withdraw_waiting(all);
        outputs_stop_pausing(all->outputs);
    }
    for (size_t i = 0; i < all->slot_count; i++)
        if (all->slots[i])
            client_command_signal(&all->slots[i]->command, signal);
}

void attempts_set_connection(struct attempts *all, struct hub_connection *connection)
{
    all->connection = connection;
    all->unreceipted = 0;
    for (size_t i = 0; i < all->slot_count; i++)
        if (all->slots[i])
            all->slots[i]->command.connection = NULL;
    for (size_t i = 0; i < all->slot_count; i++)
        if (all->slots[i])
            client_command_abandon(&all->slots[i]->command);
}

struct attempt_counts attempts_count(const struct attempts *all)
{
    return all->counts;
}

const struct started_step *attempts_latest_start(const struct attempts *all)
{
    return &all->latest_start;
}

const struct error *attempts_fault(const struct attempts *all)
{
    return *all->fault.text ? &all->fault : NULL;
}

struct attempts *attempts_create(struct ev_loop *loop, const struct options *command,
                                 struct line_files *files, struct printer *printer,
                                 const struct attempt_handlers *handlers, void *owner)
{
    static const struct output_handlers output_handlers = {on_credited, on_delivered};
    struct attempts *all = xcalloc(1, sizeof *all);
    *all = (struct attempts){.command = command,
                             .loop = loop,
                             .files = files,
                             .printer = printer,
                             .handlers = handlers,
                             .owner = owner,
                             .outputs = outputs_create(printer, &output_handlers)};
    return all;
}

void attempts_destroy(struct attempts *all)
{
    if (!all)
        return;
    assert(all->counts.all == 0);
    outputs_destroy(all->outputs);
    shell_cache_free(&all->shell);
    strings_free(&all->remarks);
    buffer_free(&all->free_ids);
    free(all->slots);
    free(all);
}
