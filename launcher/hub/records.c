#include "launcher/hub/records.h"

#include "common/process.h"
#include "launcher/hub/backend/backend.h"
#include "launcher/hub/listing.h"
#include "launcher/records/file.h"
#include "launcher/records/record_writer.h"
#include "launcher/records/state.h"
#include "launcher/records/step_record.h"

#include <stdlib.h>
#include <time.h>

enum { RECENT_COUNT = 32 };

struct records {
    struct hub *hub;
    struct record_writer *writer;
    char *recent[RECENT_COUNT]; /* a ring */
    size_t ended_count;
    int worst_status;
    bool is_leaving;
};

struct records *records_create(struct hub *hub)
{
    struct records *records = xcalloc(1, sizeof *records);
    records->hub = hub;
    records->writer = record_writer_create(hub->loop);
    return records;
}

static uint64_t milliseconds_since_1970(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (uint64_t)now.tv_sec * 1000 + (uint64_t)now.tv_nsec / 1000000;
}

static uint64_t milliseconds_since(double moment)
{
    return (uint64_t)(1000 * (monotonic_seconds() - moment));
}

/* Takes the line. */
static void keep(struct records *records, const char *folder, char *line, bool has_ended)
{
    const struct hub *hub = records->hub;
    if (hub->job.id) {
        char *path = state_path(folder, hub->job.id, agents_cluster(hub->agents));
        record_writer_append(records->writer, path, line);
        free(path);
    }
    if (!has_ended) {
        free(line);
        return;
    }
    char **slot = &records->recent[records->ended_count++ % RECENT_COUNT];
    free(*slot);
    *slot = line;
}

static void publish(const struct command *command)
{
    const struct step_record *record = &command->record;
    const char *folder = command->submission.state_folder;
    /* By the missing end, a list knows that it was not the line that failed. */
    if (!command->hub->records->is_leaving || !command->submission.policy.in_list)
        command_tell(command, &(struct message){TELL_RECORD, .record = *record});
    /* A list that stops withdraws its waiting lines by the thousand, and can run them later. */
    const bool was_withdrawn =
        command->submission.policy.in_list && !record->backend && record->result != RESULT_FAILED;
    if (folder && record->number && !was_withdrawn)
        keep(command->hub->records, folder, step_record_text(record), record->end_ms > 0);
}

static void begin_record(struct command *command)
{
    const struct hub *hub = command->hub;
    const struct step *step = command->own_step, *outer = step_outer(step);
    command->record =
        (struct step_record){.number = hub->allocation ? step_number(step) : 0,
                             .inside = outer ? step_number(outer) : 0,
                             .job = hub->job.id ? xstrdup(hub->job.id) : NULL,
                             .name = xstrdup(step->launch.job_name ? step->launch.job_name : ""),
                             .label = xstrdup(command->submission.label),
                             .start_ms = milliseconds_since_1970(),
                             .wait_ms = milliseconds_since(command->submitted)};
    command->launched = monotonic_seconds();
    describe_command_line(&step->launch, &command->record.command);
}

void records_take_start(struct command *command)
{
    const struct step *step = command->own_step;
    struct step_record *record = &command->record;
    begin_record(command);
    record->backend = xstrdup(step->backend->name);
    record->nodes = xstrdup(step->info.node_list);
    record->tasks = (uint32_t)step->plan->task_count;
    record->try_number = step->try_number;
    for (size_t i = 0; i < step->plan->node_count; i++) {
        record->cpus += (uint64_t)hwloc_bitmap_weight(step->nodes[i].layout->step_cpus);
        record->gpus += (uint64_t)hwloc_bitmap_weight(step->nodes[i].layout->step_gpus);
    }
    publish(command);
}

void records_take_usage(const struct step *step, const struct step_usage *more)
{
    struct step_usage *usage = &step->command->record.usage;
    if (step_is_spawned(step)) /* whose ranks have numbers of their own */
        usage->cpu_microseconds += more->cpu_microseconds;
    else
        step_usage_add(usage, more);
}

void records_take_job_ending(struct command *command)
{
    const char *folder = command->submission.state_folder;
    const bool is_news = !command->job_is_ending;
    command->job_is_ending = true;
    if (!folder || !is_news)
        return;
    json_t *json = step_record_to_json(&command->record, record_create());
    step_record_add_usage(&command->record, json);
    keep(command->hub->records, folder, record_text(json), false);
    json_decref(json);
}

/* Slurm's DerivedExitCode is the worst status of the job's steps, and the agents' is one. */
static void pass_status_to_slurm(struct records *records, int status)
{
    if (status <= records->worst_status)
        return;
    records->worst_status = status;
    struct buffer payload = {0};
    message_encode(&(struct message){AGENT_EXIT_WITH, .result.status = (uint32_t)status}, &payload);
    agents_send(records->hub->agents,
                &(struct frame){.type = AGENT_EXIT_WITH, .payload = bytes_of(&payload)});
    buffer_free(&payload);
}

void records_take_end(struct command *command, const struct exit_summary *summary)
{
    struct step_record *record = &command->record;
    if (!record->backend)
        begin_record(command);
    record->end_ms =
        record->start_ms + milliseconds_since(command->launched); /* the clock may be set */
    record->result = summary->result;
    record->status = (uint32_t)summary->status;
    record->failure = summary->first_failure ? xstrdup(summary->first_failure) : NULL;
    record->failed_node = summary->failed_node ? xstrdup(summary->failed_node) : NULL;
    publish(command);
    if (record->backend && !summary->is_followed)
        pass_status_to_slurm(command->hub->records, summary->status);
    schema_free(&step_record_schema, record);
}

void records_amend(struct records *records, const struct record_amendment *amendment)
{
    if (records->hub->state != HUB_READY)
        return;
    json_t *json = step_record_to_json(&amendment->record, record_create());
    json_object_set_new(json, "amends", json_true());
    keep(records, amendment->state_folder, record_text(json), true);
    json_decref(json);
    pass_status_to_slurm(records, (int)amendment->record.status);
}

void records_take_leaving(struct records *records, enum step_result result, const char *reason)
{
    records->is_leaving = true;
    struct command *command;
    TAILQ_FOREACH (command, &records->hub->commands, link) {
        /* Without a reason, the commands that wait go to the next hub. */
        if (!command->own_step || (!command->record.backend && !*reason))
            continue;
        struct exit_summary summary = {
            .status = STATUS_FAILED, .result = result, .first_failure = reason};
        if (result == RESULT_LOST &&
            (command->job_is_ending || records->hub->agents_were_terminated))
            summary.result = RESULT_INTERRUPTED;
        records_take_end(command, &summary);
    }
    record_writer_flush(records->writer);
}

json_t *records_list_recent(const struct records *records)
{
    json_t *list = json_array();
    for (size_t i = 0; i < RECENT_COUNT; i++) {
        const char *line = records->recent[(records->ended_count + i) % RECENT_COUNT];
        if (line)
            json_array_append_new(list, json_loads(line, 0, NULL));
    }
    return list;
}
