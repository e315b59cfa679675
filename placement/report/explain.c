#include "placement/report/explain.h"

#include "common/buffer.h"
#include "common/memory.h"
#include "placement/model/bitmap.h"
#include "placement/report/phrase.h"
#include "placement/request/srun_quirks.h"

#include <string.h>

static const char *label_or(const struct setting_value *value, const char *otherwise)
{
    return value ? value->label : otherwise;
}

/* A figure that may differ from node to node. */
struct figure_range {
    size_t least, most;
};

static void range_add(struct figure_range *range, size_t figure, bool is_first)
{
    range->least = is_first ? figure : MIN(range->least, figure);
    range->most = MAX(range->most, figure);
}

static struct phrase range_of(struct figure_range range, const char *noun)
{
    if (range.least == range.most)
        return counted(range.most, noun);
    return phrase("%zu to %s", range.least, counted(range.most, noun).text);
}

/* Whether the value, or one that says the same, had a part in the plan. */
static bool took_effect(const struct setting_value *value, const struct effective_options *options,
                        const struct task_count *count)
{
    const struct setting_value *kept = options->value[value->key];
    if (value->key == SET_NTASKS)
        return value->number == count->asked;
    const bool is_only_flags = value->binding.flags && !value->binding.method;
    const bool asks_for_no_gpus = options->without_gpus && value->gpus.count && !value->number;
    return is_only_flags || asks_for_no_gpus || value == count->cause ||
           (kept && (strcmp(kept->setting->value, value->setting->value) == 0 ||
                     (value->number && kept->number == value->number)));
}

static void explain_overruled(const struct request *request,
                              const struct effective_options *options,
                              const struct task_count *count, struct strings *sentences)
{
    struct buffer text = {0};
    for (size_t i = 0; i < request_setting_count(request); i++) {
        const struct setting_value *first = request_values(request, i);
        bool counts = took_effect(first, options, count);
        for (const struct setting_value *value = first->next; value; value = value->next)
            counts = counts || took_effect(value, options, count);
        if (!counts && source_of(first) != FROM_DEFAULT)
            buffer_printf(&text, "%s%s", text.length ? ", " : "", first->label);
    }
    if (text.length)
        say(sentences, "Overruled, or of no use here: %s", buffer_text(&text));
    buffer_free(&text);
}

static struct phrase rule_of(const struct node_selection *selection, const struct task_count *count)
{
    const struct effective_options *options = selection->options;
    const unsigned version = selection->state->allocation->site.slurm_version;
    const struct setting_value *size = effective_size(options);
    const struct setting_value *gpus = effective_gpu_count(options);
    const struct phrase of_gpus = phrase("%s (%s)", counted(count->factor, "GPU").text,
                                         gpus ? gpus->setting->origin.name : "all of the job's");
    switch (count->rule) {
    case COUNT_GIVEN:
        return phrase("%s", count->cause->label);
    case COUNT_LISTED_HOSTS:
        return phrase("one for each name in %s", count->cause->label);
    case COUNT_PER_GPU:
        return phrase("%s x %s", count->cause->label, of_gpus.text);
    case COUNT_PER_NODE:
        return phrase("%s x %s", count->cause->label, counted(count->factor, "node").text);
    case COUNT_GPUS_PER_TASK:
        return phrase("%s / %s", of_gpus.text, label_or(options->value[SET_GPUS_PER_TASK], "1"));
    case COUNT_AS_MANY_AS_FIT:
        return phrase("as many as fit with %s", count->cause->label);
    default:
        if (size && quirk_size_gives_no_count(size, version))
            return phrase("one a node, since in Slurm %u.%02u %s gives no count", version / 100,
                          version % 100, size->label);
        return phrase("one a node, since nothing gives a count");
    }
}

static struct phrase meaning_of_cpu(const struct node_selection *selection)
{
    const struct effective_options *options = selection->options;
    size_t counting_cores = 0;
    for (size_t i = 0; i < selection->share_count; i++)
        if (selection->shares[i].capacity->cpus_are_cores)
            counting_cores++;
    if (counting_cores == selection->share_count)
        return phrase("each core counts as a CPU (the nodes' CPUs in slurm.conf)");

    struct phrase meaning = phrase("each hardware thread counts as a CPU");
    if (options->threads_cause)
        meaning = phrase(
            "%s of each core %s (%s)", counted(options->threads_per_core, "thread").text,
            options->threads_per_core == 1 ? "counts" : "count", options->threads_cause->label);
    if (counting_cores > 0)
        return phrase("%s, but each core on %s (their CPUs in slurm.conf)", meaning.text,
                      counted(counting_cores, "node").text);
    return meaning;
}

static void explain_size(const struct node_selection *selection, struct strings *sentences)
{
    const struct effective_options *options = selection->options;
    const struct setting_value *size = effective_size(options);
    const struct phrase cpu = meaning_of_cpu(selection);
    if (size) {
        const char *unit = size->key == SET_CORES_PER_TASK ? "core" : "CPU";
        const char *owner = size->key == SET_CPUS_PER_GPU ? "GPU" : "task";
        say(sentences, "%s for each %s: %s; %s", counted(options->number[size->key], unit).text,
            owner, size->label, cpu.text);
    } else {
        say(sentences, "No size is given, so the step takes %s; %s",
            options->narrowed ? "one CPU for each task" : "all of its nodes' CPUs", cpu.text);
    }
    if (selection->state->allocation->site.one_task_per_core)
        say(sentences,
            "CR_ONE_TASK_PER_CORE (slurm.conf) only sized the job: as in srun, it limits no step");
    if (effective_memory(options))
        say(sentences, "Memory is counted against other steps, but not enforced: %s",
            effective_memory(options)->label);
}

static bool follows_topology(const struct node_selection *selection)
{
    for (size_t i = 1; i < selection->candidate_count; i++)
        if (i != selection->required_count &&
            selection->candidates[i] < selection->candidates[i - 1])
            return selection->options->distribution.nodes != ORDER_ARBITRARY;
    return false;
}

static void explain_nodes(const struct node_selection *selection, struct strings *sentences)
{
    static const char *const manners[] = {[ORDER_DEFAULT] = "in blocks",
                                          [ORDER_BLOCK] = "in blocks",
                                          [ORDER_CYCLIC] = "in turn",
                                          [ORDER_PLANE] = "in planes",
                                          [ORDER_ARBITRARY] = "as listed"};
    static const enum setting_key keys[] = {SET_NODES,     SET_NODELIST,        SET_POOL,
                                            SET_EXCLUDE,   SET_CONSTRAINT,      SET_RELATIVE,
                                            SET_HET_GROUP, SET_NTASKS_PER_NODE, SET_OVERCOMMIT};
    const struct effective_options *options = selection->options;
    struct figure_range tasks = {0};
    for (size_t i = 0; i < selection->share_count; i++)
        range_add(&tasks, selection->shares[i].tasks, i == 0);
    struct buffer causes = {0};
    for (size_t i = 0; i < LENGTH_OF(keys); i++)
        if (options->value[keys[i]] && options->value[keys[i]] != options->node_order_cause)
            buffer_printf(&causes, ", %s", options->value[keys[i]]->label);
    if (follows_topology(selection))
        buffer_printf(&causes, ", the order of Slurm's topology");
    say(sentences, "%s with %s%s, %s: %s%s", counted(selection->share_count, "node").text,
        range_of(tasks, "task").text, selection->share_count > 1 ? " each" : "",
        options->distribution.pack ? "packed" : manners[options->distribution.nodes],
        label_or(options->node_order_cause, "the default order"), buffer_text(&causes));
    buffer_free(&causes);
}

/* What the program's tasks got, over all nodes. */
struct task_sizes {
    struct figure_range gpus, cores, threads;
    bool has_some_gpus; /* fewer than a node has */
};

/* Slots with equal masks have the same set, so each mask is counted once. */
static size_t cores_of(const struct slot *slot, const struct machine *machine,
                       struct result_cache *counts)
{
    cache_key_add_pointer(counts, machine);
    cache_key_add_pointer(counts, slot->cpus);
    void **known = cache_lookup(counts);
    if (!*known) {
        size_t *count = *known = xcalloc(1, sizeof *count);
        *count = machine_count_cores(machine, slot->cpus);
    }
    return *(const size_t *)*known;
}

static struct task_sizes task_sizes_of(const struct node_selection *selection)
{
    struct result_cache core_counts = {0};
    struct task_sizes sizes = {0};
    const struct layout *last = NULL;
    for (size_t i = 0; i < selection->share_count; i++) {
        const struct node_share *share = &selection->shares[i];
        const struct layout *layout = selection->state->layouts[share->node];
        const struct machine *machine = share->capacity->machine;
        for (size_t task = 0; layout != last && task < share->tasks; task++) {
            const struct slot *slot = &layout->slots[layout->task_count - 1 - task];
            const bool is_first = i == 0 && task == 0;
            range_add(&sizes.gpus, slot->gpu_count, is_first);
            range_add(&sizes.cores, cores_of(slot, machine, &core_counts), is_first);
            range_add(&sizes.threads, bitmap_size(slot->cpus), is_first);
            sizes.has_some_gpus |= slot->gpu_count && slot->gpu_count < machine->gpu_count;
        }
        last = layout;
    }
    cache_free(&core_counts, free);
    return sizes;
}

static void explain_gpus(const struct effective_options *options, const struct task_sizes *sizes,
                         struct strings *sentences)
{
    const struct gpu_binding binding = effective_gpu_binding(options);
    const struct setting_value *count = effective_gpu_count(options);
    const struct phrase each = range_of(sizes->gpus, "GPU");
    if (sizes->gpus.most == 0)
        say(sentences, "No GPUs: %s",
            options->without_gpus ? "the step asks for none" : "the job holds none on these nodes");
    else if (binding.method == BIND_NONE)
        say(sentences, "%s that all tasks on a node see%s: %s", each.text,
            step_claims_gpus(options) ? "" : ", and other steps may too",
            label_or(binding.cause ? binding.cause : count, "all that the job holds"));
    else if (binding.method == BIND_LOCAL_RANK)
        say(sentences, "%s that all tasks on a node see, each its near one at its local rank: %s",
            each.text, binding.cause->label);
    else
        say(sentences, "%s for each task%s: %s", each.text,
            binding.method == BIND_LISTED ? ", as listed" : "", binding.cause->label);
}

static void explain_cpus(const struct effective_options *options, const struct task_sizes *sizes,
                         struct strings *sentences)
{
    static const char *const sockets[] = {
        [LEVEL_PACKAGE] = "packages", [LEVEL_NUMA] = "NUMA domains", [LEVEL_L3] = "L3 caches"};
    static const char *const manners[] = {[ORDER_DEFAULT] = "in turn",
                                          [ORDER_BLOCK] = "in blocks",
                                          [ORDER_CYCLIC] = "in turn",
                                          [ORDER_FCYCLIC] = "one by one"};
    const enum bind_method method = options->cpu_method;
    const enum distribution_order order = options->distribution.sockets;
    if (method == BIND_LISTED || method == BIND_LISTED_DOMAINS || method == BIND_RANK_DOMAIN ||
        method == BIND_RANK)
        say(sentences, "CPUs go by local rank: %s", options->cpu_method_cause->label);
    else if (sizes->gpus.most && effective_gpu_binding(options).method != BIND_NONE)
        say(sentences, "Each task takes the CPUs next to its GPUs first");
    else if (method == BIND_DOMAINS)
        say(sentences, "CPUs are dealt over NUMA domains: %s", options->cpu_method_cause->label);
    else
        say(sentences, "CPUs are dealt %s over %s%s: %s%s%s", manners[order],
            sockets[options->socket], sizes->has_some_gpus ? ", near the step's GPUs first" : "",
            label_or(options->socket_order_cause, "the default order"),
            options->value[SET_SOCKET] ? ", " : "", label_or(options->value[SET_SOCKET], ""));
}

static void explain_binding(const struct effective_options *options, const struct task_sizes *sizes,
                            struct strings *sentences)
{
    const char *by_default = options->narrowed ? "its own, by default"
                                               : "an even share, since nothing asks for a binding";
    say(sentences, "Each task is bound to %s (%s): %s", range_of(sizes->cores, "core").text,
        range_of(sizes->threads, "thread").text, label_or(options->cpu_method_cause, by_default));
    if (options->value[SET_MEM_BIND] && options->value[SET_MEM_BIND]->binding.method != BIND_NONE)
        say(sentences, "Memory is bound too: %s", options->value[SET_MEM_BIND]->label);
}

void explain_program(const struct request *request, const struct node_selection *selection,
                     const struct task_count *count, struct strings *sentences)
{
    const struct effective_options *options = selection->options;
    const struct task_sizes sizes = task_sizes_of(selection);
    explain_overruled(request, options, count, sentences);
    say(sentences, "%s: %s%s", counted(count->tasks, "task").text, rule_of(selection, count).text,
        count->tasks == count->asked ? "" : ", changed to fit");
    explain_size(selection, sentences);
    explain_nodes(selection, sentences);
    explain_gpus(options, &sizes, sentences);
    explain_cpus(options, &sizes, sentences);
    explain_binding(options, &sizes, sentences);
}
