/* Each attempt is a command on the list's one connection, and its id is its slot plus one.
 *
 * The hub starts a line by itself as soon as there is room. Only if the client has something to do
 * first (files, a prolog, or a decision) does it send TELL_PLACED and wait. A line that is taken
 * back may have started meanwhile, so only its end says what became of it. */
#include "launcher/each/attempts.h"

#include "common/memory.h"
#include "launcher/client/scripts.h"
#include "launcher/each/output.h"
#include "launcher/records/file.h"

#include <assert.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_REMARKS = 32 };

enum attempt_state {
    ATTEMPT_WAITING,
    ATTEMPT_IN_PROLOG,
    ATTEMPT_RUNNING,
    ATTEMPT_IN_EPILOG, /* from here on, the hub has forgotten it */
    ATTEMPT_DELIVERING,
};

struct attempt {
    struct attempts *all;
    uint32_t id;
    enum attempt_state state;
    struct line *line;
    struct line_output *output;
    struct scripts *scripts;
    bool is_withdrawn;

    char *nodes; /* NULL until it starts */
    uint64_t cpus;
    json_t *end_record;
    char *own_failure; /* one that the hub knows nothing of */
    struct strings complaints;
};

struct attempts {
    const struct options *command;
    struct printer *printer;
    const struct attempt_handlers *handlers;
    void *owner;
    struct connection *connection;
    struct outputs *outputs;
    struct shell_cache shell;

    struct attempt **slots;
    size_t slot_count;
    struct buffer free_ids;
    struct attempt_counts counts;
    size_t delivering;

    bool continues, is_ending, shared_file_is_open[STREAM_COUNT];
    struct started_step latest_start;
    struct strings remarks; /* already shown */
    struct error fault;
};

static void send_to_hub(const struct attempt *attempt, const struct message *message)
{
    if (attempt->all->connection && attempt->state <= ATTEMPT_RUNNING)
        connection_send_for(attempt->all->connection, attempt->id, message);
}

static void withdraw(struct attempt *attempt)
{
    if (attempt->state >= ATTEMPT_RUNNING || attempt->is_withdrawn)
        return;
    attempt->is_withdrawn = true;
    send_to_hub(attempt, &(struct message){.type = CLIENT_WITHDRAW});
}

static void note_own_failure(struct attempt *attempt, const char *text)
{
    strings_add(&attempt->complaints, text);
    if (!attempt->own_failure)
        attempt->own_failure = xstrdup(text);
}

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
    all->free_ids.length -= sizeof attempt->id;
    memcpy(&attempt->id, all->free_ids.data + all->free_ids.length, sizeof attempt->id);
    all->slots[attempt->id - 1] = attempt;
    all->counts.all++;
}

static void remove_from_slot(const struct attempt *attempt)
{
    struct attempts *all = attempt->all;
    all->slots[attempt->id - 1] = NULL;
    buffer_append(&all->free_ids, &attempt->id, sizeof attempt->id);
    all->counts.all--;
}

/* A file that the command names, and whose name is the same for each line. */
static bool is_shared_file(const struct attempts *all, const char *pattern)
{
    const struct options *command = all->command;
    const bool is_commands = (command->output && strcmp(pattern, command->output) == 0) ||
                             (command->error && strcmp(pattern, command->error) == 0);
    const bool has_lines_name =
        strstr(pattern, "%x") && command->job_name && has_placeholder(command->job_name);
    return is_commands && !has_placeholder(pattern) && !has_lines_name &&
           !client_file_is_per_step(pattern);
}

static bool has_file_to_open(const struct attempts *all, const struct line *line,
                             enum stream stream)
{
    const char *pattern = line->shared->files.output[stream];
    return pattern && !(all->shared_file_is_open[stream] && is_shared_file(all, pattern));
}

static enum output_mode output_mode_of(const struct attempts *all, const struct line *line)
{
    if (all->command->label)
        return OUTPUT_LABELLED;
    return line->shared->options->unbuffered ? OUTPUT_STREAMED : OUTPUT_WHOLE;
}

/* The hub names the step, where the list will name the line. */
static const char *without_step(const char *complaint)
{
    const char *end = starts_with(complaint, "step ") ? strstr(complaint, "): ") : NULL;
    return end ? end + strlen("): ") : complaint;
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
        strings_add(&attempt->complaints, without_step(note->text));
    else if (note->kind != NOTE_REMARK || is_new_remark(all, note->text))
        printer_note(all->printer, note->kind, "line %" PRIu64 ": %s", attempt->line->number,
                     note->text);
}

void attempts_submit(struct attempts *all, struct line *line, const char *avoided,
                     bool needs_permission)
{
    struct attempt *attempt = xcalloc(1, sizeof *attempt);
    attempt->all = all;
    attempt->line = line;
    attempt->output =
        line_output_create(all->outputs, output_mode_of(all, line), line->number, attempt);
    add_to_slot(all, attempt);
    const struct strings *notes = &line->shared->options->notes;
    for (size_t i = 0; i < notes->count; i++)
        take_note(attempt, &(struct note){NOTE_REMARK, notes->items[i]});

    struct message run = {CLIENT_RUN, .submission = line_submission(line, &all->shell, avoided)};
    run.submission.policy.confirm = needs_permission ||
                                    has_file_to_open(all, line, STREAM_OUTPUT) ||
                                    has_file_to_open(all, line, STREAM_ERROR);
    send_to_hub(attempt, &run);
    line_submission_free(&run.submission);
    line->shared->was_submitted = true;
}

/* The line goes in last, so that no '%' of its own is taken for a pattern. */
static char *path_for(const struct line *line, const char *pattern, uint64_t step)
{
    char *expanded = client_file_path(pattern, &line->shared->submission.launch, step);
    char *path = line_substitute(line, expanded);
    free(expanded);
    return path;
}

static bool open_shared_file(struct attempts *all, enum stream stream, const char *path,
                             bool append)
{
    const int fd = client_file_open_output(path, append || all->continues, &all->fault);
    if (fd < 0 && errno == ENXIO)
        return fail(&all->fault, "%s is a FIFO with no reader; start that first", path);
    if (fd < 0)
        return false;
    printer_redirect(all->printer, stream, fd, path);
    all->shared_file_is_open[stream] = true;
    return true;
}

static bool open_files(struct attempt *attempt, const struct placed_step *placed)
{
    struct attempts *all = attempt->all;
    bool opened = true;
    for (enum stream stream = 0; opened && stream < STREAM_COUNT; stream++) {
        if (!has_file_to_open(all, attempt->line, stream))
            continue;
        const char *pattern = attempt->line->shared->files.output[stream];
        char *path = path_for(attempt->line, pattern, placed->number);
        struct error error;
        if (is_shared_file(all, pattern)) {
            opened = open_shared_file(all, stream, path, placed->append);
        } else if (!line_output_redirect(attempt->output, stream, path, placed->append, &error)) {
            note_own_failure(attempt, error.text);
            opened = false;
        }
        free(path);
    }
    return opened;
}

static void follow_prolog(struct attempt *attempt, enum script_state prolog)
{
    attempt->state = prolog == SCRIPT_RUNNING ? ATTEMPT_IN_PROLOG : ATTEMPT_WAITING;
    if (prolog == SCRIPT_FAILED && !attempt->is_withdrawn) {
        note_own_failure(attempt, "its prolog failed");
        withdraw(attempt);
    } else if (prolog == SCRIPT_SUCCEEDED && !attempt->is_withdrawn) {
        send_to_hub(attempt, &(struct message){.type = CLIENT_PROCEED});
    }
}

static void take_placed(struct attempt *attempt, const struct placed_step *placed)
{
    struct attempts *all = attempt->all;
    const struct line *line = attempt->line;
    if (attempt->is_withdrawn || attempts_fault(all) ||
        !all->handlers->may_start(all->owner, line) || !open_files(attempt, placed)) {
        withdraw(attempt);
        return;
    }
    struct strings argv = {0};
    line_argv(line, &all->shell, &argv);
    attempt->scripts = scripts_create(placed, line->shared->options, &argv, all->printer);
    strings_free(&argv);
    follow_prolog(attempt, scripts_start(attempt->scripts, SCRIPT_PROLOG));
}

static void take_record(struct attempt *attempt, const char *text)
{
    struct attempts *all = attempt->all;
    json_t *record = json_loads(text, 0, NULL);
    const char *nodes = json_string_value(json_object_get(record, "nodes"));
    if (json_object_get(record, "end")) {
        json_decref(attempt->end_record);
        attempt->end_record = json_incref(record);
    } else if (nodes && !attempt->nodes) {
        attempt->state = ATTEMPT_RUNNING;
        attempt->nodes = xstrdup(nodes);
        attempt->cpus = (uint64_t)json_integer_value(json_object_get(record, "cpus"));
        all->counts.running++;
        all->counts.cpus += attempt->cpus;
        all->handlers->started(all->owner, attempt->line, record, nodes);
    }
    json_decref(record);
}

static void follow_epilog(struct attempt *attempt, enum script_state epilog)
{
    if (epilog == SCRIPT_RUNNING) {
        attempt->state = ATTEMPT_IN_EPILOG;
        return;
    }
    struct attempts *all = attempt->all;
    attempt->state = ATTEMPT_DELIVERING;
    all->delivering++;
    line_output_end(attempt->output);
}

static void take_finished(struct attempt *attempt)
{
    struct attempts *all = attempt->all;
    if (attempt->nodes) {
        all->counts.running--;
        all->counts.cpus -= attempt->cpus;
    }
    follow_epilog(attempt, scripts_start(attempt->scripts, SCRIPT_EPILOG));
    /* At once, so that a failure has been counted when the next line asks to start. */
    attempts_advance(all);
}

void attempts_receive(struct attempts *all, uint32_t id, const struct message *message)
{
    struct attempt *attempt = id <= all->slot_count ? all->slots[id - 1] : NULL;
    if (!attempt || attempt->state > ATTEMPT_RUNNING)
        return;
    if (message->type == TELL_OUTPUT)
        line_output_add(attempt->output, &message->output);
    else if (message->type == TELL_RECORD)
        take_record(attempt, message->text.text);
    else if (message->type == TELL_NOTE)
        take_note(attempt, &message->note);
    else if (message->type == TELL_PLACED)
        take_placed(attempt, &message->placed);
    else if (message->type == TELL_STARTED)
        all->latest_start = message->started;
    else if (message->type == TELL_FINISHED)
        take_finished(attempt);
}

static void on_credited(void *owner, size_t bytes)
{
    send_to_hub(owner, &(struct message){CLIENT_WRITTEN, .count = {(uint32_t)bytes}});
}

static enum outcome_kind kind_of(const struct attempt *attempt)
{
    static const char *const states[] = {[OUTCOME_OK] = "ok",
                                         [OUTCOME_FAILED] = "failed",
                                         [OUTCOME_TIMED_OUT] = "timeout",
                                         [OUTCOME_CANCELLED] = "cancelled",
                                         [OUTCOME_INTERRUPTED] = "interrupted",
                                         [OUTCOME_NODE_LOST] = "lost"};
    if (!attempt->end_record)
        return attempt->is_withdrawn && !attempt->nodes ? OUTCOME_WITHDRAWN : OUTCOME_ABANDONED;
    if (!attempt->nodes)
        return attempt->is_withdrawn && !attempt->own_failure ? OUTCOME_WITHDRAWN : OUTCOME_REFUSED;
    const char *state = json_string_value(json_object_get(attempt->end_record, "state"));
    for (size_t kind = 0; state && kind < LENGTH_OF(states); kind++)
        if (strcmp(state, states[kind]) == 0)
            return (enum outcome_kind)kind;
    return OUTCOME_FAILED;
}

static void record_own_failure(const struct attempt *attempt)
{
    json_t *record = attempt->end_record;
    if (!record || (attempt->nodes && kind_of(attempt) != OUTCOME_OK))
        return;
    json_object_set_new(record, "state", json_string("failed"));
    json_object_set_new(record, "status", json_integer(STATUS_FAILED));
    json_object_set_new(record, "failure", json_from_bytes(attempt->own_failure));
}

static void on_delivered(void *owner, const char *loss)
{
    struct attempt *attempt = owner;
    struct attempts *all = attempt->all;
    if (loss)
        note_own_failure(attempt, loss);
    if (attempt->own_failure)
        record_own_failure(attempt);
    remove_from_slot(attempt);
    all->delivering--;

    const json_t *record = attempt->end_record;
    char *error_tail = line_output_error_tail(attempt->output);
    const struct outcome outcome = {.kind = kind_of(attempt),
                                    .record = record,
                                    .nodes = attempt->nodes,
                                    .seconds = json_number_value(json_object_get(record, "end")) -
                                               json_number_value(json_object_get(record, "start")),
                                    .complaints = &attempt->complaints,
                                    .error_tail = error_tail};
    all->handlers->ended(all->owner, attempt->line, &outcome);

    free(error_tail);
    line_output_destroy(attempt->output);
    scripts_destroy(attempt->scripts);
    json_decref(attempt->end_record);
    strings_free(&attempt->complaints);
    free(attempt->nodes);
    free(attempt->own_failure);
    free(attempt);
}

void attempts_advance(struct attempts *all)
{
    if (all->is_ending && all->delivering == all->counts.all)
        printer_note_tasks_ended(all->printer);
    outputs_advance(all->outputs);
}

void attempts_poll_scripts(struct attempts *all)
{
    for (size_t i = 0; i < all->slot_count; i++) {
        struct attempt *attempt = all->slots[i];
        if (attempt && attempt->state == ATTEMPT_IN_PROLOG)
            follow_prolog(attempt, scripts_poll(attempt->scripts));
        else if (attempt && attempt->state == ATTEMPT_IN_EPILOG)
            follow_epilog(attempt, scripts_poll(attempt->scripts));
    }
}

void attempts_withdraw_waiting(struct attempts *all)
{
    for (size_t i = 0; i < all->slot_count; i++)
        if (all->slots[i])
            withdraw(all->slots[i]);
}

void attempts_signal(struct attempts *all, const struct client_signal *signal)
{
    if (signal->ends_step) {
        all->is_ending = true;
        attempts_withdraw_waiting(all);
        outputs_stop_pausing(all->outputs);
    }
    for (size_t i = 0; i < all->slot_count; i++) {
        const struct attempt *attempt = all->slots[i];
        if (!attempt)
            continue;
        send_to_hub(attempt, &(struct message){CLIENT_SIGNAL, .client_signal = *signal});
        if (signal->ends_step && !signal->from_slurm)
            scripts_signal(attempt->scripts, signal->number);
    }
}

void attempts_set_connection(struct attempts *all, struct connection *connection)
{
    all->connection = connection;
    for (size_t i = 0; !connection && i < all->slot_count; i++) {
        struct attempt *attempt = all->slots[i];
        if (!attempt || attempt->state > ATTEMPT_RUNNING)
            continue;
        withdraw(attempt);
        take_finished(attempt);
    }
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

struct attempts *attempts_create(const struct options *command, bool continues,
                                 struct printer *printer, const struct attempt_handlers *handlers,
                                 void *owner)
{
    static const struct output_handlers output_handlers = {on_credited, on_delivered};
    struct attempts *all = xcalloc(1, sizeof *all);
    *all = (struct attempts){.command = command,
                             .continues = continues,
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
