#include "launcher/records/step_record.h"

#include "launcher/records/file.h"

const char *step_result_name(enum step_result result)
{
    static const char *const names[STEP_RESULT_COUNT] = {[RESULT_OK] = "ok",
                                                         [RESULT_FAILED] = "failed",
                                                         [RESULT_TIMEOUT] = "timeout",
                                                         [RESULT_CANCELLED] = "cancelled",
                                                         [RESULT_INTERRUPTED] = "interrupted",
                                                         [RESULT_LOST] = "lost",
                                                         [RESULT_HUNG] = "hung"};
    return names[result];
}

static json_t *count_or_null(uint64_t count)
{
    return count ? json_integer((json_int_t)count) : json_null();
}

static json_t *text_or_null(const char *text)
{
    return text ? json_from_bytes(text) : json_null();
}

static json_t *seconds_of(uint64_t milliseconds)
{
    return json_real((double)milliseconds / 1e3);
}

static json_t *mib_or_null(uint64_t kib)
{
    enum { KIB_A_MIB = 1024 };
    return count_or_null((kib + KIB_A_MIB - 1) / KIB_A_MIB);
}

static void add_cpu_extreme(json_t *json, const char *rank_key, const char *seconds_key,
                            const struct extreme *extreme)
{
    json_object_set_new(json, rank_key, extreme ? json_integer(extreme->where) : json_null());
    json_object_set_new(json, seconds_key,
                        extreme ? seconds_of(extreme->value / 1000) : json_null());
}

void step_record_add_usage(const struct step_record *record, json_t *json)
{
    const struct step_usage *usage = &record->usage;
    json_object_set_new(json, "cpu_seconds", seconds_of(usage->cpu_microseconds / 1000));
    json_object_set_new(json, "max_rss_mib", mib_or_null(usage->max_rss.value));
    json_object_set_new(json, "max_rss_rank",
                        usage->max_rss.value ? json_integer(usage->max_rss.where) : json_null());
    json_object_set_new(json, "max_node_mib", mib_or_null(usage->max_node_kib));

    const bool has_all_ranks = record->tasks > 0 && usage->ranks_done >= record->tasks;
    add_cpu_extreme(json, "min_cpu_rank", "min_cpu_seconds",
                    has_all_ranks ? &usage->min_cpu : NULL);
    add_cpu_extreme(json, "max_cpu_rank", "max_cpu_seconds",
                    has_all_ranks ? &usage->max_cpu : NULL);

    const uint64_t readings = usage->gpu_readings;
    const uint64_t percent = (usage->gpu_percent_sum + readings / 2) / MAX(readings, 1);
    json_object_set_new(json, "gpu_percent",
                        readings ? json_integer((json_int_t)percent) : json_null());
    json_object_set_new(json, "max_gpu_mib", mib_or_null(usage->max_gpu_kib));
    json_object_set_new(json, "notes", json_from_words(&record->notes));
}

static void add_end(json_t *json, const struct step_record *record)
{
    json_object_set_new(json, "end", seconds_of(record->end_ms));
    json_object_set_new(json, "status", json_integer(record->status));
    step_record_add_usage(record, json);
    json_object_set_new(json, "failure", text_or_null(record->failure));
    if (record->failed_node)
        json_object_set_new(json, "failed_node", json_from_bytes(record->failed_node));
    if (record->stacks)
        json_object_set_new(json, "stacks", json_from_bytes(record->stacks));
}

json_t *step_record_to_json(const struct step_record *record, json_t *json)
{
    const uint64_t elapsed = MAX(record->end_ms, record->start_ms) - record->start_ms;
    json_object_set_new(json, "step", count_or_null(record->number));
    json_object_set_new(json, "state",
                        json_string(record->end_ms ? step_result_name(record->result) : "running"));
    json_object_set_new(json, "name", json_from_bytes(record->name));
    json_object_set_new(json, "tasks", count_or_null(record->tasks));
    json_object_set_new(json, "nodes", text_or_null(record->nodes));
    json_object_set_new(json, "seconds", json_integer((json_int_t)(elapsed / 1000)));
    json_object_set_new(json, "inside", count_or_null(record->inside));
    json_object_set_new(json, "waits_for", json_null());
    json_object_set_new(json, "label", json_from_bytes(record->label));
    json_object_set_new(json, "command", json_from_words(&record->command));
    json_object_set_new(json, "job", text_or_null(record->job));
    json_object_set_new(json, "start", seconds_of(record->start_ms));
    json_object_set_new(json, "wait_seconds", seconds_of(record->wait_ms));
    if (record->try_number)
        json_object_set_new(json, "try", json_integer(record->try_number));
    if (record->backend) {
        json_object_set_new(json, "backend", json_string(record->backend));
        json_object_set_new(json, "cpus", json_integer((json_int_t)record->cpus));
        json_object_set_new(json, "gpus", json_integer((json_int_t)record->gpus));
    }
    if (record->end_ms)
        add_end(json, record);
    return json;
}

char *step_record_text(const struct step_record *record)
{
    json_t *json = step_record_to_json(record, record_create());
    char *text = record_text(json);
    json_decref(json);
    return text;
}
