#include "wire/proto/usage_messages.h"

#include "common/limits.h"

static const struct field extreme_fields[] = {
    {FIELD(extreme, value)},
    {FIELD(extreme, where), .bound = MAX_TASKS},
};
static const struct schema extreme_schema = {SCHEMA(extreme)};

static const struct field crowding_fields[] = {
    {STRUCT(crowding, ranks, spans_schema)}, {FIELD(crowding, least_threads)},
    {FIELD(crowding, most_threads)},         {FIELD(crowding, cpus)},
    {FIELD(crowding, planned_cpus)},         {FIELD(crowding, has_processes)},
};
static const struct schema crowding_schema = {SCHEMA(crowding)};

static const struct field idleness_fields[] = {
    {FIELD(idleness, node_count)},
    {FIELD(idleness, cores)},
    {FIELD(idleness, busy_millicores)},
    {FIELD(idleness, gpu_count)},
    {FIELD(idleness, idle_gpu_count)},
    {STRUCT(idleness, idle_gpus, spans_schema)},
    {STRUCT(idleness, busy_gpus, spans_schema)},
    {STRUCT(idleness, agents, spans_schema)},
};
static const struct schema idleness_schema = {SCHEMA(idleness)};

static const struct field step_usage_fields[] = {
    {FIELD(step_usage, cpu_microseconds)},
    {FIELD(step_usage, gpu_readings)},
    {FIELD(step_usage, gpu_percent_sum)},
    {STRUCT(step_usage, max_rss, extreme_schema)},
    {FIELD(step_usage, max_node_kib)},
    {STRUCT(step_usage, max_of_job, extreme_schema)},
    {FIELD(step_usage, max_gpu_kib)},
    {FIELD(step_usage, ranks_done)},
    {STRUCT(step_usage, min_cpu, extreme_schema)},
    {STRUCT(step_usage, max_cpu, extreme_schema)},
    {STRUCT(step_usage, crowding, crowding_schema)},
    {STRUCT(step_usage, idleness, idleness_schema)},
};
const struct schema step_usage_schema = {SCHEMA(step_usage)};

void step_usage_free(struct step_usage *usage)
{
    schema_free(&step_usage_schema, usage);
}

void extreme_raise(struct extreme *most, struct extreme other)
{
    if (other.value > most->value || (other.value == most->value && other.where < most->where))
        *most = other;
}

static void add_done_ranks(struct step_usage *total, const struct step_usage *more)
{
    if (more->ranks_done == 0)
        return;
    if (total->ranks_done == 0) {
        total->min_cpu = more->min_cpu;
        total->max_cpu = more->max_cpu;
    }
    total->ranks_done += more->ranks_done;
    extreme_raise(&total->max_cpu, more->max_cpu);
    const struct extreme least = total->min_cpu, other = more->min_cpu;
    if (other.value < least.value || (other.value == least.value && other.where < least.where))
        total->min_cpu = other;
}

static void add_crowding(struct crowding *total, const struct crowding *more)
{
    if (more->ranks.count == 0)
        return;
    if (total->ranks.count == 0 || more->least_threads < total->least_threads)
        total->least_threads = more->least_threads;
    if (more->most_threads > total->most_threads) {
        total->most_threads = more->most_threads;
        total->cpus = more->cpus;
        total->planned_cpus = more->planned_cpus;
        total->has_processes = more->has_processes;
    }
    spans_add_all(&total->ranks, &more->ranks);
}

void idleness_add_gpu(struct idleness *idleness, uint32_t agent, uint32_t gpu, bool is_idle)
{
    idleness->gpu_count++;
    idleness->idle_gpu_count += is_idle;
    spans_add(is_idle ? &idleness->idle_gpus : &idleness->busy_gpus, gpu, gpu);
    if (is_idle)
        spans_add(&idleness->agents, agent, agent);
}

static void add_idleness(struct idleness *total, const struct idleness *more)
{
    total->node_count += more->node_count;
    total->cores += more->cores;
    total->busy_millicores += more->busy_millicores;
    total->gpu_count += more->gpu_count;
    total->idle_gpu_count += more->idle_gpu_count;
    spans_add_all(&total->idle_gpus, &more->idle_gpus);
    spans_add_all(&total->busy_gpus, &more->busy_gpus);
    spans_add_all(&total->agents, &more->agents);
}

void step_usage_add(struct step_usage *total, const struct step_usage *more)
{
    total->cpu_microseconds += more->cpu_microseconds;
    total->gpu_readings += more->gpu_readings;
    total->gpu_percent_sum += more->gpu_percent_sum;
    extreme_raise(&total->max_rss, more->max_rss);
    total->max_node_kib = MAX(total->max_node_kib, more->max_node_kib);
    extreme_raise(&total->max_of_job, more->max_of_job);
    total->max_gpu_kib = MAX(total->max_gpu_kib, more->max_gpu_kib);
    add_done_ranks(total, more);
    add_crowding(&total->crowding, &more->crowding);
    add_idleness(&total->idleness, &more->idleness);
}
