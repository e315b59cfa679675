#include "launcher/control.h"

#include "common/memory.h"

#include <stdlib.h>

void job_pack(struct buffer *buffer, const struct job *job)
{
    const struct hub_options *options = &job->options;
    pack_u32(buffer, options->bootstrap);
    pack_text(buffer, options->hosts);
    pack_u32(buffer, options->linger);
    pack_u32(buffer, options->tree_width);
    pack_u32(buffer, options->first_port);
    pack_u32(buffer, options->last_port);
    pack_u32(buffer, options->start_timeout);
    pack_u32(buffer, options->node_timeout);
    pack_text(buffer, job->id);
    pack_text(buffer, job->socket_name);
}

void job_unpack(struct reader *reader, struct job *job)
{
    struct hub_options *options = &job->options;
    options->bootstrap = (enum bootstrap_method)unpack_below(reader, BOOTSTRAP_LOCAL + 1);
    options->hosts = xstrdup(unpack_text(reader));
    options->linger = unpack_u32(reader);
    options->tree_width = unpack_u32(reader);
    options->first_port = unpack_u32(reader);
    options->last_port = unpack_u32(reader);
    options->start_timeout = unpack_u32(reader);
    options->node_timeout = unpack_u32(reader);
    job->id = unpack_copy(reader);
    job->socket_name = xstrdup(unpack_text(reader));
}

void job_free(struct job *job)
{
    free(job->options.hosts);
    free(job->id);
    free(job->socket_name);
    *job = (struct job){0};
}

void requests_pack(struct buffer *buffer, struct request *const requests[], size_t count)
{
    for (size_t part = 0; part < count; part++) {
        const size_t setting_count = request_setting_count(requests[part]);
        pack_u32(buffer, (uint32_t)setting_count);
        for (size_t i = 0; i < setting_count; i++) {
            const struct setting *setting = request_setting(requests[part], i);
            pack_u32(buffer, setting->key);
            pack_text(buffer, setting->value);
            pack_u32(buffer, setting->origin.source);
            pack_text(buffer, setting->origin.name);
        }
    }
}

static bool request_unpack(struct reader *reader, struct request *request, struct error *error)
{
    for (size_t left = unpack_count(reader); left > 0; left--) {
        struct setting setting = {.key = (enum setting_key)unpack_below(reader, SETTING_KEY_COUNT)};
        setting.value = unpack_text(reader);
        setting.origin.source = (enum source)unpack_below(reader, FROM_COMMAND_LINE + 1);
        setting.origin.name = unpack_text(reader);
        if (!request_add(request, &setting, error))
            return false;
    }
    return true;
}

void submission_pack(struct buffer *buffer, const struct submission *submission)
{
    const struct policy *policy = &submission->policy;
    pack_u32(buffer, policy->bad_exit);
    pack_u32(buffer, policy->kill_wait);
    pack_u32(buffer, policy->time_limit);
    pack_u32(buffer, policy->wait);
    pack_u32(buffer, policy->immediate);
    pack_u32(buffer, policy->immediate_wait);
    pack_u32(buffer, policy->explain);
    pack_u32(buffer, policy->confirm);
    pack_u64(buffer, submission->outer_step);
    launch_pack(buffer, &submission->launch);
    requests_pack(buffer, submission->requests, submission->launch.program_count);
}

bool submission_unpack(struct reader *reader, struct submission *submission, struct error *error)
{
    struct policy *policy = &submission->policy;
    policy->bad_exit = (enum bad_exit)unpack_below(reader, BAD_EXIT_IGNORED + 1);
    policy->kill_wait = unpack_u32(reader);
    policy->time_limit = unpack_u32(reader);
    policy->wait = unpack_u32(reader);
    policy->immediate = unpack_u32(reader);
    policy->immediate_wait = unpack_u32(reader);
    policy->explain = unpack_u32(reader);
    policy->confirm = unpack_u32(reader);
    submission->outer_step = unpack_u64(reader);
    launch_unpack(reader, &submission->launch);
    submission->requests = xcalloc(submission->launch.program_count, sizeof(struct request *));
    for (size_t i = 0; i < submission->launch.program_count && !reader->failed; i++) {
        submission->requests[i] = request_create();
        if (!request_unpack(reader, submission->requests[i], error))
            return false;
    }
    return !reader->failed || fail(error, "the hub got a malformed request");
}

void submission_free(struct submission *submission)
{
    for (size_t i = 0; submission->requests && i < submission->launch.program_count; i++)
        request_destroy(submission->requests[i]);
    free(submission->requests);
    launch_free(&submission->launch);
    *submission = (struct submission){0};
}
