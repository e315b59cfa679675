#include "launcher/hub/records.h"

#include "launcher/hub/backend/backend.h"
#include "launcher/hub/listing.h"
#include "launcher/records/file.h"
#include "launcher/records/state.h"
#include "launcher/records/writer.h"

#include <stdlib.h>
#include <time.h>

enum { RECENT_COUNT = 32 };

struct records {
    struct hub *hub;
    struct record_writer *writer;
    char *recent[RECENT_COUNT]; /* a ring */
    size_t ended_count;
    int worst_status;
};

/* What a command's tasks have used, those that were spawned too. */
struct command_usage {
    json_t *record; /* as it was at the start */
    double started;
    uint64_t cpu_microseconds;
    uint64_t max_rss_kib;
    uint32_t max_rss_rank;
};

struct records *records_create(struct hub *hub)
{
    struct records *records = xcalloc(1, sizeof *records);
    records->hub = hub;
    records->writer = record_writer_create(hub->loop);
    return records;
}

static double seconds_since_1970(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    const long milliseconds = now.tv_nsec / 1000000;
    return (double)now.tv_sec + (double)milliseconds / 1e3;
}

static size_t count_cpus(const struct plan *plan)
{
    size_t count = 0;
    for (size_t i = 0; i < plan->node_count; i++)
        count += (size_t)hwloc_bitmap_weight(plan->layouts[plan->nodes[i].layout].step_cpus);
    return count;
}

/* Returns the record's line, which the caller frees. */
static char *publish(const struct command *command, const json_t *record)
{
    const struct hub *hub = command->hub;
    const struct submission *submission = &command->submission;
    char *line = record_text(record);
    if (submission->policy.wants_records)
        command_tell(command, &(struct message){TELL_RECORD, .text = {line}});
    if (submission->state_folder && hub->job.id) {
        char *path = state_path(submission->state_folder, hub->job.id, agents_cluster(hub->agents));
        record_writer_append(hub->records->writer, path, line);
        free(path);
    }
    return line;
}

static void begin_record(struct command *command)
{
    const struct hub *hub = command->hub;
    const struct step *step = command->own_step;
    struct command_usage *usage = xcalloc(1, sizeof *usage);
    command->usage = usage;
    usage->started = seconds_since_1970();
    usage->record = record_create();
    describe_step(step, usage->record);
    json_object_set_new(usage->record, "job", hub->job.id ? json_string(hub->job.id) : json_null());
    json_object_set_new(usage->record, "start", json_real(usage->started));
}

void records_take_start(struct command *command)
{
    const struct step *step = command->own_step;
    begin_record(command);
    json_t *record = command->usage->record;
    json_object_set_new(record, "backend", json_string(step->backend->name));
    json_object_set_new(record, "cpus", json_integer((json_int_t)count_cpus(step->plan)));
    free(publish(command, record));
}

void records_take_usage(const struct step *step, uint64_t cpu_microseconds, uint64_t max_rss_kib,
                        uint32_t max_rss_rank)
{
    struct command_usage *usage = step->command->usage;
    usage->cpu_microseconds += cpu_microseconds;
    if (max_rss_kib > usage->max_rss_kib && !step_is_spawned(step)) {
        usage->max_rss_kib = max_rss_kib;
        usage->max_rss_rank = max_rss_rank;
    }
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

static void add_usage(json_t *record, const struct command_usage *usage)
{
    enum { KIB_A_MIB = 1024 };
    const uint64_t cpu_milliseconds = usage->cpu_microseconds / 1000;
    const uint64_t mib = (usage->max_rss_kib + KIB_A_MIB - 1) / KIB_A_MIB;
    json_object_set_new(record, "cpu_seconds", json_real((double)cpu_milliseconds / 1e3));
    json_object_set_new(record, "max_rss_mib", mib ? json_integer((json_int_t)mib) : json_null());
    json_object_set_new(record, "max_rss_rank",
                        mib ? json_integer(usage->max_rss_rank) : json_null());
}

void records_take_end(struct command *command, const struct exit_summary *summary)
{
    struct records *records = command->hub->records;
    if (!command->usage && !command->submission.policy.in_list)
        return;
    /* A list must hear how each line ended, but one that never ran is not the job's to keep. */
    if (!command->usage) {
        begin_record(command);
        free(command->submission.state_folder);
        command->submission.state_folder = NULL;
    }
    struct command_usage *usage = command->usage;
    json_t *record = usage->record;
    const double now = seconds_since_1970();
    json_object_set_new(record, "state", json_string(step_result_name(summary->result)));
    json_object_set_new(record, "seconds", json_integer((json_int_t)(now - usage->started)));
    json_object_set_new(record, "end", json_real(now));
    json_object_set_new(record, "status", json_integer(summary->status));
    add_usage(record, usage);
    json_object_set_new(record, "failure",
                        summary->first_failure ? json_from_bytes(summary->first_failure)
                                               : json_null());

    char *line = publish(command, record);
    if (command->submission.state_folder) {
        char **slot = &records->recent[records->ended_count++ % RECENT_COUNT];
        free(*slot);
        *slot = line;
    } else {
        free(line);
    }
    if (json_object_get(record, "backend"))
        pass_status_to_slurm(records, summary->status);
    json_decref(record);
    free(usage);
    command->usage = NULL;
}

void records_take_leaving(struct records *records, enum step_result result, const char *reason)
{
    struct command *command;
    TAILQ_FOREACH (command, &records->hub->commands, link) {
        /* By the missing record, a list knows that it was not the line that failed. */
        if (command->submission.policy.in_list)
            command->submission.policy.wants_records = false;
        if (command->usage)
            records_take_end(command, &(struct exit_summary){.status = STATUS_FAILED,
                                                             .result = result,
                                                             .first_failure = reason});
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
