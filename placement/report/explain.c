#include "placement/report/explain.h"

#include "common/buffer.h"
#include "common/memory.h"
#include "placement/model/bitmap.h"
#include "placement/report/phrase.h"

#include <string.h>

static const char *label_or(const struct value *value, const char *otherwise)
{
    return value ? value->label : otherwise;
}

/* A figure that may differ from node to node. */
struct span {
    size_t least, most;
};

static void span_add(struct span *span, size_t figure, bool is_first)
{
    span->least = is_first ? figure : MIN(span->least, figure);
    span->most = MAX(span->most, figure);
}

static struct phrase spanned(struct span span, const char *noun)
{
    if (span.least == span.most)
        return counted(span.most, noun);
    return phrase("%zu to %s", span.least, counted(span.most, noun).text);
}

/* Whether the value, or one that says the same, had a part in the plan. */
static bool took_effect(const struct value *value, const struct terms *terms,
                        const struct count *count)
{
    const struct value *kept = terms->of[value->key];
    if (value->key == SET_NTASKS)
        return value->number == count->asked;
    const bool is_only_flags = value->binding.flags && !value->binding.method;
    const bool asks_for_no_gpus = terms->without_gpus && value->gpus.count && !value->number;
    return is_only_flags || asks_for_no_gpus || value == count->cause ||
           (kept && (strcmp(kept->setting->value, value->setting->value) == 0 ||
                     (value->number && kept->number == value->number)));
}

static void explain_settling(const struct request *request, const struct terms *terms,
                             const struct count *count, struct strings *sentences)
{
    struct buffer text = {0};
    for (size_t i = 0; i < request_setting_count(request); i++) {
        const struct value *first = request_values(request, i);
        bool counts = took_effect(first, terms, count);
        for (const struct value *value = first->next; value; value = value->next)
            counts = counts || took_effect(value, terms, count);
        if (!counts && source_of(first) != FROM_DEFAULT)
            buffer_printf(&text, "%s%s", text.length ? ", " : "", first->label);
    }
    if (text.length)
        say(sentences, "Overruled, or of no use here: %s", buffer_text(&text));
    buffer_free(&text);
}

static struct phrase rule_of(const struct terms *terms, const struct count *count)
{
    const struct value *gpus = terms_gpu_count(terms);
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
        return phrase("%s / %s", of_gpus.text, label_or(terms->of[SET_GPUS_PER_TASK], "1"));
    case COUNT_AS_MANY_AS_FIT:
        return phrase("as many as fit with %s", count->cause->label);
    default:
        return phrase("one a node, since nothing gives a count");
    }
}

static void explain_size(const struct terms *terms, struct strings *sentences)
{
    const struct value *size = terms_size(terms);
    const struct phrase unit =
        terms->threads_cause
            ? phrase("%s of each core %s (%s)", counted(terms->threads_per_core, "thread").text,
                     terms->threads_per_core == 1 ? "counts" : "count", terms->threads_cause->label)
            : phrase("each hardware thread counts as a CPU");
    if (size)
        say(sentences, "%s for each %s: %s; %s",
            counted(terms->number[size->key], size->key == SET_CORES_PER_TASK ? "core" : "CPU")
                .text,
            size->key == SET_CPUS_PER_GPU ? "GPU" : "task", size->label, unit.text);
    else
        say(sentences, "No size is given, so the step takes %s; %s",
            terms->narrowed ? "one CPU for each task" : "all of its nodes' CPUs", unit.text);
    if (terms_memory(terms))
        say(sentences, "Memory is counted against other steps, but not enforced: %s",
            terms_memory(terms)->label);
}

static void explain_nodes(const struct nodes *nodes, struct strings *sentences)
{
    static const char *const manners[] = {[ORDER_DEFAULT] = "in blocks",
                                          [ORDER_BLOCK] = "in blocks",
                                          [ORDER_CYCLIC] = "in turn",
                                          [ORDER_PLANE] = "in planes",
                                          [ORDER_ARBITRARY] = "as listed"};
    static const enum setting_key keys[] = {SET_NODES,    SET_NODELIST,        SET_EXCLUDE,
                                            SET_RELATIVE, SET_NTASKS_PER_NODE, SET_OVERCOMMIT};
    const struct terms *terms = nodes->terms;
    struct span tasks = {0};
    for (size_t i = 0; i < nodes->share_count; i++)
        span_add(&tasks, nodes->shares[i].tasks, i == 0);
    struct buffer causes = {0};
    for (size_t i = 0; i < LENGTH_OF(keys); i++)
        if (terms->of[keys[i]])
            buffer_printf(&causes, ", %s", terms->of[keys[i]]->label);
    say(sentences, "%s with %s%s, %s: %s%s", counted(nodes->share_count, "node").text,
        spanned(tasks, "task").text, nodes->share_count > 1 ? " each" : "",
        terms->distribution.pack ? "packed" : manners[terms->distribution.nodes],
        label_or(terms->of[SET_DISTRIBUTION], "the default order"), buffer_text(&causes));
    buffer_free(&causes);
}

/* What the program's tasks got, over all nodes. */
struct outcome {
    struct span gpus, cores, threads;
    bool has_some_gpus; /* fewer than a node has */
};

static struct outcome outcome_of(const struct nodes *nodes)
{
    struct outcome outcome = {0};
    const struct layout *last = NULL;
    for (size_t i = 0; i < nodes->share_count; i++) {
        const struct share *share = &nodes->shares[i];
        const struct layout *layout = nodes->scene->layouts[share->node];
        const struct machine *machine = share->room->node->machine;
        for (size_t task = 0; layout != last && task < share->tasks; task++) {
            const struct slot *slot = &layout->slots[layout->task_count - 1 - task];
            const bool is_first = i == 0 && task == 0;
            span_add(&outcome.gpus, slot->gpu_count, is_first);
            span_add(&outcome.cores, machine_count_cores(machine, slot->cpus), is_first);
            span_add(&outcome.threads, bitmap_size(slot->cpus), is_first);
            outcome.has_some_gpus |= slot->gpu_count && slot->gpu_count < machine->gpu_count;
        }
        last = layout;
    }
    return outcome;
}

static void explain_gpus(const struct terms *terms, const struct outcome *outcome,
                         struct strings *sentences)
{
    const struct gpu_binding binding = terms_gpu_binding(terms);
    const struct value *count = terms_gpu_count(terms);
    const struct phrase each = spanned(outcome->gpus, "GPU");
    if (outcome->gpus.most == 0)
        say(sentences, "No GPUs: %s",
            terms->without_gpus ? "the step asks for none" : "the job holds none on these nodes");
    else if (binding.method == BIND_NONE)
        say(sentences, "%s that all tasks on a node see%s: %s", each.text,
            terms_claim_gpus(terms) ? "" : ", and other steps may too",
            label_or(binding.cause ? binding.cause : count, "all that the job holds"));
    else if (binding.method == BIND_LOCAL_RANK)
        say(sentences, "%s that all tasks on a node see, each its near one at its local rank: %s",
            each.text, binding.cause->label);
    else
        say(sentences, "%s for each task%s: %s", each.text,
            binding.method == BIND_LISTED ? ", as listed" : "", binding.cause->label);
}

static void explain_cpus(const struct terms *terms, const struct outcome *outcome,
                         struct strings *sentences)
{
    static const char *const sockets[] = {
        [LEVEL_PACKAGE] = "packages", [LEVEL_NUMA] = "NUMA domains", [LEVEL_L3] = "L3 caches"};
    const enum method method = terms->cpu_method;
    const enum order order = terms->distribution.sockets;
    if (method == BIND_LISTED || method == BIND_LISTED_DOMAINS || method == BIND_RANK_DOMAIN ||
        method == BIND_RANK)
        say(sentences, "CPUs go by local rank: %s", terms->cpu_method_cause->label);
    else if (outcome->gpus.most && terms_gpu_binding(terms).method != BIND_NONE)
        say(sentences, "Each task takes the CPUs next to its GPUs first");
    else if (method == BIND_DOMAINS)
        say(sentences, "CPUs are dealt over NUMA domains: %s", terms->cpu_method_cause->label);
    else
        say(sentences, "CPUs are dealt %s over %s%s: %s%s%s",
            order == ORDER_BLOCK     ? "in blocks"
            : order == ORDER_FCYCLIC ? "one by one"
                                     : "in turn",
            sockets[terms->socket], outcome->has_some_gpus ? ", near the step's GPUs first" : "",
            order ? terms->of[SET_DISTRIBUTION]->label : "the default order",
            terms->of[SET_SOCKET] ? ", " : "", label_or(terms->of[SET_SOCKET], ""));
}

static void explain_binding(const struct terms *terms, const struct outcome *outcome,
                            struct strings *sentences)
{
    const char *by_default =
        terms->narrowed ? "its own, by default" : "an even share, since nothing asks for a binding";
    say(sentences, "Each task is bound to %s (%s): %s", spanned(outcome->cores, "core").text,
        spanned(outcome->threads, "thread").text, label_or(terms->cpu_method_cause, by_default));
    if (terms->of[SET_MEM_BIND] && terms->of[SET_MEM_BIND]->binding.method != BIND_NONE)
        say(sentences, "Memory is bound too: %s", terms->of[SET_MEM_BIND]->label);
}

void explain_program(const struct request *request, const struct nodes *nodes,
                     const struct count *count, struct strings *sentences)
{
    const struct terms *terms = nodes->terms;
    const struct outcome outcome = outcome_of(nodes);
    explain_settling(request, terms, count, sentences);
    say(sentences, "%s: %s%s", counted(count->tasks, "task").text, rule_of(terms, count).text,
        count->tasks == count->asked ? "" : ", changed to fit");
    explain_size(terms, sentences);
    explain_nodes(nodes, sentences);
    explain_gpus(terms, &outcome, sentences);
    explain_cpus(terms, &outcome, sentences);
    explain_binding(terms, &outcome, sentences);
}

static void find_idle_and_shared(const struct layout *layout, const struct node *node,
                                 struct strings *sentences)
{
    const struct machine *machine = node->machine;
    hwloc_bitmap_t used = bitmap_create(), shared = bitmap_create(), cores = bitmap_create();
    for (size_t i = 0; i < layout->task_count; i++) {
        hwloc_bitmap_copy(cores, layout->slots[i].cpus);
        machine_add_siblings(machine, cores);
        for (EACH_MEMBER(cpu, cores))
            hwloc_bitmap_set(hwloc_bitmap_isset(used, (unsigned)cpu) ? shared : used,
                             (unsigned)cpu);
    }
    hwloc_bitmap_andnot(cores, node->held.cpus, used);
    if (!hwloc_bitmap_iszero(cores))
        say_once(sentences, "Idle cores", "the step leaves %zu of the job's %zu on %s (CPUs %s)",
                 machine_count_cores(machine, cores), machine_count_cores(machine, node->held.cpus),
                 node->name, members(cores).text);
    hwloc_bitmap_and(shared, shared, node->held.cpus);
    if (!hwloc_bitmap_iszero(shared))
        say_once(sentences, "Shared cores", "several tasks may run on %zu of them on %s (CPUs %s)",
                 machine_count_cores(machine, shared), node->name, members(shared).text);
    hwloc_bitmap_free(used);
    hwloc_bitmap_free(shared);
    hwloc_bitmap_free(cores);
}

static void find_far_gpus(const struct layout *layout, const struct node *node,
                          struct strings *sentences)
{
    for (size_t i = 0; i < layout->task_count; i++) {
        const struct slot *slot = &layout->slots[i];
        bool has_near = slot->gpu_count == 0;
        for (size_t gpu = 0; gpu < slot->gpu_count; gpu++)
            has_near |=
                hwloc_bitmap_intersects(slot->cpus, node->machine->gpus[slot->gpus[gpu]].near) != 0;
        if (!has_near)
            say_once(sentences, "Far GPU",
                     "local rank %zu on %s runs on CPUs %s, but GPU %u is near %s", i, node->name,
                     members(slot->cpus).text, slot->gpus[0],
                     members(node->machine->gpus[slot->gpus[0]].near).text);
    }
}

void explain_findings(const struct plan *plan, const struct allocation *allocation,
                      struct strings *sentences)
{
    /* Layouts are numbered in the order of their first nodes. */
    for (size_t i = 0, next = 0; i < plan->node_count; i++)
        if (plan->nodes[i].layout == next) {
            const struct node *node = &allocation->nodes[plan->nodes[i].node];
            find_idle_and_shared(&plan->layouts[next], node, sentences);
            find_far_gpus(&plan->layouts[next++], node, sentences);
        }
}
