#include "wire/proto/submission_messages.h"

static const struct field policy_fields[] = {
    {FIELD(policy, bad_exit), .bound = BAD_EXIT_COUNT},
    {FIELD(policy, no_kill)},
    {FIELD(policy, oom_ends_step)},
    {FIELD(policy, kill_wait)},
    {FIELD(policy, wait)},
    {FIELD(policy, time_limit)},
    {FIELD(policy, hang_timeout)},
    {FIELD(policy, retries)},
    {FIELD(policy, lease)},
    {FIELD(policy, input_rewinds)},
    {FIELD(policy, grants_last_words)},
    {FIELD(policy, errors_are_filed)},
    {FIELD(policy, immediate)},
    {FIELD(policy, immediate_wait)},
    {FIELD(policy, explain)},
    {FIELD(policy, verbose)},
    {FIELD(policy, confirm)},
    {FIELD(policy, has_log)},
    {FIELD(policy, returns_refusal)},
    {FIELD(policy, in_list)},
    {FIELD(policy, line_number)},
    {FIELD(policy, gpu_sharers)},
};
static const struct schema policy_schema = {SCHEMA(policy)};

static const struct field setting_fields[] = {
    {FIELD(setting, key), .bound = SETTING_KEY_COUNT},
    {FIELD(setting, value)},
    {FIELD(setting, origin.source), .bound = FROM_COMMAND_LINE + 1},
    {FIELD(setting, origin.name)},
};
static const struct schema setting_schema = {SCHEMA(setting)};

static const struct field part_settings_fields[] = {
    {STRUCT_LIST(part_settings, settings, count, setting_schema)},
};
static const struct schema part_settings_schema = {SCHEMA(part_settings)};

static bool submission_is_valid(const void *decoded)
{
    const struct submission *submission = decoded;
    return submission->part_count == submission->launch.program_count;
}

static const struct field submission_fields[] = {
    {STRUCT(submission, policy, policy_schema)},
    {FIELD(submission, open_mode), .bound = OPEN_MODE_COUNT},
    {FIELD(submission, label), .required = true},
    {FIELD(submission, state_folder)},
    {FIELD(submission, prolog)},
    {FIELD(submission, epilog)},
    {FIELD(submission, outer_step)},
    {FIELD(submission, client_node)},
    {STRUCT_LIST(submission, parts, part_count, part_settings_schema)},
    {STRUCT(submission, backend, backend_request_schema)},
    {STRUCT(submission, launch, launch_schema)},
};
const struct schema submission_schema = {SCHEMA(submission), .is_valid = submission_is_valid};

void submission_free(struct submission *submission)
{
    schema_free(&submission_schema, submission);
}

struct part_settings part_settings_of(const struct request *request)
{
    struct part_settings part = {.count = request_setting_count(request)};
    part.settings = xcalloc(part.count, sizeof *part.settings);
    for (size_t i = 0; i < part.count; i++)
        part.settings[i] = *request_setting(request, i);
    return part;
}

struct request *part_settings_to_request(const struct part_settings *part, struct error *error)
{
    struct request *request = request_create();
    for (size_t i = 0; i < part->count; i++) {
        if (!request_add(request, &part->settings[i], error)) {
            request_destroy(request);
            return NULL;
        }
    }
    return request;
}
